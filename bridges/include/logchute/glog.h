// Sends what a program logs with glog's LOG, VLOG and CHECK to a logchute queue.
//
//   google::InitGoogleLogging(argv[0]);
//   logchute::glog_bridge bridge;   // or name a queue: bridge("shop")
//   LOG(INFO) << "order " << 42 << " filled";
//
// Link logchute::c and glog::glog (0.6 or later). The bridge does not change glog's own output.
#pragma once

#include <glog/logging.h>

#include <string>

#include "logchute/detail/bridge_logger.h"

namespace logchute {

class glog_bridge final : private google::LogSink {
 public:
  // Logs to the logger "glog". Throws std::runtime_error if the queue cannot be opened.
  explicit glog_bridge(const std::string& queue = {}) : to_(queue, "glog") {
    google::AddLogSink(this);
  }
  // Logs to a logger of your own, whose sink must outlive the bridge.
  explicit glog_bridge(logchute_logger* logger) : to_(logger) { google::AddLogSink(this); }
  glog_bridge(const glog_bridge&) = delete;
  glog_bridge& operator=(const glog_bridge&) = delete;
  ~glog_bridge() override { google::RemoveLogSink(this); }

  // Stops glog from writing log files of its own, which is a large part of a call's cost.
  static void turn_off_glog_files() {
    for (const auto severity :
         {google::GLOG_INFO, google::GLOG_WARNING, google::GLOG_ERROR, google::GLOG_FATAL}) {
      google::SetLogDestination(severity, "");
    }
  }

 private:
  using google::LogSink::send;  // glog also declares an older overload
  void send(google::LogSeverity severity, const char* file, const char* /*short_file*/, int line,
            const google::LogMessageTime& /*time*/, const char* message, size_t size) override {
    to_.write(level_of(severity), file, line, message, size);
  }

  static int level_of(google::LogSeverity severity) {
    if (severity >= google::GLOG_FATAL) return LOGCHUTE_CRITICAL;
    if (severity == google::GLOG_ERROR) return LOGCHUTE_ERROR;
    return severity == google::GLOG_WARNING ? LOGCHUTE_WARNING : LOGCHUTE_INFO;
  }

  detail::bridge_logger to_;
};

}  // namespace logchute
