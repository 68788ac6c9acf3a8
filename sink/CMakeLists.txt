add_library(logchute_sink collector_starter.cpp log_pieces.cpp log_writer.cpp)
logchute_library(sink)
target_link_libraries(logchute_sink PUBLIC logchute::queue)
# Merging neighbouring loads and stores makes each wait for the narrower stores just before it.
target_compile_options(logchute_sink PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)

# Only the headers use spdlog. An installed package chooses its spdlog when it is found.
target_link_libraries(logchute_sink INTERFACE $<BUILD_INTERFACE:${LOGCHUTE_SPDLOG_TARGET}>)
