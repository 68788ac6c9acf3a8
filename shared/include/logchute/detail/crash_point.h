// A crash point is a named place where a test can kill the process. One follows each change to
// shared state or to a file. A build for the tests stops or kills the process at the point that its
// environment names. In other builds, the macro does nothing.
#pragma once

#ifdef LOGCHUTE_CRASH_POINTS
namespace logchute {
void crash_point(const char* name);  // the tests define it
}
#define LOGCHUTE_CRASH_POINT(name) ::logchute::crash_point(name)
#else
#define LOGCHUTE_CRASH_POINT(name) static_cast<void>(0)
#endif
