#include "collector/records/record_key.h"

#include <fmt/format.h>

#include "collector/render/record_fields.h"
#include "shared/util/number.h"

namespace logchute {

record_key::record_key(std::string_view text)
    : text_(text),
      field_name_(text.substr(text.starts_with(field_prefix) ? field_prefix.size() : 0)),
      may_be_repeat_(to_number(text.substr(text.rfind('_') + 1)).has_value()) {
  if (text == "thread") kind_ = kind::thread;
  if (text == "pid") kind_ = kind::pid;
  if (text == "file") kind_ = kind::file;
  if (text == "line") kind_ = kind::line;
}

void record_key::find(const record& item, function_ref<void(const field&)> visit) const {
  const auto visit_number = [&](auto number) {
    const fmt::format_int digits(number);
    visit({text_, field_type::integer, {digits.data(), digits.size()}});
  };
  if (means_field_in(item)) return find_field(item, visit);
  if (kind_ == kind::thread) return visit_number(item.header.thread);
  if (kind_ == kind::pid) return visit_number(item.header.pid);
  const record_details details = details_of(item);
  if (kind_ == kind::line) return visit_number(details.source_line);
  visit({text_, field_type::string, details.source_file});
}

bool record_key::means_field_in(const record& item) const {
  if (kind_ == kind::thread || kind_ == kind::pid) return false;
  return kind_ == kind::field || details_of(item).source_line == 0;
}

std::string_view record_key::start_of_name() const {
  if (!may_be_repeat_) return field_name_;
  // The name in JSON may have a suffix such as "_2", and U+FFFD for bytes that are not UTF-8.
  const std::string_view name = std::string_view(field_name_).substr(0, field_name_.rfind('_'));
  return name.substr(0, name.find("\xef\xbf\xbd"));
}

void record_key::find_field(const record& item, function_ref<void(const field&)> visit) const {
  if (item.extras.empty()) return;
  bool found = false;
  const auto visit_first = [&](const field& each) {
    if (found || each.name != field_name_) return;
    found = true;
    visit(each);
  };
  each_field(item, visit_first);
  if (found || !may_be_repeat_) return;
  record_fields renamed;
  for (const field& each : renamed.of(item)) visit_first(each);
}

}  // namespace logchute
