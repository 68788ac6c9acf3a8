# A project of its own, since it needs Clang and other flags. scripts/fuzz.sh builds and runs it.
cmake_minimum_required(VERSION 3.24)
project(logchute_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined,fuzzer)

# For the queue library and the dependencies. Of the collector, only the parsers are compiled.
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(LOGCHUTE_BUILD_COLLECTOR ON)
add_subdirectory(${root} logchute EXCLUDE_FROM_ALL)
target_compile_options(logchute_queue PRIVATE -O1)  # the rest is slower to optimise than to run

find_package(spdlog REQUIRED)
set(sources
  collector/base/boost_sources.cpp
  collector/base/time_parts.cpp
  collector/base/timestamp.cpp
  collector/deferred/expander.cpp
  collector/deferred/format_plan.cpp
  collector/file/checkpoint.cpp
  collector/file/file_text.cpp
  collector/net/http.cpp
  collector/protocol/byte_range.cpp
  collector/protocol/frame_reader.cpp
  collector/records/cursor.cpp
  collector/render/terminal_escape.cpp
  collector/render/json.cpp
  collector/render/line_pattern.cpp
  collector/render/record_fields.cpp
  collector/render/renderer.cpp
  collector/render/time_text.cpp
  sink/call_fields.cpp
  sink/call_format.cpp
  sink/entry_template.cpp
  sink/format_reader.cpp
  sink/line_template.cpp
  tests/soak/small_queue.cpp
  tests/support/files.cpp
)
list(TRANSFORM sources PREPEND ${root})
add_library(parsers STATIC ${sources})
target_include_directories(parsers PUBLIC ${root} ${root}/sink/include)
target_link_libraries(parsers
  PUBLIC logchute::queue spdlog::spdlog absl::strings absl::time fmt::fmt logchute_boost
         re2::re2)

file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE parsers)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${root}collector ${root}collector/journal/*.cpp)
list(FILTER sources EXCLUDE REGEX "journal_(destination|options)")
list(APPEND sources base/compression.cpp base/option_set.cpp base/values.cpp deferred/lazy_batch.cpp
                    deferred/field_rules.cpp render/field_text.cpp
                    query/chunk_search.cpp query/masked_message.cpp query/printed_value.cpp
                    query/record_counter.cpp query/row_groups.cpp query/template_layout.cpp
                    query/template_search.cpp
                    records/condition.cpp records/decimal.cpp records/filter.cpp records/pattern.cpp
                    records/prefilter.cpp records/record_key.cpp records/required_texts.cpp
                    platform/files_posix.cpp
                    platform/output_file.cpp platform/output_file_posix.cpp)
list(TRANSFORM sources PREPEND ${root}collector/)
target_sources(journal_fuzzer PRIVATE ${sources})
target_link_libraries(journal_fuzzer PRIVATE absl::flat_hash_map absl::node_hash_map logchute_zstd)
