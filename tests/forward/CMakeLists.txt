logchute_test(forward_test SOURCES forward_test.cpp LIBRARIES logchute_collector)

# These drive the real command. OpenSearch and the OTLP schema are left to `./dev test backends`.
logchute_python_tests(fields full_disk proxy reload reply resend retry syslog trust)
if(TEST forward_syslog)
  set_tests_properties(forward_fields forward_proxy forward_syslog PROPERTIES LABELS peer)
endif()
