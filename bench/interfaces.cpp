// Times a call through the C interface and the bridges, beside what their users have without
// logchute. interfaces_bench.py builds and runs it.
//
//   interfaces CASE CALLS FOLDER     prints the nanoseconds of one call
#include <logchute/glog.h>
#include <logchute/logchute.h>

#include <chrono>
#include <cstdio>
#include <string>

#ifdef WITH_ABSEIL
#include <absl/log/absl_log.h>
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <logchute/abseil.h>
#endif

namespace {

int calls = 0;

template <class Call>
void time_calls(const Call& call) {
  for (int i = 0; i < calls / 10; ++i) call(i);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call(i);
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  std::printf("%.1f\n", took.count() / calls);
}

void time_c(const std::string& name) {
  logchute_sink* sink = logchute_open(nullptr, nullptr);
  logchute_logger* log = logchute_get_logger(sink, "orders");
  if (name == "c_text") {
    time_calls([&](int) { logchute_log(log, LOGCHUTE_INFO, "order filled for ada"); });
  } else if (name == "c_printf") {
    time_calls(
        [&](int i) { LOGCHUTE_LOGF(log, LOGCHUTE_INFO, "order %d filled for %s", i, "ada"); });
  } else {
    time_calls([&](int i) {
      LOGCHUTE_LOG_FIELDS(log, LOGCHUTE_INFO, "order filled", logchute_int("order", i),
                          logchute_string("user", "ada"), logchute_bool("paid", 1));
    });
  }
  logchute_close(sink);
}

void time_fprintf(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "a");
  time_calls([&](int i) {
    std::fprintf(file, "order %d filled for %s\n", i, "ada");
    std::fflush(file);
  });
  std::fclose(file);
}

void time_glog(const std::string& name, const std::string& folder) {
  const auto call = [](int i) {
    LOG(INFO) << "order " << i << " filled for "
              << "ada";
  };
  FLAGS_log_dir = folder;
  if (name == "glog_flushed") FLAGS_logbuflevel = -1;
  google::InitGoogleLogging("bench");
  if (name == "glog_buffered" || name == "glog_flushed") return time_calls(call);
  logchute::glog_bridge::turn_off_glog_files();
  if (name == "glog_nowhere") return time_calls(call);
  const logchute::glog_bridge bridge;
  time_calls(call);
}

#ifdef WITH_ABSEIL
void time_abseil(const std::string& name) {
  const auto call = [](int i) {
    ABSL_LOG(INFO) << "order " << i << " filled for "
                   << "ada";
  };
  absl::InitializeLog();
  if (name == "absl_stderr") absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfo);
  if (name != "absl_bridge") return time_calls(call);
  const logchute::abseil_bridge bridge;
  time_calls(call);
}
#endif

}  // namespace

int main(int count, char** words) {
  if (count != 4) return 2;
  const std::string name = words[1];
  const std::string folder = words[3];
  calls = std::stoi(words[2]);
  if (name == "fprintf") time_fprintf(folder + "/fprintf.log");
  if (name.starts_with("c_")) time_c(name);
  if (name.starts_with("glog_")) time_glog(name, folder);
#ifdef WITH_ABSEIL
  if (name.starts_with("absl_")) time_abseil(name);
#endif
}
