#include "collector/query/record_counter.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "collector/journal/column_format.h"
#include "collector/query/masked_message.h"
#include "collector/records/filter.h"
#include "collector/render/json.h"
#include "collector/render/time_text.h"
#include "logchute/queue.h"
#include "shared/util/varint.h"

namespace logchute {
namespace {

constexpr std::uint64_t group_overhead = 144;  // the bytes of a map's node, and of its allocations
constexpr std::uint64_t small_share = 2 * MiB;
constexpr std::string_view other_sources = " and others";

struct value_header {
  std::uint16_t size;  // every value comes from a part of a record that has a 16-bit size
  field_type type;
  std::uint8_t present;
};

// Takes the right to use more than small_share of memory. Null if another counter holds it.
std::shared_ptr<void> take_large_share() {
  static std::atomic<bool> is_taken = false;
  if (is_taken.exchange(true)) return nullptr;
  return {&is_taken, [](std::atomic<bool>* flag) { flag->store(false); }};
}

// 5, 5.0 and 5.00 are one value.
field without_trailing_zeros(field value) {
  std::string_view& text = value.value;
  if (value.type != field_type::floating || text.find_first_of("eEn") != std::string_view::npos) {
    return value;
  }
  if (text.find('.') != std::string_view::npos) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  if (text.find('.') == std::string_view::npos) value.type = field_type::integer;
  return value;
}

// Pointers to the map's elements. The first `count` are those with the largest counts.
auto largest_first(const auto& groups, std::size_t count) {
  std::vector<decltype(&*groups.begin())> all;
  all.reserve(groups.size());
  for (const auto& each : groups) all.push_back(&each);
  const auto comes_first = [](const auto* a, const auto* b) {
    return a->second.count != b->second.count ? a->second.count > b->second.count
                                              : a->first < b->first;
  };
  std::ranges::nth_element(all, all.begin() + static_cast<std::ptrdiff_t>(count), comes_first);
  return all;
}

}  // namespace

void count_request::add_key(const std::string& key) {
  if (key.empty()) throw error("the key is empty; give a key, such as logger");
  if (keys.size() == filter::most_terms) throw error("there are too many keys; give up to 64");
  keys.push_back(key);
}

void count_request::set_every(const std::string& length) {
  using namespace std::chrono_literals;
  every = parse_duration_with_unit(length);
  if (every < 1ms || every > 366 * 24h)
    throw error("an interval cannot be " + length + "; give 1ms to 366d");
}

record_counter::record_counter(count_request request) : request_(std::move(request)) {
  for (const std::string& key : std::exchange(request_.keys, {})) {
    const bool taken = key == "count" || (key == "time" && request_.every.count() != 0);
    const std::string name = taken ? std::string(record_key::field_prefix) + key : key;
    if (std::ranges::count(request_.keys, name) != 0) continue;
    request_.keys.push_back(name);
    columns_.push_back({record_key(name)});
    by_template_ |= key == "template";
  }
}

bool record_counter::is_own_key(std::string_view key) {
  return key == "logger" || key == "level" || key == "process" || key == "template";
}

void record_counter::add(const record& item, std::uint64_t count) {
  total_.lost += item.lost;
  if (item.lost != 0) return;
  total_.records += count;
  const time_intervals intervals{request_.every, request_.utc_offset};
  id_ = bytes_of(intervals.start_of(item.header.time_ns));
  for (column& each : columns_) add_value(each, item);

  const record_details details = by_template_ ? details_of(item) : record_details();
  source_.clear();
  if (details.source_line != 0) {
    source_.append(details.short_source_file)
        .append(":")
        .append(std::to_string(details.source_line));
  }
  add_to_group(count);
}

// Adds `count` to the group whose key is in id_. source_ has the log call's "file:line", if known.
void record_counter::add_to_group(std::uint64_t count) {
  const auto [found, is_new] = groups_.try_emplace(id_);
  group& into = found->second;
  into.count += count;
  if (is_new) memory_ += id_.size() + group_overhead;
  if (!source_.empty() && source_ != into.source && !into.source.ends_with(other_sources)) {
    const std::string_view more = into.source.empty() ? std::string_view(source_) : other_sources;
    into.source += more;
    memory_ += more.size();
  }
  if (is_full()) forget_small_groups();
}

bool record_counter::is_full() {
  if (request_.shares_memory && memory_ > small_share && !large_share_) {
    large_share_ = take_large_share();
    if (!large_share_) return true;
  }
  return memory_ > request_.memory;
}

void record_counter::add_value(column& from, const record& item) {
  const std::size_t before = id_.size();
  const auto append = [&](const field& logged) {
    const field value = without_trailing_zeros(logged);
    id_ += bytes_of(value_header{static_cast<std::uint16_t>(value.value.size()), value.type, 1});
    id_ += value.value;
  };
  const std::string_view key = from.key.text();
  if (key == "logger") {
    append({.value = item.logger});
  } else if (key == "level") {
    append({.value = name_of(item.header.level)});
  } else if (key == "process") {
    append({.value = item.process});
  } else if (key != "template") {
    from.key.find(item, append);
  } else if (const std::string_view format = template_of(item); !format.empty()) {
    append({.value = format});
  } else {
    append({.value = masked_message(item.message)});
  }
  from.seen |= id_.size() != before;
  if (id_.size() == before) id_ += bytes_of(value_header{});
}

void record_counter::forget_small_groups() {
  const std::size_t kept = groups_.size() / 2;
  const auto all = largest_first(groups_, kept);
  total_.error += all[kept]->second.count;
  for (const auto* each : std::span(all).subspan(kept)) {
    total_.forgotten += each->second.count;
    memory_ -= each->first.size() + each->second.source.size() + group_overhead;
    groups_.erase(groups_.find(each->first));
  }
}

count_row record_counter::row_of(const group_map::value_type& counted) const {
  std::string_view id = counted.first;
  count_row row{load<std::int64_t>(id.data()), {}, counted.second.count, counted.second.source};
  id.remove_prefix(sizeof row.start_ns);
  for (const std::string& key : request_.keys) {
    const auto header = load<value_header>(id.data());
    const field value{key, header.type, id.substr(sizeof header, header.size)};
    row.values.push_back(header.present != 0 ? std::optional(value) : std::nullopt);
    id.remove_prefix(sizeof header + header.size);
  }
  return row;
}

std::vector<count_row> record_counter::rows(std::uint64_t most) const {
  if (columns_.empty() && request_.every.count() == 0) return {{.count = total_.records}};
  const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(most, groups_.size()));
  auto chosen = largest_first(groups_, count);
  chosen.resize(count);
  std::ranges::sort(chosen, {}, [](const group_map::value_type* each) {
    return std::tuple(load<std::int64_t>(each->first.data()), UINT64_MAX - each->second.count,
                      std::string_view(each->first));
  });
  std::vector<count_row> result;
  result.reserve(count);
  for (const auto* each : chosen) result.push_back(row_of(*each));
  return result;
}

std::vector<record_key> record_counter::absent_keys() const {
  std::vector<record_key> absent;
  for (const column& each : columns_) {
    if (!each.seen) absent.push_back(each.key);
  }
  return absent;
}

// The saved form has the totals; for each key, whether a record had it; the number of groups; and
// each group's id, source and count. Numbers are varints, and each text follows its size.
std::string record_counter::save() const {
  std::string saved;
  const auto number = [&](std::uint64_t value) { put_varint(std::back_inserter(saved), value); };
  for (const auto each : {total_.records, total_.lost, total_.forgotten, total_.error})
    number(each);
  for (const column& each : columns_) number(each.seen ? 1 : 0);
  number(groups_.size());
  for (const auto& [id, counted] : groups_) {
    for (const std::string* text : {&id, &counted.source}) {
      number(text->size());
      saved += *text;
    }
    number(counted.count);
  }
  return saved;
}

void record_counter::add_saved(std::string_view saved) try {
  for (auto* each : {&total_.records, &total_.lost, &total_.forgotten, &total_.error}) {
    *each += take_number(saved);
  }
  for (column& each : columns_) each.seen |= take_number(saved) != 0;
  for (std::uint64_t left = take_number(saved); left != 0; --left) {
    std::string_view id = id_ = take_bytes(saved, take_number(saved));
    take_bytes(id, sizeof(std::int64_t));
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      take_bytes(id, load<std::uint16_t>(take_bytes(id, sizeof(value_header)).data()));
    }
    source_ = take_bytes(saved, take_number(saved));
    add_to_group(take_number(saved));
  }
} catch (const damaged_columns&) {
  throw error("the collector's counts are incomplete; try again");
}

void record_counter::write_json(const count_row& row, output& out) const {
  out.append("{");
  if (request_.every.count() != 0) {
    const std::string time = time_text::rfc3339(row.start_ns, request_.utc_offset);
    append_json_member({"time", field_type::string, time}, out);
    out.append(",");
  }
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    if (const std::optional<field>& value = row.values[i]) {
      append_json_member(*value, out);
    } else {
      append_json_string(request_.keys[i], out);
      out.append(":null");
    }
    out.append(",");
  }
  out.append(fmt::format("\"count\":{}}}\n", row.count));
}

}  // namespace logchute
