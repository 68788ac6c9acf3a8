// A program that is its own collector, with the static initialisers that large programs have.
//
//   own_collector_app [--forget | --cd FOLDER] COLLECTOR_OPTION...
//
// It logs each line of its standard input, and then prints the line. A line that starts with "!" is
// a shell command, and "cd FOLDER" changes the folder.
#include <logchute/collector.h>
#include <logchute/crash_handler.h>
#include <logchute/level_listener.h>
#include <logchute/spdlog.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>

namespace {

struct static_logging {
  static_logging() {
    if (logchute::is_collector_copy() && std::getenv("FAIL_IN_COPY") != nullptr) {
      throw std::runtime_error("the lock is taken");
    }
    if (logchute::is_collector_copy() && std::getenv("HANG_IN_COPY") != nullptr) {
      std::this_thread::sleep_for(std::chrono::minutes(2));
    }
    log.set_pattern("%n: %v");
    log.info("before main");
    bare.write("bare, before main");
  }
  ~static_logging() {
    log.info("after main");
    std::error_code ignored;
    if (logchute::is_collector_copy()) std::filesystem::create_directory("destroyed", ignored);
  }

  std::shared_ptr<logchute::sink> sink = std::make_shared<logchute::sink>();
  logchute::logger log{"app", sink};
  logchute::level_listener listener{sink};
  logchute::crash_handler handler{sink};
  logchute::writer bare;
};
static_logging global;

}  // namespace

int main(int count, char** values) try {
  std::vector<std::string> arguments(values + 1, values + count);
  if (arguments.at(0) != "--forget") logchute::run_collector_if_copy();
  if (arguments[0] == "--cd") {
    std::filesystem::current_path(arguments.at(1));
    arguments.erase(arguments.begin(), arguments.begin() + 2);
  }
  logchute::own_collector_options options;
  options.on_notice = [](std::string_view text) { std::cerr << "notice: " << text << '\n'; };
  logchute::start_collector({}, arguments, options);

  for (std::string line; std::getline(std::cin, line); std::cout << line << std::endl) {
    if (line[0] == '!' && std::system(line.c_str() + 1) != 0) return 1;
    if (line.rfind("cd ", 0) == 0) std::filesystem::current_path(line.substr(3));
    global.log.info("{}", line);
  }
} catch (const std::exception& failure) {
  std::cerr << "thrown: " << failure.what() << '\n';
  return 1;
}
