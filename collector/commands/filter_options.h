// The options that choose records, which `tail` and `count` share.
#pragma once

#include <string>
#include <vector>

#include "collector/base/option_set.h"
#include "collector/records/filter.h"

namespace logchute {

class filter_options {
 public:
  // Both this object and `wanted` must outlive the parsing.
  void add_to(option_set& target, criteria& wanted);
  // Call after the parsing. Completes `wanted`, and throws usage_error if `wanted` is invalid.
  filter complete(criteria& wanted, bool grep_covers_fields) const;

 private:
  std::vector<std::string> expressions_;
};

}  // namespace logchute
