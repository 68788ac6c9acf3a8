// What a user may type for a size, a duration or a queue's name.
#include <algorithm>
#include <array>

#include "logchute/queue.h"
#include "shared/platform/platform.h"
#include "shared/queue/name.h"
#include "shared/util/units.h"
#include "tests/fuzz/require.h"

namespace {

using namespace logchute;

// Printing keeps one decimal, and rounds down.
void check_size(std::string_view text) {
  const std::uint64_t size = parse_size(text);
  const std::uint64_t again = parse_size(format_size(size));
  require(again >= size - size / 10 - (size != 0 ? 1 : 0) && again <= size + size / 1'000'000);
}

void check_duration(std::string_view text) { require(parse_duration(text).count() >= 0); }

// A plain name must not lead out of the folder of queues, nor any name drive a terminal.
void check_name(std::string_view text) {
  const queue_name name(text);
  require(
      std::ranges::none_of(name.label() + name.option(), [](char c) { return c >= 0 && c < ' '; }));
  require(!platform::has_path_separator(name.stem()));
  if (platform::has_path_separator(name.name)) return;
  const std::string prefix = platform::queue_path_prefix();
  require(name.path.starts_with(prefix) && name.path.size() < 255 &&
          !platform::has_path_separator(name.path.substr(prefix.size())));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  constexpr std::array checks{check_size, check_duration, check_name};
  if (size != 0) checks[static_cast<std::uint8_t>(data[0]) % checks.size()]({data + 1, size - 1});
  return 0;
} catch (const logchute::error&) {
  return 0;
}
