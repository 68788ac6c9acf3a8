#include "collector/server/queries.h"

#include <absl/time/clock.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <deque>
#include <map>

#include "collector/crash/crash_report.h"
#include "collector/query/record_counter.h"
#include "collector/render/json.h"
#include "collector/server/encoding.h"
#include "shared/queue/writer_end.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

constexpr std::uint64_t most_search_records = 1000;
constexpr std::uint64_t most_message_bytes = 4 * MiB;
// The size limit of a search's answer. A single record may exceed it.
constexpr std::size_t most_search_bytes = 16 * MiB;
constexpr std::size_t most_crash_reports = 100;

// Parameters -------------------------------------------------------------------------------------

url_parameter number_parameter(std::string_view name, std::uint64_t& target, std::uint64_t most) {
  return url_parameter::of(name, target, [=](const std::string& value) {
    if (const auto number = parse_count(value); number >= 1 && number <= most) return number;
    throw error(fmt::format("{} cannot be {}; give 1 to {}", name, value, most));
  });
}

position parse_place(const std::string& value) {
  const std::size_t dash = std::min(value.find('-'), value.size());
  const auto queue = to_number(value.substr(0, dash), 16);
  const auto seq = to_number(value.substr(std::min(dash + 1, value.size())));
  if (queue && seq) return position::at(*queue, *seq);
  throw error('"' + value + "\" does not name a record; give its queue and seq, as in 9f3c-7");
}

// Answers ----------------------------------------------------------------------------------------

// Adds the members that every answer has, and a list whose items are JSON already.
std::string answer_of(const stored_records& stored, boost::json::object members,
                      std::string_view list_name = {}, const std::deque<std::string>& items = {}) {
  members["journal"] = stored.has_journal();
  if (!stored.note().empty()) members["note"] = as_utf8(stored.note());
  std::string text = boost::json::serialize(members);
  if (!list_name.empty()) {
    text.insert(1, fmt::format("\"{}\":[{}],", list_name, fmt::join(items, ",")));
  }
  return text + '\n';
}

struct search_request {
  std::optional<position> before;
  std::optional<position> from;
  std::uint64_t count = 10;
  std::uint64_t message_bytes = 64 * KiB;
  std::string queue_option;
};

std::string search(stored_records& stored, const filter& matching, const search_request& asked) {
  detailed_json writer;
  std::deque<std::string> found;
  std::size_t bytes = 0;
  bool more = false;
  const auto add = [&](std::uint64_t queue, const record& item) {
    found.push_back(printed_by([&](output& out) {
      writer.write_cut(queue, item, asked.message_bytes, asked.queue_option, out);
    }));
    bytes += found.back().size();
  };
  if (asked.from) {
    std::uint64_t records = 0;
    stored.read_from(asked.from, matching, [&](auto queue, const entry&, const record& item) {
      add(queue, item);
      records += item.lost == 0 ? 1 : 0;
      more = records == asked.count || bytes > most_search_bytes;
      return !more;
    });
  } else {
    const auto keep_last = [&](auto queue, const entry&, const record& item) {
      add(queue, item);
      for (; found.size() > 1 && bytes > most_search_bytes; found.pop_front()) {
        bytes -= found.front().size();
        more = true;
      }
      return true;
    };
    if (stored.read_before(asked.before, asked.count, matching, keep_last)) more = true;
  }
  return answer_of(stored, {{"more", more}, {"cursor", stored.end().text()}}, "records", found);
}

std::string json_of(const count_row& row) {
  return printed_by([&](output& out) {
    out.append(fmt::format(R"({{"start_ns":{},"count":{},"values":{{)", row.start_ns, row.count));
    std::string_view comma;
    for (const std::optional<field>& value : row.values) {
      if (!value) continue;
      out.append(std::exchange(comma, ","));
      append_json_member(*value, out);
    }
    out.append("}");
    if (!row.source.empty()) {
      out.append(R"(,"source":)");
      append_json_string(row.source, out);
    }
    out.append("}");
  });
}

std::string counts_in_json(const stored_records& stored, const record_counter& counter,
                           const std::string& shortfall, std::uint64_t top) {
  std::deque<std::string> rows;
  for (const count_row& row : counter.rows(top)) rows.push_back(json_of(row));
  const record_counter::totals& total = counter.total();
  boost::json::object members{{"groups", counter.group_count()},
                              {"records", total.records},
                              {"lost", total.lost},
                              {"forgotten", total.forgotten},
                              {"undercount", total.error}};
  if (!shortfall.empty()) members["note"] = shortfall;
  return answer_of(stored, std::move(members), "rows", rows);
}

// Counts for `logchute count`. The answer is binary, since that command adds up several sources,
// and shows bytes that JSON cannot hold.
std::string counts_in_binary(const stored_records& stored, const record_counter& counter,
                             const std::string& shortfall) {
  const std::string saved = counter.save();
  return answer_of(stored, {{"shortfall", shortfall}, {"bytes", saved.size()}}) + saved;
}

}  // namespace

query_runner::query search_query(const http::pairs& parameters, std::string queue_option) {
  search_request asked{.queue_option = std::move(queue_option)};
  const filter matching(parse_parameters(
      parameters, {url_parameter::of("before", asked.before, parse_place),
                   url_parameter::of("from", asked.from, parse_place),
                   number_parameter("n", asked.count, most_search_records),
                   number_parameter("cut", asked.message_bytes, most_message_bytes)}));
  if (asked.before && asked.from) throw error("before and from are both given; give one of them");
  return [=](stored_records& stored) { return search(stored, matching, asked); };
}

query_runner::query count_query(const http::pairs& parameters) {
  count_request grouping{.shares_memory = true};
  std::uint64_t top = UINT64_MAX;
  const auto set_offset = [&](const std::string& value) {
    grouping.utc_offset = to_number<std::int32_t>(value).value_or(INT32_MAX);
    if (grouping.utc_offset >= -86'400 && grouping.utc_offset <= 86'400) return;
    throw error(fmt::format("utc_offset cannot be \"{}\"; give seconds, such as -3600", value));
  };
  bool is_binary = false;
  const auto set_format = [&](const std::string& value) {
    is_binary = value == "binary";
    if (!is_binary) throw error("format can only be binary; leave it out for JSON");
  };
  const filter matching(parse_parameters(
      parameters, {{"by", std::bind_front(&count_request::add_key, &grouping), true},
                   {"every", std::bind_front(&count_request::set_every, &grouping)},
                   {"utc_offset", set_offset},
                   url_parameter::of("top", top, parse_count_or_all),
                   {"format", set_format}}));
  return [=](stored_records& stored) {
    record_counter counter(grouping);
    const std::string shortfall = stored.count(matching, counter);
    return is_binary ? counts_in_binary(stored, counter, shortfall)
                     : counts_in_json(stored, counter, shortfall, top);
  };
}

query_runner::query coverage_query(const http::pairs& parameters) {
  return [wanted = parse_parameters(parameters, {})](stored_records& stored) {
    boost::json::object members{{"now_ns", absl::GetCurrentTimeNanos()}};
    if (const auto times = stored.times()) {
      members["earliest_ns"] = times->first;
      members["latest_ns"] = times->second;
    }
    if (wanted.since_ns) members["since_ns"] = *wanted.since_ns;
    if (wanted.until_ns) members["until_ns"] = *wanted.until_ns;
    return answer_of(stored, std::move(members));
  };
}

query_runner::query crash_query(std::string latest) {
  return [latest = std::move(latest)](stored_records& stored) {
    // The key is the time and the writer's id. This removes duplicates, since one crash may be both
    // in `latest` and in the stored records.
    std::map<std::pair<std::int64_t, std::uint32_t>, std::string> found;
    bool more = false;
    const auto add = [&](std::uint64_t /*queue*/, const entry& each, const record& /*item*/) {
      if (const std::optional<crash_report> report = crash_report::from(each)) {
        found.try_emplace({report->item.header.time_ns, report->details.death->writer},
                          printed_by([&](output& out) { report->print_json(out); }));
      }
      for (; found.size() > most_crash_reports; more = true) found.erase(found.begin());
      return true;
    };
    stored.read_from({}, filter({.topics = {std::string(own_logger)}}), add);
    for (const entry each : entries(latest)) add(0, each, {});
    std::deque<std::string> newest_first;
    for (auto& [when, report] : found) newest_first.push_front(std::move(report));
    return answer_of(stored, {{"more", more}}, "reports", newest_first);
  };
}

}  // namespace logchute
