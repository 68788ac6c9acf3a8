add_executable(own_collector_app app.cpp)
target_link_libraries(own_collector_app PRIVATE logchute::collector logchute::crash_handler)
logchute_python_tests()
