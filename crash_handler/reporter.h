// Gathers the report of a crash and logs it. The system's handlers, in platform/, call this.
#pragma once

#include "crash_handler/platform/system.h"

namespace logchute::crash {

// One thread at a time may report, or change the list of sinks. A thread that is about to end the
// process keeps the lock. So other threads that crash wait for that end, and the abort() that
// follows an uncaught exception is not reported as well.
//
// Returns false if this thread has the lock already. In two cases the lock is taken although it is
// held: if its holder has kept it longer than any report takes, and in a forked child, if a thread
// of the parent held it.
bool take_report_lock();
void release_report_lock();

// Logs a crash. The caller must have called take_report_lock(). `code` is a signal's number, or on
// Windows an exit code.
void report_crash(std::uint32_t code, std::string_view cause, const stack_start& start);

// The body of the handler for std::terminate(). It takes the report lock itself.
[[noreturn]] void report_and_terminate(std::uint32_t code, const stack_start& start);

}  // namespace logchute::crash
