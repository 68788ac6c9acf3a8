logchute_test(watch_test SOURCES watch_test.cpp LIBRARIES logchute_collector)

# These drive the real command. The tests with the label `peer` also need promtool or a browser.
logchute_python_tests()
if(TEST watch_metrics)
  set_tests_properties(watch_metrics watch_chromium watch_firefox PROPERTIES LABELS peer TIMEOUT 900)
endif()
