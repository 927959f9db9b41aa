<!-- A RealSense and mmhri: ros2 launch deploy/ros/realsense.launch.xml
     It needs realsense2_camera 4.55 or later, and the mmhri command on the PATH. -->
<launch>
  <arg name="parameters" default="$(dirname)/mmhri.yaml" description="mmhri's parameter file" />

  <!-- Room for raw images in Fast DDS, unless there is a profile already. -->
  <set_env
    name="FASTRTPS_DEFAULT_PROFILES_FILE"
    value="$(env FASTRTPS_DEFAULT_PROFILES_FILE $(dirname)/fastdds.xml)" />

  <!-- After an include, $(dirname) is no longer this folder. -->
  <group>
    <include file="$(find-pkg-share realsense2_camera)/launch/rs_launch.py">
      <arg name="rgb_camera.color_profile" value="640x480x30" />
      <arg name="depth_module.depth_profile" value="640x480x30" />
      <arg name="align_depth.enable" value="true" />
      <arg name="enable_sync" value="true" />
    </include>
  </group>

  <executable
    output="screen"
    cmd="mmhri ros --ros-args
         -r image:=/camera/camera/color/image_raw
         -r camera_info:=/camera/camera/color/camera_info
         -r depth:=/camera/camera/aligned_depth_to_color/image_raw
         --params-file $(var parameters)" />
</launch>
