add_executable(request_reply request_reply.cpp)
target_link_libraries(request_reply PRIVATE logchute::queue)

if(TARGET logchute::sink)
  add_executable(orders orders.cpp)
  target_link_libraries(orders PRIVATE logchute::sink)
endif()
