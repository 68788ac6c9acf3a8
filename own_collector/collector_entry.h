// The only way into the collector's code. On Linux, prelink.sh hides all its other symbols.
#pragma once

// Runs the `logchute` command with these arguments, which are UTF-8. Returns its exit status.
extern "C" int logchute_collector_entry(int count, const char* const* values);
