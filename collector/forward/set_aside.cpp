#include "collector/forward/set_aside.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_to.hpp>

#include "collector/base/report.h"
#include "collector/platform/files.h"
#include "collector/render/json.h"
#include "collector/render/renderer.h"

namespace logchute {
namespace {

// Returns the key's value. A missing key gives zero or an empty value.
template <class Value>
Value key_of(const boost::json::object& line, const char* key) {
  const boost::json::value* found = line.if_contains(key);
  return found != nullptr ? boost::json::value_to<Value>(*found) : Value();
}

// The seconds east of UTC in a time like 2027-01-01T10:30:00+01:00.
std::int32_t utc_offset_in(const std::string& time) {
  absl::Time exact;
  absl::Time as_if_utc;
  absl::ParseTime(absl::RFC3339_full, time, &exact, nullptr);
  absl::ParseTime("%Y-%m-%dT%H:%M:%E*S", time.substr(0, time.find_last_of("+-")), &as_if_utc,
                  nullptr);
  return static_cast<std::int32_t>(absl::ToInt64Seconds(as_if_utc - exact));
}

std::string source_extra_of(const boost::json::object& line) {
  const auto number = key_of<std::int32_t>(line, "line");
  const auto file = key_of<std::string>(line, "file");
  const std::string names = file + key_of<std::string>(line, "function");
  if (number == 0 || names.size() > UINT16_MAX - sizeof(source_extra)) return {};
  const source_extra source{number, static_cast<std::uint16_t>(file.size()), 0};
  return std::string(bytes_of(source)).append(names);
}

std::string death_extra_of(json_view died) {
  if (!died.known()) return {};
  death_extra death{
      .code = static_cast<std::uint32_t>(died["exit_code"].count()),
      .count = static_cast<std::uint32_t>(died["count"].count()),
      .known = died["signal"].known() ? death_extra::kind::signal : death_extra::kind::exit_code};
  died["signal"].text().copy(death.signal_name, sizeof death.signal_name);
  return std::string(bytes_of(death));
}

std::string fields_extra_of(const boost::json::object& line) {
  field_list fields;
  for (const auto& each : key_of<boost::json::object>(line, "fields")) {
    const std::string name(each.key());
    if (const boost::json::value& value = each.value(); value.is_string()) {
      fields.add({name, field_type::string, std::string(value.get_string())});
    } else if (value.is_double()) {
      fields.add({name, field_type::floating, fmt::format("{}", value.get_double())});
    } else {
      fields.add({name, value.is_bool() ? field_type::boolean : field_type::integer,
                  boost::json::serialize(value)});
    }
  }
  return std::string(fields.finish());
}

}  // namespace

void set_aside(const std::string& path, const std::vector<refusal>& refusals,
               const std::vector<std::string>& dropped_fields, std::uint64_t limit) {
  if (const auto state = platform::inspect(path); state && state->size >= limit) {
    const std::string older = older_set_aside(path);
    const bool replaces = platform::inspect(older).has_value();
    platform::rename_file(path, older);
    if (replaces) report("too many records are set aside, so those in " + older + " are deleted");
  }
  platform::output_file file(path);
  output out([&](std::string_view text) { file.append(text); });
  end_last_line(file);

  renderer records(format::json, dropped_fields);
  for (const refusal& each : refusals) {
    out.append(fmt::format(R"({{"version":1,"id":"{}","reason":)", each.first.id()));
    append_json_string(each.reason, out);
    if (each.last_id.empty()) {
      out.append(",");
      records.render_json_members(each.first.item, out);
      out.append("}\n");
    } else {
      out.append(fmt::format(",\"last_id\":\"{}\",\"count\":{}}}\n", each.last_id, each.count));
    }
  }
  out.flush();
  file.sync();  // the journal may drop the records as soon as this returns
}

bool has_set_aside(const std::string& path) {
  const std::array all = {path, older_set_aside(path), resending_set_aside(path)};
  return std::ranges::any_of(all, [](const std::string& each) {
    return platform::inspect(each).value_or(platform::file_state{}).size != 0;
  });
}

void end_last_line(platform::output_file& file) {
  const std::uint64_t size = file.state().size;
  if (size != 0 && !file.holds(size - 1, "\n")) file.append("\n");
}

std::unique_ptr<set_aside_record> set_aside_record::parse(std::string_view line) try {
  const boost::json::value parsed = boost::json::parse({line.data(), line.size()});
  const boost::json::object& keys = parsed.as_object();
  if (keys.at("version") != 1 || !keys.contains("message")) return nullptr;

  // The id starts with QUEUE-SEQ-TIME, where TIME may be negative. The time is taken from the id,
  // because the key "time" is not always exact.
  const auto id = key_of<std::string>(keys, "id");
  const std::vector<std::string> parts = absl::StrSplit(id, absl::MaxSplits('-', 2));
  auto result = std::make_unique<set_aside_record>();
  record& item = result->numbers_.item;
  const std::string& time = parts.at(2);
  if (!absl::SimpleHexAtoi(parts[0], &result->numbers_.queue) ||
      !absl::SimpleHexAtoi(time.substr(0, time.find('-', 1)), &item.header.time_ns)) {
    return nullptr;
  }
  item.seq = key_of<std::uint64_t>(keys, "seq");
  item.lost = key_of<std::uint64_t>(keys, "lost");
  item.header.thread = key_of<std::uint64_t>(keys, "thread");
  item.header.pid = key_of<std::uint32_t>(keys, "pid");
  item.header.utc_offset = utc_offset_in(key_of<std::string>(keys, "time"));
  const auto level_name = key_of<std::string>(keys, "level");
  item.header.level = level_name == name_of(level::off) ? level::off : parse_level(level_name);
  result->process_ = key_of<std::string>(keys, "process");
  result->logger_ = key_of<std::string>(keys, "logger");
  result->message_ = key_of<std::string>(keys, "message");
  append_extra(result->extras_, extra_tag::source, source_extra_of(keys));
  append_extra(result->extras_, extra_tag::death, death_extra_of(json_view(parsed)["died"]));
  append_extra(result->extras_, extra_tag::fields, fields_extra_of(keys));
  return result;
} catch (const std::exception&) {
  return nullptr;
}

outgoing set_aside_record::get() const {
  outgoing whole = numbers_;
  whole.item.process = process_;
  whole.item.logger = logger_;
  whole.item.message = message_;
  whole.item.extras = extras_;
  return whole;
}

}  // namespace logchute
