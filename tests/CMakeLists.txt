include(GoogleTest)
logchute_other_systems(other_systems)

# logchute_test(<name> SOURCES <file>... [LIBRARIES <target>...])
function(logchute_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  # The end of a file's name may say which systems it is for.
  list(FILTER arg_SOURCES EXCLUDE REGEX "_(${other_systems})_test\\.cpp$")
  add_executable(${name} ${arg_SOURCES})
  logchute_internal(${name})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} test_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name})
endfunction()

# logchute_python_tests(<name>... [HELPERS <folder>...])
#
# Registers each <name>_test.py of the current folder as the test <folder>_<name>. Without names, it
# registers every such file. The tests find the command in $LOGCHUTE, and can import the modules of
# tests/stream and of the HELPERS folders. They run only on Linux.
function(logchute_python_tests)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "HELPERS")
  set(names ${arg_UNPARSED_ARGUMENTS})
  if(NOT names)
    file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
    list(TRANSFORM names REPLACE "_test\\.py$" "")
  endif()
  set(helpers stream ${arg_HELPERS})
  list(TRANSFORM helpers PREPEND ${PROJECT_SOURCE_DIR}/tests/)
  list(JOIN helpers ":" helpers)

  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  foreach(name IN LISTS names)
    add_test(NAME ${folder}_${name}
             COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py -v)
    set_property(TEST ${folder}_${name} PROPERTY ENVIRONMENT
      LOGCHUTE=$<TARGET_FILE:logchute> LOGCHUTE_BUILD=${PROJECT_BINARY_DIR} PYTHONPATH=${helpers})
  endforeach()
endfunction()

# The tests spend their time in the product, and compile three times faster unoptimised.
if(NOT MSVC)
  add_compile_options(-O0)
endif()

add_subdirectory(support)

if(LOGCHUTE_BUILD_COLLECTOR)
  logchute_test(product_test
    SOURCES
      collector/commands_linux_test.cpp
      collector/commands_test.cpp
      collector/files_linux_test.cpp
      collector/files_test.cpp
      collector/main_job_test.cpp
      collector/run_test.cpp
      platform/files_test.cpp
      platform/sockets_posix_test.cpp
      platform/system_windows_test.cpp
      queue/example_test.cpp
      queue/full_queue_test.cpp
      queue/queue_file_linux_test.cpp
      queue/queue_file_test.cpp
      queue/queue_test.cpp
      sink/deleted_queue_test.cpp
      sink/host_linux_test.cpp
      sink/start_collector_test.cpp
      sink/system_linux_test.cpp
      sink/same_bytes_test.cpp
      sink/sink_test.cpp
    LIBRARIES logchute_collector ${CMAKE_DL_LIBS})
  # One translation unit, since GoogleTest and spdlog take longer to compile than the tests do.
  set_target_properties(product_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  add_library(plugin OBJECT EXCLUDE_FROM_ALL sink/plugin.cpp)
  target_link_libraries(plugin PUBLIC logchute::sink)
  set_target_properties(plugin PROPERTIES POSITION_INDEPENDENT_CODE ON
                                          CXX_VISIBILITY_PRESET hidden)
  foreach(copy A B)
    add_library(plugin_${copy} MODULE EXCLUDE_FROM_ALL)
    target_link_libraries(plugin_${copy} PRIVATE plugin)
    target_compile_definitions(product_test PRIVATE
      LOGCHUTE_PLUGIN_${copy}="$<TARGET_FILE:plugin_${copy}>")
  endforeach()
  target_compile_definitions(product_test PRIVATE
    LOGCHUTE_REQUEST_REPLY="$<TARGET_FILE:request_reply>")
  add_dependencies(product_test request_reply)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_dependencies(product_test plugin_A plugin_B)
  endif()

  file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
  list(FILTER suites EXCLUDE REGEX "/(fuzz|package|portable|support)/CMakeLists.txt$")
  foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()

add_subdirectory(portable)
