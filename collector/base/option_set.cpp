#include "collector/base/option_set.h"

namespace logchute {

void option_spec::check_repeats(const std::vector<std::string>& values) const {
  if (form == shape::list) return;
  for (const std::string& value : values) {
    const std::string& first = values.front();
    if (value == first || (identify && identify(value) == identify(first))) continue;
    if (secret) throw error("it is given twice, with different values; keep one");
    throw error(fmt::format(R"(it is given as both "{}" and "{}"; keep one)", first, value));
  }
}

void option_set::flag(const std::string& names, bool& value, const std::string& help) {
  add({names, "", help, [&value](const std::string& typed) { value = parse_boolean(typed); },
       option_spec::shape::flag});
}

void option_set::text(const std::string& names, const std::string& value_name, std::string& value,
                      const std::string& help, option_spec::identifier identify) {
  const auto parse = [&value](const std::string& typed) {
    if (typed.empty()) throw error("the value is empty; give one, or leave the option out");
    value = typed;
  };
  add({names, value_name, help, parse, option_spec::shape::value, std::move(identify)});
}

void option_set::list(const std::string& names, const std::string& value_name,
                      std::vector<std::string>& values, const std::string& help) {
  repeated(names, value_name, help,
           [&values](const std::string& typed) { values.push_back(typed); });
}

void option_set::size(const std::string& names, std::uint64_t& value, std::uint64_t least,
                      std::uint64_t most, const std::string& help) {
  option(names, "SIZE", help, [&value, least, most](const std::string& typed) {
    value = parse_size(typed);
    if (value >= least && value <= most) return;
    throw error(fmt::format("{} is out of range; give {} to {}", typed, format_size(least),
                            format_size(most)));
  });
}

void option_set::timeout(const std::string& names, std::chrono::nanoseconds& value,
                         const std::string& help,
                         std::chrono::nanoseconds (*parse)(std::string_view)) {
  option(names, "TIME", help, [&value, parse](const std::string& typed) {
    using namespace std::chrono_literals;
    value = parse(typed);
    if (value < 10ms || value > 1h) throw error(typed + " is out of range; give 10ms to 1h");
  });
}

}  // namespace logchute
