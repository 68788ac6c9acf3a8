// Appends log records to a queue without an spdlog sink, so any process, time and fields can be
// set.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "shared/queue/queue_connection.h"
#include "shared/record/log_format.h"

namespace logchute {

// Only one thread at a time may use a record_writer.
class record_writer {
 public:
  static constexpr std::size_t longest_name = 255;     // the longest name of a process
  static constexpr std::size_t longest_logger = 1024;  // as in a sink; a longer name is cut

  struct content {
    std::int64_t time_ns;
    level severity;
    std::string_view logger;
    std::string_view message;
    std::string_view fields;  // a list of fields, as shared/record/fields.h stores it
  };

  // Throws logchute::error.
  record_writer(const queue_name& queue, const queue_options& options, bool low_priority = false);

  void set_process(std::string_view name, std::uint32_t pid, std::uint64_t thread = 0);

  // Returns the size of the longest message that a record of this logger can hold, if it has no
  // fields.
  [[nodiscard]] std::size_t longest_message(std::string_view logger) const;

  // A message that is too long is cut, and ends in a marker. The logger and the fields must leave
  // room for that marker. If the queue refuses the record, the queue counts the loss.
  void write(const content& record);
  [[nodiscard]] std::uint64_t refused() const { return refused_; }

 private:
  std::shared_ptr<queue_connection> connection_;
  wait_policy policy_;
  std::uint8_t flags_;
  log_header header_{};
  std::int64_t offset_second_ = INT64_MIN;  // the second that header_.utc_offset is for
  std::string process_;
  std::string extras_;
  std::uint64_t refused_ = 0;
};

}  // namespace logchute
