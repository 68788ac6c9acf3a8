# outside_test.py needs libraries from elsewhere, so it runs only in `./dev test interfaces`.

# A sanitizer's flags are only in the C++ build, and a program without them cannot load the library.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize=")
  return()
endif()

function(logchute_c_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endfunction()

logchute_c_program(portable_c_test logchute::c_shared portable_c_test.c)
add_dependencies(portable_c_test logchute)
# Under qemu, a program cannot start the collector.
if(WIN32 OR NOT CMAKE_CROSSCOMPILING)
  add_test(NAME interfaces_portable_c COMMAND portable_c_test $<TARGET_FILE:logchute>
           ${CMAKE_CURRENT_BINARY_DIR}/c.queue ${CMAKE_CURRENT_BINARY_DIR}/c.log)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
  logchute_c_program(c_app "logchute::c;Threads::Threads" c_app.c)
  add_executable(two_copies_app two_copies_app.cpp)
  logchute_internal(two_copies_app)
  target_link_libraries(two_copies_app PRIVATE logchute::crash_handler logchute::c_shared)
  add_dependencies(c_app python_package)
  logchute_python_tests(c python HELPERS deaths)
endif()
