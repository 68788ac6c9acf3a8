# Both ends of a stream: the collector's, and that of tail and show.
target_sources(logchute_collector PRIVATE
  access.cpp
  byte_range.cpp
  cursor.cpp
  encoding.cpp
  feed.cpp
  filter.cpp
  glob.cpp
  history.cpp
  http.cpp
  hub.cpp
  moment.cpp
  outbox.cpp
  pattern.cpp
  routes.cpp
  selection.cpp
  server.cpp
  stream_options.cpp
  stream_service.cpp
  subscriber.cpp
  subscription.cpp
  ../commands/show.cpp
  ../commands/tail.cpp
  ../platform/local_socket_linux.cpp
  ../platform/terminal_posix.cpp
  ../tail/connection.cpp
  ../tail/follower.cpp
  ../tail/frame_reader.cpp
  ../tail/printer.cpp
)
target_link_libraries(logchute_collector PUBLIC
  absl::strings absl::time fmt::fmt logchute_boost OpenSSL::SSL re2::re2
)
