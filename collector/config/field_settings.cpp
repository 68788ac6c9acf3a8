#include "collector/config/field_settings.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "shared/record/fields.h"

namespace logchute {
namespace {

// The limit is small because every record carries all the labels.
constexpr std::size_t most_label_bytes = 2 * KiB;

void add_label(const std::string& typed, field_rules& rules) {
  const std::size_t equals = typed.find('=');
  const std::string name(absl::StripAsciiWhitespace(typed.substr(0, equals)));
  if (equals == std::string::npos || name.empty()) {
    throw error(fmt::format("\"{}\" is not a label; write KEY=VALUE, as in env=prod", typed));
  }
  const std::string value(absl::StripAsciiWhitespace(typed.substr(equals + 1)));
  std::size_t bytes = name.size() + value.size();
  for (const auto& [other_name, other_value] : rules.labels) {
    if (other_name == name) {
      const std::string start = name + '=';
      return option_spec().check_repeats({start + other_value, start + value});
    }
    bytes += other_name.size() + other_value.size();
  }
  if (name.size() > field_list::longest_name || bytes > most_label_bytes) {
    throw error("the labels are too long; use up to 255 bytes for a key, and 2 KiB in all");
  }
  rules.labels.emplace_back(name, value);
}

}  // namespace

void add_field_options(option_set& target, field_rules& rules) {
  target.repeated("--label", "KEY=VALUE", "Add this field to every record. May be repeated",
                  [&rules](const std::string& typed) { add_label(typed, rules); });
  target.list("--drop-field", "GLOB", rules.dropped,
              "Keep the fields with such names out of every output. May be repeated");
}

void apply_field_rules(const field_rules& rules, forward_options& forwarder) {
  std::ranges::copy(rules.dropped, std::back_inserter(forwarder.dropped_fields));
  for (const auto& [name, value] : rules.labels) {
    if (name == "service.name" && forwarder.service_name.empty()) forwarder.service_name = value;
  }
}

}  // namespace logchute
