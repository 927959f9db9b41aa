"""Scorers in plain NumPy. The registered metrics over them are in ``metrics``."""
