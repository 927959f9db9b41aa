# Parameters for realsense.launch.xml. docs/ros.md lists them all.
mmhri:
  ros__parameters:
    only: all
    report: [gesture_end, presence, health]
    max_distance: 0.0  # no limit
