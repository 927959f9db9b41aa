# One event, with the fields of mmhri's event lines. Where a line has null or lacks the field,
# a string or an array is empty, a number is NaN, and person is 0.

string GESTURE = "gesture"
string GESTURE_END = "gesture_end"
string INTERACTION_START = "interaction_start"
string INTERACTION_END = "interaction_end"
string PRESENCE = "presence"
string HEALTH = "health"

# The stamp and frame of the newest image when the event fired.
std_msgs/Header header

string type
string label
float32 score
uint32 person

# left, right or both.
string hand

# Gestures and their ends: when the motion began, on the camera's clock.
builtin_interfaces/Time start

# Pointing: a unit vector, whose z is 0 without depth, and where the ray starts, in metres.
geometry_msgs/Vector3 direction
geometry_msgs/Point origin

# The end of a gesture: released, or interrupted if the person was not seen to let go.
string reason

# Interactions: the object's role, name, box (x1, y1, x2, y2 in pixels) and position in metres.
string role
string object_label
float32[] object
geometry_msgs/Point object_3d
