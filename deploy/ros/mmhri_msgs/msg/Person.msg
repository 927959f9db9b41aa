# Somebody in view.

uint8 HEAD = 0
uint8 NECK = 1
uint8 LEFT_SHOULDER = 2
uint8 RIGHT_SHOULDER = 3
uint8 LEFT_ELBOW = 4
uint8 RIGHT_ELBOW = 5
uint8 LEFT_WRIST = 6
uint8 RIGHT_WRIST = 7
uint8 LEFT_HIP = 8
uint8 RIGHT_HIP = 9

# An id, from 1, that lasts while this person stays.
uint32 person

# Their id in TF frames and in ROS4HRI topics.
string body

# x1, y1, x2, y2 in pixels, around the upper body.
float32[] box

# The probability that they face the camera.
float32 facing

# Metres to their torso. NaN without depth.
float32 distance

# The rest is filled for the interactor only. Joints are in the order of the constants above.

# x and y in pixels, and the joint's score as z.
geometry_msgs/Point[] keypoints

# Metres in the image's frame. Empty without depth.
geometry_msgs/Point[] keypoints_3d

# The hands that are seen.
Hand[] hands
