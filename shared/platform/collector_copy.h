// How a process learns that it is the second copy of a program, which <logchute/collector.h> starts
// as that program's collector.
//
// The copy is recognised by its argv[0]. That value can be read before main(), and `ps` shows it.
// Child processes do not inherit it, as they would an environment variable. And someone who can
// only add arguments to a command, as through sudo or a link in a browser, cannot set it.
#pragma once

#include <string_view>

namespace logchute::platform {

// The copy's argv[0] is this text, followed by the program's name.
constexpr std::string_view collector_copy_title = "logchute: collector for ";

// Whether this process is the copy that acts as the collector. A static initialiser may call this.
bool is_collector_copy();

}  // namespace logchute::platform
