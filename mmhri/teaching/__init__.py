"""From a folder of examples to a gesture bundle: ``mmhri teach``."""
