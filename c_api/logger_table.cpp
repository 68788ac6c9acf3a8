#include "c_api/logger_table.h"

#include <utility>

#include "shared/util/hash.h"

namespace logchute::c_api {

logger_table::~logger_table() {
  for (const auto& bucket : buckets_) {
    for (logchute_logger* each = bucket; each != nullptr;) {
      delete std::exchange(each, each->next_in_bucket);
    }
  }
}

logchute_logger& logger_table::find_or_add(logchute_sink& sink, std::string_view name) {
  auto& bucket = buckets_[hash(name) % buckets_.size()];
  std::unique_ptr<logchute_logger> added;
  logchute_logger* first = bucket;
  do {
    for (logchute_logger* each = first; each != nullptr; each = each->next_in_bucket) {
      if (each->name == name) return *each;
    }
    if (!added) added.reset(new logchute_logger{sink, std::string(name)});
    added->next_in_bucket = first;
  } while (!bucket.compare_exchange_weak(first, added.get()));
  return *added.release();
}

std::vector<detail::named_logger> logger_table::all() const {
  std::vector<detail::named_logger> found;
  for (const auto& bucket : buckets_) {
    for (const logchute_logger* each = bucket; each != nullptr; each = each->next_in_bucket) {
      found.push_back({each->name, each->identity});
    }
  }
  return found;
}

detail::logger_access logger_table::for_level_listener() const {
  return {[this] { return all(); },
          [](void* any) { return static_cast<logchute_logger*>(any)->override_level.load(); },
          [](void* any, int level) { static_cast<logchute_logger*>(any)->override_level = level; }};
}

}  // namespace logchute::c_api
