// A library that logs through each of C, spdlog, glog and Abseil. Python programs in
// outside_test.py load it, so that one process has all five ways to log.
#include <logchute/glog.h>
#include <logchute/logchute.h>
#include <logchute/spdlog.h>

#ifdef WITH_ABSEIL
#include <absl/debugging/stacktrace.h>
#include <absl/log/absl_check.h>
#include <absl/log/absl_log.h>
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <execinfo.h>
#include <logchute/abseil.h>
#endif

namespace {

logchute_sink* const c_sink = logchute_open(nullptr, nullptr);

}  // namespace

extern "C" {

void c_info(const char* text) {
  LOGCHUTE_LOGF(logchute_get_logger(c_sink, "c"), LOGCHUTE_INFO, "%s", text);
}

void spdlog_info(const char* text) {
  static const auto log = logchute::make_logger("spdlog");
  SPDLOG_LOGGER_INFO(log, "{}", text);
}

void glog_start() {
  google::InitGoogleLogging("loggers");
  logchute::glog_bridge::turn_off_glog_files();
  static const logchute::glog_bridge bridge;
}

void glog_info(const char* text) { LOG(INFO) << text; }
void glog_fatal() { LOG(FATAL) << "out of stock"; }
void glog_check(int value) { CHECK_EQ(value, 2) << "out of stock"; }

void glog_levels() {
  FLAGS_v = 1;
  VLOG(1) << "verbose";
  LOG(INFO) << "info";
  LOG(WARNING) << "two\nlines";
  LOG(ERROR) << "error";
}

void glog_with_own_logger() {
  {
    const logchute::glog_bridge bridge(logchute_get_logger(c_sink, "mine"));
    LOG(INFO) << "kept";
  }
  LOG(INFO) << "after the bridge";
}

const char* glog_with_bad_queue() try {
  const logchute::glog_bridge bridge("bad\nname");
  return "";
} catch (const std::runtime_error& thrown) {
  static const std::string text = thrown.what();
  return text.c_str();
}

#ifdef WITH_ABSEIL

void absl_start() {
  absl::InitializeLog();
  static const logchute::abseil_bridge bridge;
}

// Abseil's own unwinder needs frame pointers, which packaged libraries often lack.
void absl_read_stacks() {
  absl::SetStackUnwinder([](void** frames, int*, int most, int, const void*, int*) {
    return backtrace(frames, most);
  });
}

void absl_info(const char* text) { ABSL_LOG(INFO) << text; }
void absl_fatal() { ABSL_LOG(FATAL) << "out of stock"; }
void absl_quiet_fatal() { ABSL_LOG(QFATAL) << "out of stock"; }
void absl_check(int value) { ABSL_CHECK_EQ(value, 2) << "out of stock"; }

void absl_levels() {
  absl::SetGlobalVLogLevel(2);
  ABSL_VLOG(2) << "very verbose";
  ABSL_VLOG(1) << "verbose";
  ABSL_LOG(INFO) << "info";
  ABSL_LOG(WARNING) << "two\nlines";
  ABSL_LOG(ERROR).AtLocation(absl::string_view("other.cc and more", 8), 7) << "error";
}

#endif
}
