add_library(logchute_sink
  call_cache.cpp call_fields.cpp call_format.cpp call_writer.cpp collector_starter.cpp
  context_chain.cpp entry_template.cpp format_reader.cpp formatted_call.cpp
  line_template.cpp log_pieces.cpp log_writer.cpp notices.cpp thread_writers.cpp)
# The level listener. level_table.cpp is built here, since the queue library does not need it.
target_sources(logchute_sink PRIVATE changed_loggers.cpp level_watch.cpp
  ${PROJECT_SOURCE_DIR}/shared/levels/level_table.cpp)
if(WIN32)
  target_sources(logchute_sink PRIVATE ${PROJECT_SOURCE_DIR}/shared/platform/windows_threads.cpp)
else()
  target_sources(logchute_sink PRIVATE ${PROJECT_SOURCE_DIR}/shared/platform/posix_threads.cpp)
endif()
logchute_library(sink)
target_link_libraries(logchute_sink PUBLIC logchute::queue PRIVATE Threads::Threads)

# Only the headers use spdlog. An installed package chooses its spdlog when it is found.
target_link_libraries(logchute_sink INTERFACE $<BUILD_INTERFACE:${LOGCHUTE_SPDLOG_TARGET}>)
