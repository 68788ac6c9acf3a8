include(GoogleTest)

# logchute_test(<name> SOURCES <file>... [LIBRARIES <target>...])
function(logchute_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  logchute_internal(${name})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} test_support GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# The tests spend their time in the product, and compile three times faster unoptimised.
if(NOT MSVC)
  add_compile_options(-O0)
endif()

add_library(test_support STATIC support/files.cpp)
logchute_internal(test_support)
target_link_libraries(test_support PUBLIC logchute::queue GTest::gmock)

if(LOGCHUTE_BUILD_COLLECTOR)
  target_sources(test_support PRIVATE support/process.cpp support/scene.cpp)
  target_compile_definitions(test_support PUBLIC LOGCHUTE_PROGRAM="$<TARGET_FILE:logchute>")
  add_dependencies(test_support logchute)
endif()
if(LOGCHUTE_BUILD_COLLECTOR)
  add_subdirectory(crash)
  add_subdirectory(model)
  add_subdirectory(soak)
  add_subdirectory(stream)
endif()

add_subdirectory(portable)
