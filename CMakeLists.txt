cmake_minimum_required(VERSION 3.20)
project(scene_graph_ros)

include(cmake/interfaces.cmake)
file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
generate_interfaces(
  FILES ${interfaces}
  DEPENDENCIES builtin_interfaces diagnostic_msgs geometry_msgs sensor_msgs std_msgs
)

# ament_python_install_package would clash with the generated package of the same name. Coming
# after the generator's rules, this one also replaces its empty __init__.py with ours.
install(
  DIRECTORY scene_graph_ros/
  DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE
  PATTERN msg EXCLUDE
  PATTERN srv EXCLUDE
  PATTERN *.so EXCLUDE
  PATTERN fastdds.xml EXCLUDE
)
install(FILES config/fastdds.xml DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/nodes/base)
install(DIRECTORY scripts/ DESTINATION lib/${PROJECT_NAME} USE_SOURCE_PERMISSIONS)
install(PROGRAMS scripts/scene-graph DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
