// Implements <logchute/collector.h>, which starts a second process of the application's own program
// as its collector. That process is called the copy. Its command line is:
//
//   "logchute: collector for NAME" --logchute-folder=FOLDER collect ARGUMENTS...
#include "logchute/collector.h"

#include <atomic>
#include <cstdlib>

#include "own_collector/collector_entry.h"
#include "own_collector/platform/own_program.h"
#include "shared/platform/collector_copy.h"
#include "shared/util/paths.h"
#include "sink/collector_starter.h"

namespace logchute {
namespace {

// The copy starts in the folder in which the application's main() began, because static
// initialisers may depend on that folder. The copy then moves to the folder that this option names.
// Relative paths in its arguments start from there.
constexpr std::string_view folder_option = "--logchute-folder=";

// The program's file and working folder at the start of main(), before the program can change them.
struct program_start {
  std::string program = platform::program_path();
  std::optional<platform::file_id> program_id = platform::identify(program);
  std::string folder = detail::current_folder();
};

// Null until main() has called run_collector_if_copy(). It is never destroyed, since a static sink
// may start a collector at exit.
constinit std::atomic<const program_start*> at_start = nullptr;

// The collector writes to any path that it is given, so it must not have more rights than the user
// who started it.
void refuse_privileges() {
  if (!platform::started_with_privileges() && !platform::copy_would_have_privileges()) return;
  throw error(
      "a program that is setuid or setgid, or has file capabilities, cannot be its own collector; "
      "run `logchute collect` as a separate program");
}

int run_copy() try {
  refuse_privileges();
  std::vector<std::string> words = platform::command_line_words();
  if (words.size() < 3 || !words[1].starts_with(folder_option) || words[2] != "collect") {
    throw error("this program has the name of a collector copy, but other arguments; rename it");
  }
  std::error_code folder_is_gone;  // then only absolute paths will work
  std::filesystem::current_path(to_path(words[1].substr(folder_option.size())), folder_is_gone);
  words.erase(words.begin() + 1);
  platform::become_collector();

  std::vector<const char*> values;
  values.reserve(words.size());
  for (const std::string& word : words) values.push_back(word.c_str());
  return logchute_collector_entry(static_cast<int>(values.size()), values.data());
} catch (const std::exception& failure) {
  detail::notify({}, failure.what());
  return EXIT_FAILURE;
}

platform::detached_process start_copy(std::vector<std::string> command, const std::string& folder) {
  // Check again at each restart. A copy with extra privileges would not act as the collector, and
  // would run as a second instance of the application.
  refuse_privileges();
  const program_start& start = *at_start.load();
  if (!start.program_id) {
    throw error("cannot start the collector, since this program's file " + start.program +
                " cannot be found; on Linux, mount /proc");
  }
  // If the program's file has been replaced, the new file may not call run_collector_if_copy(). It
  // would then run as a second instance of the application.
  if (!platform::program_path_survives_replacement() &&
      platform::identify(start.program) != start.program_id) {
    throw error("cannot start the collector, since " + start.program + " has been replaced or " +
                "deleted; records wait in the queue until the program is started again");
  }
  command.insert(command.begin() + 1, std::string(folder_option) + folder);
  return {command, start.folder, start.program};
}

}  // namespace

void run_collector_if_copy() {
  // The program's static destructors and exit handlers must not run in the copy. They might save
  // the program's settings, or remove its files.
  if (is_collector_copy()) std::_Exit(run_copy());
  if (at_start.load() == nullptr) at_start.store(new program_start);
}

void start_collector(std::string_view queue, const std::vector<std::string>& arguments,
                     const own_collector_options& options) {
  if (at_start.load() == nullptr) {
    throw error(
        "logchute::start_collector() was called too early; call logchute::run_collector_if_copy() "
        "first in main(), and start the collector after that");
  }
  refuse_privileges();
  std::vector<std::string> command{
      std::string(platform::collector_copy_title) + platform::process_name(), "collect"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  detail::start_process_collector(queue, options, {std::move(command), start_copy},
                                  options.on_notice);
}

bool is_collector_copy() { return platform::is_collector_copy(); }

}  // namespace logchute
