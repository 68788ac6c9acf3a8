#include "collector/report.h"

#include <cstdio>
#include <string>

#include "shared/queue/name.h"

namespace logchute {

void report(std::string_view text) {
  std::fputs(("logchute: " + printable(text) + '\n').c_str(), stderr);
}

}  // namespace logchute
