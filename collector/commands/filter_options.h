// The options that choose records, which `tail` and `count` share.
#pragma once

#include <string>
#include <vector>

#include "collector/base/option_set.h"
#include "collector/protocol/subscription.h"

namespace logchute {

class filter_options {
 public:
  // Both this and `request` must outlive the parsing.
  void add_to(option_set& target, subscription& request);
  // Call this after the parsing. It completes `wanted`, and throws usage_error if that is wrong.
  filter complete(criteria& wanted, bool grep_covers_fields) const;

 private:
  std::vector<std::string> expressions_;
};

// Returns the parser for an option that sets the URL parameter `key` of the subscription.
inline auto parameter_of(subscription& request, const char* key) {
  return [&request, key](const std::string& value) { request.set(key, value); };
}

}  // namespace logchute
