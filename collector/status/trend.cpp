#include "collector/status/trend.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace logchute {
namespace {

void extend(trend::series& values, double newest) {
  values.push_back(newest);
  if (values.size() > trend::length) values.pop_front();
}

}  // namespace

void trend::add(json_view status, std::chrono::steady_clock::time_point now) {
  extend(used_bytes, static_cast<double>(status["used_bytes"].count()));

  const trend_sample next{now, status["collector_pid"].count(), status["read_records"].count(),
                          status["read_bytes"].count()};
  const bool counted = status["read_records"].known();
  const auto before = std::exchange(last_, counted ? std::optional(next) : std::nullopt);
  // Start again if the collector has changed. In a container, a new collector may have the same
  // pid, and then only its lower counts show the change.
  if (!counted || !before || before->collector != next.collector ||
      before->records > next.records || before->bytes > next.bytes || before->time >= now) {
    records_a_second.clear();
    bytes_a_second.clear();
    return;
  }
  const double seconds = std::chrono::duration<double>(now - before->time).count();
  extend(records_a_second, static_cast<double>(next.records - before->records) / seconds);
  extend(bytes_a_second, static_cast<double>(next.bytes - before->bytes) / seconds);
}

std::string sparkline(const trend::series& values) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line(trend::length - values.size(), ' ');
  for (const double value : values) {
    const double share = value > 0 ? value / std::ranges::max(values) : 0;
    line += bars[static_cast<std::size_t>(std::ceil(share * (bars.size() - 1)))];
  }
  return line;
}

}  // namespace logchute
