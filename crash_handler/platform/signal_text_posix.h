// Describes a fatal signal as text, without allocating memory.
#pragma once

#include "crash_handler/platform/posix.h"

namespace logchute::crash {

// Whether the signal came from kill() or raise(), and not from a fault of the processor.
bool was_sent(const siginfo_t& details);

// Returns text such as "SIGSEGV (address not mapped) at address 0x0". The caller must have called
// take_report_lock().
name_text describe_signal(int number, const siginfo_t& details, const registers& at);

}  // namespace logchute::crash
