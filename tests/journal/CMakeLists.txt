logchute_test(journal_test
  SOURCES catch_up_test.cpp calls_test.cpp columns_test.cpp command_test.cpp reader_test.cpp
          reading_linux_test.cpp search_test.cpp storage_test.cpp
  LIBRARIES logchute_collector)
set_target_properties(journal_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(journal_test PRIVATE JOURNAL_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
