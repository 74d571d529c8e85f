cmake_minimum_required(VERSION 3.20)
project(tf2_msgs)

include(../interfaces.cmake)
generate_interfaces(FILES msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
