// A crash point is a named place where a test can kill the process. There is a crash point after
// each change to shared state or to a file. In a build for the tests, the process stops or is
// killed at the point that an environment variable names. In other builds, the macro does nothing.
#pragma once

#ifdef LOGCHUTE_CRASH_POINTS
namespace logchute {
void crash_point(const char* name);  // the tests define it
}
#define LOGCHUTE_CRASH_POINT(name) ::logchute::crash_point(name)
#else
#define LOGCHUTE_CRASH_POINT(name) static_cast<void>(0)
#endif
