# One of a person's hands.

# left or right: the person's own.
string side

# Empty for a shape that has no name.
string shape
float32 score

# x1, y1, x2, y2 in pixels.
float32[] box
