# Everybody in one image.

std_msgs/Header header

# ok, lost, frozen, covered or dark. Only with ok does an empty list mean an empty room.
string camera

# The id of the person whose gestures are heard, or 0.
uint32 interactor

Person[] people
