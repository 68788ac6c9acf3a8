#include "collector/forward/backend.h"

#include <absl/time/clock.h>
#include <fmt/compile.h>

#include "shared/util/hash.h"
#include "shared/util/units.h"

namespace logchute {

std::string outgoing::id() const {
  // The id has the time, since sequence numbers can repeat after a power cut or in a copied queue.
  std::string text =
      fmt::format(FMT_COMPILE("{:016x}-{}-{:x}"), queue, item.seq, item.header.time_ns);
  // A notice of lost records may have the same sequence number as the record after it.
  if (item.lost != 0) text += fmt::format("-{:x}", hash(item.message));
  return text;
}

std::int64_t outgoing::time_ns() const {
  return item.header.time_ns > 0 ? item.header.time_ns : absl::GetCurrentTimeNanos();
}

std::unique_ptr<backend> make_backend(const forward_options& options) {
  if (options.backend.kind == backend_kind::opensearch) return make_opensearch_backend(options);
  if (options.backend.kind == backend_kind::otlp) return make_otlp_backend(options);
  return make_syslog_backend(options);
}

answer over_the_limit(std::uint64_t limit) {
  return {send_result::too_large,
          "it is over " + format_size(limit) + "; raise --forward-max-size if the backend allows"};
}

}  // namespace logchute
