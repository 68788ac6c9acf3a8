// Writes a call entry: a log call's time and arguments, which the collector will format. The entry
// refers to two shared definitions, of its log statement and of its process, thread and logger. A
// definition is written too if it is not yet in the block of the queue that the thread is filling.
#pragma once

#include <string>

#include "logchute/detail/log_writer.h"
#include "sink/call_format.h"
#include "sink/thread_writers.h"

namespace logchute::detail {

// What all of a sink's records share.
struct writer_identity {
  std::string process;  // at most 255 bytes
  std::uint8_t log_flags;
  std::string folder_separators;
};

struct log_source {
  log_source(const call_site& site, const writer_identity& writer);
  // Returns the offset in `file` at which spdlog's short file name (without folders) starts.
  [[nodiscard]] std::size_t short_file_at() const {
    std::size_t at = file.size();
    while (at > 0 && file[at - 1] != separators.front() && file[at - 1] != separators.back()) --at;
    return at;
  }

  int line;  // 0 if there is no source location
  std::string_view file;
  std::string_view function;
  std::string_view separators;
};

envelope envelope_for(const log_call& call, entry_kind kind);

class call_writer {
 public:
  // `fields` is an encoded list of key-value fields. Unless it is empty, it is stored after the
  // arguments.
  call_writer(const deferred_call& call, std::string_view fields, const writer_identity& writer);

  [[nodiscard]] bool fits(const appender& out) const;
  // Returns false if the queue had no room for the record, which is then counted as lost.
  bool write(pooled_writer& own, appender& out, const wait_policy& policy, std::int64_t second,
             std::uint32_t nanoseconds, std::int32_t utc_offset) const;

 private:
  [[nodiscard]] std::size_t most_size() const;
  [[nodiscard]] std::size_t logger_at() const {
    return sizeof(context_definition) + writer_.process.size();
  }
  // The next two functions find their result in the thread's cache, or add it there.
  known_context& context_in(call_cache& cache, const appender& out) const;
  known_call& site_in(call_cache& cache) const;
  known_call& remember(pooled_writer& own, appender& out, std::int64_t second,
                       std::int32_t utc_offset) const;

  const deferred_call& call_;
  const std::string_view fields_;
  const writer_identity& writer_;
  const log_source source_;
  const std::size_t context_size_;
  const std::size_t site_size_;
};

}  // namespace logchute::detail
