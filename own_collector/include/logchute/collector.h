// Lets a program be its own collector, so that there is no other file to ship. The collector is a
// second copy of the program, in a process of its own. Link logchute::collector.
//
//   int main() {
//     logchute::run_collector_if_copy();
//     logchute::start_collector("notes", {"--file", "notes.log"});
//     auto log = logchute::make_logger("editor", "notes");
//
// The program's static initialisers run in the copy too. There, every logchute::sink and
// logchute::writer discards its records.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "logchute/queue.h"

namespace logchute {

// Call this first in main() or WinMain(). In the copy, it runs the collector and never returns. In
// the program itself, it returns at once.
void run_collector_if_copy();

// The queue's options matter only if start_collector() is the first to open the queue.
struct own_collector_options : queue_options {
  // Called before start_collector() returns, if the collector fails, or if the queue already has a
  // collector that was started with other arguments. By default, the text goes to standard error.
  std::function<void(std::string_view)> on_notice;
};

// Starts the copy, unless `queue` has a collector. `arguments` are options of `logchute collect`.
// From now on, if the copy dies, any sink for this queue starts it again. The copy exits after the
// last process that uses the queue. Any thread may call this.
//
// Throws logchute::error if run_collector_if_copy() has not been called, if the program is setuid
// or setgid, if the queue cannot be opened, or if the program's file cannot be run.
void start_collector(std::string_view queue, const std::vector<std::string>& arguments,
                     const own_collector_options& options = {});

// Whether this process is the copy. A static initialiser can use this to skip work that must not be
// done twice, such as opening a file or taking a lock.
bool is_collector_copy();

}  // namespace logchute
