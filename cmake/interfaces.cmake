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

  # pip installs no C++ headers, and rclpy uses only the C type support. The rest is half the work.
  if(PYTHON_ONLY)
    list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
  endif()

  rosidl_generate_interfaces(${PROJECT_NAME} ${INTERFACES_FILES} DEPENDENCIES ${INTERFACES_DEPENDENCIES})

  # A unity build takes less than half the time, but two kinds of generated file cannot be joined.
  # The descriptions use the same static names, and introspection specializes templates too late.
  if(CMAKE_UNITY_BUILD)
    get_target_property(sources ${PROJECT_NAME}__rosidl_generator_c SOURCES)
    list(FILTER sources INCLUDE REGEX "__description[.]c$")
    set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    set(introspection ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp)
    if(TARGET ${introspection})
      set_target_properties(${introspection} PROPERTIES UNITY_BUILD OFF)
      target_precompile_headers(${introspection} PRIVATE <algorithm> <array> <memory> <string> <vector>)
    endif()
  endif()

  # CMake will not export NumPy's headers from a virtual environment that is inside the checkout.
  get_target_property(folders ${PROJECT_NAME}__rosidl_generator_py INTERFACE_INCLUDE_DIRECTORIES)
  if(folders)
    list(FILTER folders EXCLUDE REGEX "/numpy/_?core/include$")
    set_target_properties(${PROJECT_NAME}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
  ament_export_dependencies(rosidl_default_runtime)

  # The generated package has an empty __init__.py. From Lyrical on, its install rule is made only
  # in ament_package(), so ours has to be installed once more after everything else.
  set(own_init ${PROJECT_SOURCE_DIR}/${PROJECT_NAME}/__init__.py)
  if(EXISTS ${own_init})
    cmake_language(DEFER CALL install FILES ${own_init} DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
  endif()
endmacro()
