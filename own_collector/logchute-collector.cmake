# The part of find_package(logchute) that gives logchute::collector.
set(logchute_collector_FOUND TRUE)
file(READ ${CMAKE_CURRENT_LIST_DIR}/collector-libraries.txt _logchute_libraries)
foreach(_logchute_library IN LISTS _logchute_libraries)
  if(IS_ABSOLUTE "${_logchute_library}" AND NOT EXISTS "${_logchute_library}")
    set(logchute_collector_FOUND FALSE)
    set(_logchute_collector_cure "It needs ${_logchute_library}; install that.")
  endif()
endforeach()

if(logchute_collector_FOUND AND NOT TARGET logchute::collector)
  include(${CMAKE_CURRENT_LIST_DIR}/logchute-collector-targets.cmake)
  set_property(TARGET logchute::collector APPEND PROPERTY INTERFACE_LINK_LIBRARIES
               ${_logchute_libraries})
endif()
