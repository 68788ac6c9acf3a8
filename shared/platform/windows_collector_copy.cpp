// Implements collector_copy.h on Windows, where argv[0] is the start of the command line.
#include "shared/platform/collector_copy.h"
#include "shared/platform/win32.h"

namespace logchute::platform {

bool is_collector_copy() {
  // The collector's argv[0] contains spaces, so the command line has it in quotes.
  return std::wstring_view(::GetCommandLineW()).starts_with(L'"' + widen(collector_copy_title));
}

}  // namespace logchute::platform
