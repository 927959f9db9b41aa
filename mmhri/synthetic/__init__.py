"""Generated motion and rendered RGB-D scenes, for the demo and for training. NumPy only."""
