<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's default shared-memory segment holds 512 kB, so best-effort images that are larger
  never arrive. The mapper loads this profile by itself. Give it to the camera's process too:

    export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="scene_graph_ros" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
