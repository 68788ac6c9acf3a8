# All of the command but main(), so that the tests can link it.
add_library(logchute_collector STATIC
  boost_sources.cpp
  collector.cpp
  commands/collect.cpp
  commands/collecting.cpp
  commands/command.cpp
  commands/dump.cpp
  commands/flush.cpp
  commands/remove.cpp
  commands/run.cpp
  commands/send.cpp
  commands/stat.cpp
  commands/values.cpp
  file/checkpoint.cpp
  file/file_subscriber.cpp
  file/file_text.cpp
  file/file_writer.cpp
  intake/intake.cpp
  platform/output_file_posix.cpp
  platform/preallocation_linux.cpp
  platform/process_posix.cpp
  render/inert.cpp
  render/json.cpp
  render/renderer.cpp
  render/time_text.cpp
  report.cpp
  routing/backlog.cpp
  routing/stream_feed.cpp
)
logchute_internal(logchute_collector)
target_link_libraries(logchute_collector
  PUBLIC logchute::sink absl::strings absl::time fmt::fmt logchute_boost Threads::Threads
  PRIVATE CLI11::CLI11)
set_source_files_properties(commands/command.cpp PROPERTIES
  COMPILE_DEFINITIONS LOGCHUTE_VERSION="${PROJECT_VERSION}")
add_subdirectory(stream)

add_executable(logchute commands/main.cpp)
logchute_internal(logchute)
target_link_libraries(logchute PRIVATE logchute_collector)
