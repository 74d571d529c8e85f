# rosidl_generate_interfaces, for a ROS install and for the rclpy wheels alike.
macro(generate_interfaces)
  cmake_parse_arguments(INTERFACES "" "" "FILES;DEPENDENCIES" ${ARGN})
  find_package(ament_cmake REQUIRED)
  find_package(rosidl_default_generators REQUIRED)
  foreach(dependency ${INTERFACES_DEPENDENCIES})
    find_package(${dependency} REQUIRED)
  endforeach()

  # The wheels' targets name include folders of the machine that built them.
  get_property(imported DIRECTORY PROPERTY IMPORTED_TARGETS)
  list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target ${imported})
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
  endforeach()

  rosidl_generate_interfaces(${PROJECT_NAME} ${INTERFACES_FILES} DEPENDENCIES ${INTERFACES_DEPENDENCIES})
  ament_export_dependencies(rosidl_default_runtime)
endmacro()
