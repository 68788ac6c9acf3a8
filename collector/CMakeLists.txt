# The collector's layers, from the lowest. A layer may use only those that come before it.
set(layers
  platform base input render records deferred crash net pipeline file journal protocol query forward
  subscribe status server client config app run commands)

# All of the command but main(), so that the tests can link it.
add_library(logchute_collector INTERFACE)
# The other libraries that the layers link, without the layers themselves.
add_library(logchute_collector_dependencies INTERFACE)

# logchute_layer([USES <layer>...] [LIBRARIES <target>...])
#
# Makes the current folder the library logchute_<folder>. Its files may include only the layers
# that USES names, which the test `layers` checks.
function(logchute_layer)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "USES;LIBRARIES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  target_link_libraries(logchute_collector_dependencies INTERFACE ${arg_LIBRARIES})
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET logchute_${used})
      message(FATAL_ERROR "The layer ${name} cannot use ${used}, which does not come before it in "
                          "collector/CMakeLists.txt. Move what they share to a lower layer.")
    endif()
    list(APPEND arg_LIBRARIES logchute_${used})
  endforeach()

  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  logchute_other_systems(others)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    string(APPEND others "|fallback")
  endif()
  list(FILTER sources EXCLUDE REGEX "(_(${others})|/main)\\.cpp$")

  add_library(logchute_${name} STATIC ${sources})
  logchute_internal(logchute_${name})
  target_link_libraries(logchute_${name} PUBLIC ${arg_LIBRARIES})
  set_target_properties(logchute_${name} PROPERTIES LOGCHUTE_USES "${arg_USES}")
  target_link_libraries(logchute_collector INTERFACE logchute_${name})
endfunction()

foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()
set_target_properties(logchute_collector PROPERTIES LOGCHUTE_LAYERS "${layers}")

add_executable(logchute commands/main.cpp)
logchute_internal(logchute)
target_link_libraries(logchute PRIVATE logchute_collector)
