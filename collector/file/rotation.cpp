// The rules for rotating a file by size and by time, also when clocks are wrong.
#include "collector/file/rotation.h"

#include <utility>

#include "shared/util/paths.h"

namespace logchute {
namespace {

// Abseil's clock is not used: it takes up to two seconds to notice that the system clock was set.
std::int64_t system_time_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// The record's time, or the present time if the record has none or claims to be from the future.
std::int64_t plausible_time(std::int64_t time_ns, std::int64_t now_ns) {
  return time_ns > 0 && time_ns < now_ns ? time_ns : now_ns;
}

std::int64_t last_written(const std::string& path) {
  std::error_code unknown;
  const auto written = std::filesystem::last_write_time(os_path(path), unknown);
  if (unknown) return 0;
  // The standard libraries do not agree on how to convert a file's time.
  const auto age = std::filesystem::file_time_type::clock::now() - written;
  return system_time_ns() - std::chrono::duration_cast<std::chrono::nanoseconds>(age).count();
}

}  // namespace

std::int64_t end_of_period(const rotation_options& rotation, std::int64_t time_ns,
                           const zone_rule& offset_at) {
  using namespace std::chrono_literals;
  using std::chrono::nanoseconds;
  const nanoseconds period = rotation.period();
  if (period == 0s) return INT64_MAX;

  const auto offset = [&](nanoseconds at) { return std::chrono::seconds(offset_at(at / 1s)); };
  const nanoseconds time(time_ns);
  const nanoseconds origin = rotation.at.value_or(0s) - 10 * 24h;  // a Monday before every record
  const nanoseconds local_end = origin + ((time + offset(time) - origin) / period + 1) * period;
  const nanoseconds end = local_end - offset(time);

  // Daylight saving may start or end during the period, so use the UTC offset at the period's end.
  // If the change skips the local time at which the period should end, keep the old offset.
  const nanoseconds corrected = local_end - offset(end);
  return (period > 1h && offset(corrected) == offset(end) ? corrected : end).count();
}

bool rotation::applies_to(const platform::file_state& state) const {
  return options_.wanted() && state.regular && clock::now() >= next_try_;
}

void rotation::read_clock() {
  const std::int64_t before_ns = std::exchange(now_ns_, system_time_ns());
  if (now_ns_ < before_ns || now_ns_ >= period_end_ns_) {
    period_end_ns_ = end_of_period(options_, now_ns_);
  }
}

bool rotation::is_past_period(const live_file::known_contents& known, std::int64_t time_ns) const {
  if (time_ns >= known.period_end_ns) return true;
  // A record from before the file's rotation period comes from a wrong or reset clock. Such times
  // may never reach the period's end, so rotate once the file has been in use for one period.
  const std::chrono::nanoseconds period = options_.period();
  return period.count() != 0 && time_ns < known.period_end_ns - period.count() &&
         clock::now() - known.started >= period;
}

bool rotation::admit(live_file& file, const entry& item, std::uint64_t size) {
  live_file::known_contents& known = file.known;
  const std::int64_t time_ns = plausible_time(decode(item).header.time_ns, now_ns_);
  if (!known.latest_ns) [[unlikely]] {
    known.latest_ns = size == 0 ? time_ns : plausible_time(last_written(file.path()), now_ns_);
    known.period_end_ns = end_of_period(options_, *known.latest_ns);
    known.started = clock::now();
  }
  // The clock may have been set back, so no file's period may end later than the current period.
  known.period_end_ns = std::min(known.period_end_ns, period_end_ns_);
  if (size != 0) {
    if (is_past_period(known, time_ns)) return false;
    const std::uint64_t room = options_.size - std::min(options_.size, size);
    if (options_.size != 0 && !text_.fits(item, room)) return false;
  }
  known.latest_ns = time_ns;
  return true;
}

void rotation::rotate(live_file& file) {
  const std::filesystem::path path = os_path(file.path());
  std::error_code unsupported;
  const std::filesystem::perms allowed = std::filesystem::status(path, unsupported).permissions();
  file.sync();
  if (!archive_.take(file.path(), std::min(file.known.latest_ns.value_or(0), now_ns_))) {
    next_try_ = clock::now() + std::chrono::seconds(1);
    return;
  }
  file.open();
  if (!unsupported) std::filesystem::permissions(path, allowed, unsupported);
}

}  // namespace logchute
