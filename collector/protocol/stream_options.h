// The collector's options for serving subscribers. docs/tail.md describes them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "shared/util/bytes.h"

namespace logchute {

class option_set;

struct stream_options {
  std::string queue_option;  // such as " --queue shop", for commands that a notice suggests

  // Access
  std::string listen;      // HOST:PORT; empty for the local socket alone
  std::string token_file;  // if empty, the token comes from $LOGCHUTE_TOKEN
  std::string tls_certificate;
  std::string tls_key;
  std::string tail_group;

  // Priority
  std::uint64_t large_size = 64 * KiB;  // a record is large if its body exceeds this size
  std::uint64_t fragment_size = 16 * KiB;
  std::vector<std::string> low_topics;
  std::chrono::nanoseconds stall_time = std::chrono::seconds(2);
  std::chrono::nanoseconds low_wait = std::chrono::seconds(10);

  // Resources
  std::uint64_t budget = 16 * MiB;
  std::uint64_t history = 16 * MiB;
  std::chrono::nanoseconds heartbeat = std::chrono::seconds(5);
  std::uint64_t engines = 1;

  bool operator==(const stream_options&) const = default;
};

void add_stream_options(option_set& target, stream_options& options);

}  // namespace logchute
