add_executable(request_reply request_reply.cpp)
target_link_libraries(request_reply PRIVATE logchute::queue)

if(TARGET logchute::sink)
  add_executable(orders orders.cpp)
  target_link_libraries(orders PRIVATE logchute::sink)
endif()

if(TARGET logchute_own_collector AND TARGET logchute_crash_handler)
  add_executable(desktop desktop.cpp)
  target_link_libraries(desktop PRIVATE logchute::collector logchute::crash_handler)
endif()
