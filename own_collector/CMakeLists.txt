# logchute::collector, with which a program is its own collector.
if(NOT LOGCHUTE_BUILD_COLLECTOR)
  # A program that links logchute::collector gets an error about a missing target. That target's
  # name tells the user what to do.
  add_library(logchute_missing_collector INTERFACE)
  add_library(logchute::collector ALIAS logchute_missing_collector)
  target_link_libraries(logchute_missing_collector INTERFACE set::LOGCHUTE_BUILD_COLLECTOR_to_ON)
  return()
endif()

if(NOT LOGCHUTE_INSTALL)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)  # built only if a program links it
endif()

file(GLOB sources CONFIGURE_DEPENDS platform/*.cpp)
logchute_other_systems(others)
list(FILTER sources EXCLUDE REGEX "_(${others})\\.cpp$")
# It is always static, since it is meant to be a part of the program's file.
add_library(logchute_own_collector STATIC own_collector.cpp ${sources})
add_library(logchute::collector ALIAS logchute_own_collector)
logchute_internal(logchute_own_collector)
target_include_directories(logchute_own_collector PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(logchute_own_collector PUBLIC logchute::sink)
set_target_properties(logchute_own_collector PROPERTIES
  EXPORT_NAME collector POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(logchute_own_collector PRIVATE collector_entry.cpp)
  target_link_libraries(logchute_own_collector PRIVATE logchute_commands)
  return()
endif()

set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)  # prelink.sh drops the option for that
# This target is declared as a program, so that CMake gives prelink.sh every library it needs.
add_executable(logchute_prelinked collector_entry.cpp private_spdlog.cpp)
logchute_internal(logchute_prelinked)
target_link_libraries(logchute_prelinked PRIVATE logchute_commands)
# With link-time optimisation, GCC would otherwise leave code that objcopy cannot read.
target_link_options(logchute_prelinked PRIVATE $<$<CXX_COMPILER_ID:GNU>:-flinker-output=nolto-rel>)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/prelink.sh)
set_target_properties(logchute_prelinked PROPERTIES
  CXX_LINKER_LAUNCHER "sh;${script};${CMAKE_NM};${CMAKE_OBJCOPY};${CMAKE_READELF}"
  LINK_DEPENDS ${script} LINK_DEPENDS_NO_SHARED ON UNITY_BUILD OFF
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(object ${CMAKE_CURRENT_BINARY_DIR}/collector-$<CONFIG>.o)
add_custom_command(OUTPUT ${object} DEPENDS logchute_prelinked
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:logchute_prelinked> ${object})
target_sources(logchute_own_collector PRIVATE ${object})
# The object still needs its shared libraries. An installed package lists them in a file instead.
target_link_libraries(logchute_own_collector INTERFACE
  $<BUILD_INTERFACE:$<LINK_ONLY:logchute_collector_dependencies>>)

if(LOGCHUTE_INSTALL)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/logchute)
  install(TARGETS logchute_own_collector EXPORT logchute-collector-targets)
  install(EXPORT logchute-collector-targets NAMESPACE logchute:: DESTINATION ${package_dir})
  install(DIRECTORY include/ TYPE INCLUDE)
  install(FILES logchute-collector.cmake DESTINATION ${package_dir})
  install(FILES $<TARGET_FILE:logchute_prelinked>.libraries DESTINATION ${package_dir}
          RENAME collector-libraries.txt)
endif()
