#include "shared/record/entry.h"

#include <chrono>
#include <string>

#include "shared/platform/platform.h"
#include "shared/util/units.h"

namespace logchute {

loss_body loss_now(std::uint64_t count) {
  using namespace std::chrono;
  const auto now = system_clock::now().time_since_epoch();
  return {.total = 0,
          .count = count,
          .time_ns = duration_cast<nanoseconds>(now).count(),
          .utc_offset = platform::utc_offset(duration_cast<seconds>(now).count()),
          .unused = 0};
}

void append_loss(byte_buffer& out, std::uint64_t seq, const loss_body& loss,
                 std::string_view cause) {
  const std::string text = "lost " + count_of(loss.count, "record") + ": " + std::string(cause);
  const auto size = static_cast<std::uint32_t>(sizeof loss + text.size());
  put(store(append_entry(out, {seq, size, entry_kind::loss, 0, 0}), loss), text);
}

}  // namespace logchute
