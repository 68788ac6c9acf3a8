// Gathers the report of a crash and logs it. The system's handlers, in platform/, call this.
#pragma once

#include "crash_handler/platform/system.h"

namespace logchute::crash {

// The report lock lets only one thread at a time report a crash, or change the list of sinks. A
// thread that is about to end the process never releases the lock. So other threads that crash wait
// until the process ends, and the abort() that follows an uncaught exception gets no second report.
//
// Returns false if this thread has the lock already. This function takes the lock away from its
// holder in two cases: if the holder has kept it longer than any report takes, or if this is a
// forked child and the holder is a thread of the parent.
bool take_report_lock();
void release_report_lock();

// Logs a crash. The caller must have called take_report_lock(). `code` is a signal's number, or on
// Windows an exit code.
void report_crash(std::uint32_t code, std::string_view cause, const stack_start& start);

// The body of the handler for std::terminate(). It takes the report lock itself.
[[noreturn]] void report_and_terminate(std::uint32_t code, const stack_start& start);

}  // namespace logchute::crash
