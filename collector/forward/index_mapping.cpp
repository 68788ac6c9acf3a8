#include "collector/forward/index_mapping.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cmath>

#include "collector/forward/bounded_json.h"
#include "collector/render/field_text.h"
#include "logchute/queue.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

// An index should get at most 200 field names, but several senders may add names at the same
// moment. So each sender adds only a share of the names that still fit, and then reads the mapping
// again. The limit of 200 then holds for up to this many senders.
constexpr std::size_t senders_at_once = 8;
constexpr std::size_t most_names = 200 - senders_at_once;

// An index limits how many field names it maps. We leave this many free, so that a document's usual
// keys, such as "level", always fit.
constexpr std::size_t kept_for_usual_keys = 40;

// The field that holds, as text, all the fields that have no usable name in the index's mapping.
constexpr std::string_view folded_name = "logchute_other";

// An index reads a dot as a path, so "a" and "a.b" could not both exist. Queries give a meaning to
// most other punctuation.
void respell_for_index(std::string& name) {
  const auto is_special = [](unsigned char byte) {
    return byte < 0x80 && !absl::ascii_isalnum(byte) && byte != '-' && byte != '@';
  };
  std::ranges::replace_if(name, is_special, '_');
  if (name.empty()) name = "_";
}

// Returns the name to use for a value that does not fit the type that the index has for `name`.
std::string string_name_for(std::string_view name) { return std::string(name) + "_string"; }

bool is_finite_number(const field& item) {
  double value = 0;
  return item.type == field_type::integer ||
         (item.type == field_type::floating &&
          absl::SimpleAtod({item.value.data(), item.value.size()}, &value) && std::isfinite(value));
}

bool is_forbidden(const http_reply& reply) { return reply.status == 401 || reply.status == 403; }

// Counts names as an index does for its limit: objects and subfields such as .keyword count too.
std::size_t count_mapped_names(json_view mapping) {
  std::size_t count = 0;
  for (const char* key : {"properties", "fields"}) {
    for (const auto& [name, child] : mapping[key].members()) count += 1 + count_mapped_names(child);
  }
  return count;
}

// An alias or a data stream has several indexes. Returns the marked write index, else the newest.
json_view write_index_of(json_view indexes, std::string_view alias) {
  const auto all = indexes.members();
  if (all.empty()) return indexes;
  return std::ranges::max(all, {},
                          [&](const auto& each) {
                            const json_view index = each.second;
                            return std::tuple(index["aliases"][alias]["is_write_index"].is_true(),
                                              index["settings"]["index"]["creation_date"].text(),
                                              each.first);
                          })
      .second;
}

}  // namespace

index_mapping::index_mapping(const forward_options& options, requester request)
    : path_(options.backend.path),
      request_(std::move(request)),
      source_(options.dropped_fields, {respell_for_index}) {}

index_mapping::accepted index_mapping::accepted_by(json_view property) {
  const std::string type = property["type"].text();
  if (type == "double" || type.ends_with("float")) return accepted::numbers;
  if (type == "long" || type == "integer") return accepted::longs;
  if (type == "boolean") return accepted::booleans;
  const bool is_object = type.empty() || type.ends_with("object") || type == "nested";
  return is_object ? accepted::nothing : accepted::anything;
}

bool index_mapping::accepts(accepted kind, const field& item) {
  switch (kind) {
    case accepted::anything:
      return true;
    case accepted::numbers:
      return is_finite_number(item);
    case accepted::longs:
      return is_finite_number(item) &&
             (item.type != field_type::integer || to_number<std::int64_t>(item.value));
    case accepted::booleans:
      return item.type == field_type::boolean;
    case accepted::nothing:
      break;
  }
  return false;
}

void index_mapping::prepare(std::span<const outgoing> records) {
  const auto sends_fields = [&](const outgoing& each) {
    return !each.without_fields && !source_.of(each.item).empty();
  };
  if (std::ranges::none_of(records, sends_fields)) return;
  // Read the mapping again now and then, since a rollover or a deletion can replace the index.
  if (clock::now() >= read_again_at_) read(false);
  if (!ignores_names_ && clock::now() >= add_again_at_ && !add_missing_names(records)) {
    add_again_at_ = clock::now() + std::chrono::minutes(1);
  }
}

// Returns false if the index will not take more names.
bool index_mapping::add_missing_names(std::span<const outgoing> records) {
  spare_.reset();
  if (room() == 0 || missing_names(records).empty()) return true;
  if (readable_) read(true);
  // A failure usually means that another sender has just given one of the names another type.
  for (int failures = 0; failures < 3 && spare_ != 0U;) {
    name_list missing = missing_names(records);
    if (missing.empty() || ignores_names_) return true;
    const std::size_t share = readable_ ? room() / senders_at_once : room();
    missing.resize(std::clamp<std::size_t>(share, 1, missing.size()));
    if (!add(missing)) ++failures;
  }
  return false;
}

std::size_t index_mapping::room() const {
  return std::min(most_names - std::min(most_names, names_.size()), spare_.value_or(most_names));
}

// Returns the records' names that the mapping lacks, in the order of their first use. If any value
// of a name is a number, the name gets a numeric type.
index_mapping::name_list index_mapping::missing_names(std::span<const outgoing> records) {
  name_list missing;
  std::map<std::string, std::size_t, std::less<>> places;
  const auto want = [&](std::string_view name, accepted kind) {
    if (const auto found = places.find(name); found != places.end()) {
      if (kind == accepted::numbers) missing[found->second].second = kind;
    } else if (missing.size() < room() && !names_.contains(name)) {
      places.emplace(name, missing.size());
      missing.emplace_back(name, kind);
    }
  };
  want(folded_name, accepted::anything);
  for (const outgoing& each : records) {
    if (each.without_fields) continue;
    for (const field& item : source_.of(each.item)) {
      if (const auto known = names_.find(item.name); known == names_.end()) {
        want(item.name, item.type == field_type::string    ? accepted::anything
                        : item.type == field_type::boolean ? accepted::booleans
                                                           : accepted::numbers);
      } else if (!accepts(known->second, item)) {
        want(string_name_for(item.name), accepted::anything);
      }
    }
  }
  return missing;
}

// Returns the name to send the field under, or nothing if the field must go into `folded_name`.
// `all` holds every field of the same record.
std::string_view index_mapping::name_for(const field& item, std::span<const field> all) const {
  if (item.name == folded_name) return {};
  auto known = names_.find(item.name);
  if (known == names_.end()) return ignores_names_ ? item.name : std::string_view();
  if (accepts(known->second, item)) return item.name;
  known = names_.find(string_name_for(item.name));
  const bool usable = known != names_.end() && known->second == accepted::anything &&
                      std::ranges::count(all, known->first, &field::name) == 0;
  return usable ? known->first : std::string_view();
}

std::span<const field> index_mapping::fields_of(const outgoing& each) {
  if (each.without_fields) return {};
  placed_.clear();
  folded_.clear();
  const std::span<const field> all = source_.of(each.item);
  for (const field& item : all) {
    if (const std::string_view name = name_for(item, all); name.empty()) {
      append_field_text(item, folded_.append(folded_.empty() ? "" : " "));
    } else {
      placed_.push_back({name, name == item.name ? item.type : field_type::string, item.value});
    }
  }
  if (!folded_.empty()) placed_.push_back({folded_name, field_type::string, folded_});
  return placed_;
}

// The whole mapping can be large, so it is read only before names are added.
void index_mapping::read(bool whole) {
  // With local=true, the node answers by itself, without asking the cluster's manager.
  const std::string target = path_ +
                             "?local=true&filter_path=*.aliases,*.settings.index.creation_date," +
                             (whole ? "*.mappings,*.settings.index.mapping"
                                    : "*.mappings.dynamic,*.mappings.properties.fields");
  http_reply reply = request("GET", target, "");
  if (reply.status == 404) {
    create_index();
    reply = request("GET", target, "");
  }
  const bounded_json parsed(reply.body, 128 * MiB);
  const json_view indexes(parsed.value());
  const json_view index = write_index_of(indexes, path_.substr(path_.rfind('/') + 1));
  readable_ = reply.status == 200 && index["settings"].known();
  writable_ = readable_ || is_forbidden(reply);
  read_again_at_ = clock::now() + std::chrono::seconds(readable_ ? 1 : 60);
  if (!readable_) return;
  take_mapping(index["mappings"]);
  if (!whole) return;
  const json_view setting = index["settings"]["index"]["mapping"]["total_fields"]["limit"];
  const std::size_t limit = to_number<std::size_t>(setting.text()).value_or(1000);
  spare_ = limit - std::min(limit, count_mapped_names(index["mappings"]) + kept_for_usual_keys);
}

void index_mapping::take_mapping(json_view mapping) {
  const json_view fields = mapping["properties"]["fields"];
  const std::string dynamic = (fields["dynamic"].known() ? fields : mapping)["dynamic"].text();
  const std::string type = fields["type"].text();
  ignores_names_ = dynamic.starts_with("false") || dynamic.starts_with("strict") ||
                   fields["enabled"].is_false() || !(type.empty() || type == "object");
  names_.clear();
  for (const auto& [name, property] : fields["properties"].members()) {
    names_.emplace(name, accepted_by(property));
  }
}

// Creates the index as the first bulk request would have done, from the same index templates.
void index_mapping::create_index() {
  if (request("PUT", path_, "{}").status != 400) return;
  std::string stream = path_;
  request("PUT", stream.insert(path_.rfind('/'), "/_data_stream"), "");
}

// Returns whether the mapping has all these names now.
bool index_mapping::add(const name_list& names) {
  boost::json::object properties;
  for (const auto& [name, kind] : names) {
    boost::json::object& property = properties[name].emplace_object();
    property["type"] = name == folded_name          ? "text"
                       : kind == accepted::numbers  ? "double"
                       : kind == accepted::booleans ? "boolean"
                                                    : "keyword";
    if (property["type"] == "keyword") property["ignore_above"] = 8191;  // Lucene's longest term
  }
  const std::string body =
      R"({"properties":{"fields":{"properties":)" + boost::json::serialize(properties) + "}}}";
  const bool tried =
      writable_ && !is_forbidden(request("PUT", path_ + "/_mapping?write_index_only=true", body));
  // If we may not add the names, the index adds them by itself when the documents arrive.
  if (!tried || !readable_) {
    names_.insert(names.begin(), names.end());
    return true;
  }
  read(true);
  return std::ranges::all_of(names, [&](const auto& each) { return names_.contains(each.first); });
}

http_reply index_mapping::request(std::string_view method, const std::string& target,
                                  std::string_view body) {
  http_reply reply = request_(method, target, body);
  if (reply.status == 429 || (reply.status >= 502 && reply.status <= 504)) {
    throw error(
        fmt::format("a request for the mapping of {} got the answer {}", path_, reply.status));
  }
  if (is_forbidden(reply)) {
    warning_ = "the index may give fields the wrong types; allow the forwarder to create " + path_ +
               ", and to read and change its mapping";
  }
  return reply;
}

}  // namespace logchute
