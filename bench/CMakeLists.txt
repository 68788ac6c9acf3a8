if(NOT TARGET test_support)
  message(FATAL_ERROR "The benchmarks use the tests' helpers; set BUILD_TESTING too")
endif()
add_library(bench_support INTERFACE)
target_link_libraries(bench_support INTERFACE test_support logchute::sink fmt::fmt)

add_executable(compare
  calls.cpp files.cpp harness.cpp journal.cpp logging.cpp main.cpp ordinary_contenders.cpp
  queues.cpp quill_contender.cpp
  resources.cpp spdlog_contenders.cpp)
logchute_internal(compare)
target_link_libraries(compare PRIVATE bench_support logchute_collector ordinary_library)
# These files define logging macros that must not reach the other files of a unity build.
set_source_files_properties(ordinary_contenders.cpp quill_contender.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(ordinary_library SHARED ordinary_library.cpp)
logchute_internal(ordinary_library)
target_link_libraries(ordinary_library PRIVATE logchute::sink fmt::fmt)
set_target_properties(ordinary_library PROPERTIES CXX_VISIBILITY_PRESET hidden)
if(LOGCHUTE_QUILL_INCLUDE_DIR)
  set_source_files_properties(quill_contender.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${LOGCHUTE_QUILL_INCLUDE_DIR}")
endif()

add_executable(stages stages.cpp)
logchute_internal(stages)
target_link_libraries(stages PRIVATE bench_support logchute_collector benchmark::benchmark_main)

add_executable(shop_log shop_log.cpp)
logchute_internal(shop_log)
target_link_libraries(shop_log PRIVATE logchute::sink fmt::fmt)
