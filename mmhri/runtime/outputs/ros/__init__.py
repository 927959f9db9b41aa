"""Results as ROS 2 messages. The modules here need rclpy, and some a message package."""
