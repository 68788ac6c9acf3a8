// Sends what a program logs with Abseil's LOG, VLOG and CHECK to a logchute queue.
//
//   absl::InitializeLog();
//   logchute::abseil_bridge bridge;   // or name a queue: bridge("shop")
//   LOG(INFO) << "order " << 42 << " filled";
//
// Link logchute::c and absl::log_sink_registry. The bridge leaves Abseil's own output as it is.
#pragma once

#include <absl/log/log_entry.h>
#include <absl/log/log_sink.h>
#include <absl/log/log_sink_registry.h>

#include <string>

#include "logchute/detail/bridge_logger.h"

namespace logchute {

class abseil_bridge final : private absl::LogSink {
 public:
  // Logs to the logger "absl". Throws std::runtime_error if the queue cannot be opened.
  explicit abseil_bridge(const std::string& queue = {}) : to_(queue, "absl") {
    absl::AddLogSink(this);
  }
  // Logs to a logger of your own, whose sink must outlive the bridge.
  explicit abseil_bridge(logchute_logger* logger) : to_(logger) { absl::AddLogSink(this); }
  abseil_bridge(const abseil_bridge&) = delete;
  abseil_bridge& operator=(const abseil_bridge&) = delete;
  ~abseil_bridge() override { absl::RemoveLogSink(this); }

 private:
  void Send(const absl::LogEntry& entry) override {
    // Abseil sends a fatal message twice: first without the stack trace, in case reading the stack
    // crashes, and then with it. For the second message, log only the stack trace.
    absl::string_view text = entry.text_message();
    if (!entry.stacktrace().empty()) {
      text = entry.stacktrace();
      if (text.back() == '\n') text.remove_suffix(1);
      if (text.find('\n') == absl::string_view::npos) return;  // it has a title, and no frames
    }
    const std::string file(entry.source_filename());  // the view may lack a zero byte at its end
    to_.write(level_of(entry), file.c_str(), entry.source_line(), text.data(), text.size());
  }

  static int level_of(const absl::LogEntry& entry) {
    if (entry.log_severity() >= absl::LogSeverity::kFatal) return LOGCHUTE_CRITICAL;
    if (entry.log_severity() == absl::LogSeverity::kError) return LOGCHUTE_ERROR;
    if (entry.log_severity() == absl::LogSeverity::kWarning) return LOGCHUTE_WARNING;
    if (entry.verbosity() < 1) return LOGCHUTE_INFO;
    return entry.verbosity() == 1 ? LOGCHUTE_DEBUG : LOGCHUTE_TRACE;
  }

  detail::bridge_logger to_;
};

}  // namespace logchute
