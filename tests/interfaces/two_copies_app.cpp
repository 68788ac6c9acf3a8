// A program with two copies of logchute's code: a static logchute::sink, and the shared C library.
// It logs through both in turn, and then ends in the way that its argument names.
#include <csignal>
#include <optional>
#include <stdexcept>
#include <string>

#include "logchute/crash_handler.h"
#include "logchute/logchute.h"
#include "logchute/sink.h"

namespace {

// Returns whether an exception from the application's callback stays inside the C library.
bool contains_exceptions() {
  logchute_options options{.struct_size = sizeof options,
                           .on_notice = [](const char*, void*) { throw 1; }};
  logchute_sink* sink = logchute_open(nullptr, &options);
  const int result = logchute_log(logchute_get_logger(sink, "c"), -1, "a bad level is a notice");
  logchute_close(sink);
  return result == -1;
}

}  // namespace

int main(int, char** words) {
  const std::string_view end = words[1];
  auto sink = std::make_shared<logchute::sink>();
  std::optional<spdlog::logger> cpp(std::in_place, "cpp", sink);
  logchute_sink* c_sink = logchute_open(nullptr, nullptr);
  logchute_logger* c = logchute_get_logger(c_sink, "c");
  if (!contains_exceptions()) return 1;

  for (int i = 0; i < 1000; ++i) {
    cpp->info("{}", i);
    LOGCHUTE_LOG_FIELDS(c, LOGCHUTE_INFO, std::to_string(i).c_str(),
                        logchute_string("temporary", std::string(40, 'x').c_str()));
  }

  std::optional<logchute::crash_handler> handler;
  if (end == "crash") {
    handler.emplace(sink);
    std::raise(SIGSEGV);
  }
  if (end == "close_c_and_kill") logchute_close(c_sink);
  if (end == "close_cpp_and_kill") {
    cpp.reset();
    sink.reset();
  }
  if (end.ends_with("kill")) std::raise(SIGKILL);
}
