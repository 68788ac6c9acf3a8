#include "collector/base/descriptors.h"

#include <algorithm>

#include "collector/platform/mutex.h"
#include "collector/platform/sockets.h"
#include "logchute/queue.h"

namespace logchute {
namespace {

constexpr long usual_limit = 1024;  // macOS starts with 256
constexpr long highest_limit = 1L << 20;
constexpr long least_reserved = 128;
constexpr long least_leased = 64;  // outputs may not use these, so that `tail` still works
constexpr long for_journal_reader = 4;
constexpr long left_by_connections = 8 * for_journal_reader;

struct descriptor_account {
  platform::mutex mutex;  // also held while raising the limit, so no thread lowers it again
  long reserved ABSL_GUARDED_BY(mutex) = least_reserved;
  long leased ABSL_GUARDED_BY(mutex) = 0;
};
descriptor_account descriptors;

descriptor_lease lease_descriptors(long count, long to_leave) {
  const platform::mutex_lock lock(descriptors.mutex);
  if (!platform::allow_descriptors(descriptors.reserved + descriptors.leased + count + to_leave)) {
    return nullptr;
  }
  descriptors.leased += count;
  return {&descriptors, [count](descriptor_account* account) {
            const platform::mutex_lock returning(account->mutex);
            account->leased -= count;
          }};
}

}  // namespace

void reserve_descriptors(std::uint64_t count) {
  const platform::mutex_lock lock(descriptors.mutex);
  platform::allow_descriptors(usual_limit);
  auto more = static_cast<long>(std::min<std::uint64_t>(count, highest_limit));
  while (more > 0 && !platform::allow_descriptors(least_reserved + more +
                                                  std::max(descriptors.leased, least_leased))) {
    more = more * 7 / 8;
  }
  descriptors.reserved = least_reserved + more;
}

descriptor_lease lease_for_connection() { return lease_descriptors(1, left_by_connections); }

descriptor_lease lease_for_journal_reader() {
  if (descriptor_lease lease = lease_descriptors(for_journal_reader, 0)) return lease;
  throw error("the collector is out of descriptors to read the journal; raise `ulimit -n`");
}

}  // namespace logchute
