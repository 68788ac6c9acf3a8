// The only function of the collector that other code can call. On Linux, prelink.sh hides all the
// collector's other symbols.
#pragma once

// Runs the `logchute` command with these arguments, which are UTF-8. Returns its exit status.
extern "C" int logchute_collector_entry(int count, const char* const* values);
