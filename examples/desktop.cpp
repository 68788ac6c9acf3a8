// A desktop program that ships as one file, and is its own collector. It crashes on purpose, and
// leaves its log and a crash report in the user's folder, which need not exist yet.
#include <logchute/collector.h>
#include <logchute/crash_handler.h>
#include <logchute/spdlog.h>

#include <cstdlib>
#include <iostream>

namespace {

std::string log_folder() {
  if (const char* data = std::getenv("LOCALAPPDATA")) return std::string(data) + "/notes";
  if (const char* home = std::getenv("HOME")) return std::string(home) + "/.local/state/notes";
  return "notes";
}

void save(const std::string& title) {
  spdlog::info("saving title={}", title);
  std::abort();  // stands for a bug
}

}  // namespace

int main() try {
  logchute::run_collector_if_copy();

  const std::string folder = log_folder();
  const char* const chosen = std::getenv("LOGCHUTE_QUEUE");
  const std::string queue = chosen != nullptr ? chosen : "notes";
  logchute::start_collector(queue, {"--file", folder + "/notes.log", "--rotate-size", "10MiB",
                                    "--keep", "5", "--crash-dir", folder + "/crashes"});
  spdlog::set_default_logger(logchute::make_logger("editor", queue));
  const logchute::crash_handler handler(spdlog::default_logger());

  std::cout << "The log and the crash report will be in " << folder << std::endl;
  spdlog::info("started");
  save("shopping list");
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
