// Offers each new record batch to the subscribers, on the thread that publishes.
#pragma once

#include "collector/subscribe/subscriber.h"

namespace logchute {

class hub;

class fan_out {
 public:
  explicit fan_out(hub& owner) : hub_(owner) {}

  void offer(record_batch_ptr records, const std::shared_ptr<const subscriber_list>& all,
             instant now);

 private:
  void prepare_searches(const subscriber_list& all);
  std::optional<std::span<const entry_run>> select(classified_batch& records, subscriber& target);

  hub& hub_;
  std::weak_ptr<const subscriber_list> prepared_for_;  // the list that the members below are for
  std::size_t search_count_ = 0;
  std::optional<prefilter> prefilter_;  // finds the fixed starting text of all searches at once
};

}  // namespace logchute
