<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS gives each process 512 KB of shared memory, which is less than one raw image, and
     with best-effort delivery many images are then lost on a busy machine. This gives it 32 MB.
     docs/ros.md says how to use it. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
