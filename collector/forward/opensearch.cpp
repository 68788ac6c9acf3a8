// The bulk API of OpenSearch and Elasticsearch.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <set>

#include "collector/forward/bounded_json.h"
#include "collector/forward/ecs_document.h"
#include "collector/forward/http_backend.h"
#include "collector/forward/index_mapping.h"
#include "collector/platform/files.h"
#include "collector/render/json.h"
#include "collector/render/renderer.h"

namespace logchute {
namespace {

namespace json = boost::json;

// Returns "type: reason" for the error in a reply, or in one of its items.
std::string error_text_of(json_view failed) {
  const json_view cause = failed["error"];
  std::string text = cause.text();
  for (const json_view part : {cause["type"], cause["reason"], cause["caused_by"]["reason"]}) {
    if (!part.text().empty()) text += (text.empty() ? "" : ": ") + part.text();
  }
  return text;
}

// The status is 400 both for a bad document and for an index that accepts no documents until
// someone repairs it. Returns true in the second case.
bool index_is_at_fault(json_view item) {
  const std::string type = item["error"]["type"].text();
  const std::string reason = item["error"]["reason"].text();
  return type == "index_closed_exception" || type == "invalid_index_name_exception" ||
         type == "validation_exception" || reason.starts_with("Validation Failed") ||
         reason.starts_with("no write index") || reason.starts_with("pipeline with id");
}

send_result send_result_of_item(json_view item) {
  const std::uint64_t status = item["status"].count();
  // 409 (conflict) means that an earlier attempt has already stored the document.
  if (status == 201 || status == 200 || status == 409) return send_result::taken;
  if (status == 400 || status == 413)
    return index_is_at_fault(item) ? send_result::again : send_result::refused;
  // An ingest pipeline that throws on one document answers 500, and a retry would fail too.
  const std::string type = item["error"]["type"].text();
  const bool its_own = type.ends_with("processor_exception") || type == "null_pointer_exception" ||
                       type == "class_cast_exception";
  return its_own ? send_result::refused : send_result::again;
}

bool looks_like_a_date(std::string_view text) {
  return text.size() > 4 && text.size() <= 40 && (text[4] == '-' || text[4] == '/') &&
         std::ranges::all_of(text.substr(0, 4), absl::ascii_isdigit);
}

class opensearch_backend final : public http_backend {
 public:
  explicit opensearch_backend(const forward_options& options) : http_backend(options) {
    const std::string& query = options.backend.query;
    target_ = options.backend.path +
              "/_bulk?filter_path=error,errors,items.*.status,items.*.error" +
              (query.empty() ? "" : '&' + query);
    const std::string host = as_utf8(platform::host_name());
    ending_ = R"(","host":{"name":)" + json::serialize(json::string(host)) + "}}\n";
  }

 private:
  void encode(std::span<const outgoing> records) override {
    keep_text_from_becoming_dates(records);
    mapping_.prepare(records);
    for (const outgoing& each : records) {
      body_.append(R"({"create":{"_id":")").append(each.id()).append("\"}}\n{");
      if (object_keys_.empty()) {
        renderer_.render_json_members(each.item, mapping_.fields_of(each), output_);
      } else {
        append_ecs_members(each.item, mapping_.fields_of(each), object_keys_.contains("process"),
                           output_);
      }
      output_.flush();
      std::array<char, 40> time;
      body_.append(R"(,"@timestamp":")")
          .append(time.data(), time_.put_rfc3339(time.data(), each.time_ns(), 0))
          .append(ending_);
    }
  }

  answer deliver(std::span<const outgoing> records) override {
    http_reply reply = request("POST", target_, "application/x-ndjson", body_);
    const bounded_json parsed(reply.body, 16 * MiB + 8 * body_.size());
    const json_view result(parsed.value());
    reply.too_long |= parsed.over_limit();
    if (reply.status != 200) {
      return failure(reply, reply.status == 413 ? send_result::too_large : send_result::again,
                     result.known() ? error_text_of(result) : reply.body);
    }
    // If the reply is too long, retry with fewer records. Their ids prevent storing them twice.
    if (reply.too_long) {
      return failure(reply, records.size() > 1 ? send_result::too_large : send_result::again, "");
    }
    if (result["errors"].is_false()) return {send_result::taken, mapping_.warning()};
    const std::vector<json_view> items = result["items"].items();
    if (items.size() != records.size()) {
      return failure(reply, send_result::again, "that is not the result of a bulk request");
    }
    answer each_its_own;
    const std::size_t object_keys_before = object_keys_.size();
    for (std::size_t i = 0; i < items.size(); ++i) {
      const json_view item = items[i]["create"];
      send_result what = send_result_of_item(item);
      if (what == send_result::taken) continue;
      const std::string reason = error_text_of(item);
      if (what == send_result::refused) {
        note_object_keys(reason);
        if (object_keys_.size() != object_keys_before) {
          what = send_result::again_at_once;
        } else if (records[i].sends_fields()) {
          what = send_result::again_without_fields;
        }
      }
      each_its_own.exceptions.push_back({i, what, quote(reason)});
    }
    return each_its_own;
  }

  // An index that is mapped for the Elastic Common Schema (ECS) expects objects where our usual
  // document has strings. We learn that from its error, which needs no right to read the mapping.
  void note_object_keys(const std::string& reason) {
    for (const std::string key : {"process", "file"}) {
      const std::string cause = "object mapping for [" + key + "] tried to parse field";
      if (absl::StrContains(reason, cause)) object_keys_.insert(key);
    }
  }

  // An automatically created index takes each field's type from its first value. If the first
  // message were "2027-01-01", the index would refuse every message that is not a date. So before
  // sending such text, we create the index with date detection off. That fails harmlessly if the
  // index exists, is a data stream, or we lack the permission.
  void keep_text_from_becoming_dates(std::span<const outgoing> records) {
    const auto risky = [](const outgoing& each) {
      return std::ranges::any_of(std::array{each.item.message, each.item.logger, each.item.process},
                                 looks_like_a_date);
    };
    const auto now = std::chrono::steady_clock::now();
    if (now < index_known_until_ || std::ranges::none_of(records, risky)) return;
    const unsigned status =
        request(
            "PUT", options_.backend.path, "application/json",
            R"({"mappings":{"date_detection":false,"dynamic_templates":[{"logchute_times":)"
            R"({"match_pattern":"regex","match":"@timestamp|time","mapping":{"type":"date"}}}]}})")
            .status;
    if (status == 200 || status == 400) index_known_until_ = now + std::chrono::minutes(1);
  }

  std::string target_;
  std::string ending_;
  std::chrono::steady_clock::time_point index_known_until_;
  std::set<std::string> object_keys_;  // our document's keys that the index maps as objects
  index_mapping mapping_{options_, [this](auto method, const std::string& target, auto body) {
                           return request(method, target, "application/json", body);
                         }};
  renderer renderer_{format::json};
  time_text time_;
  output output_{[this](std::string_view text) { body_.append(text); }};
};

}  // namespace

std::unique_ptr<backend> make_opensearch_backend(const forward_options& options) {
  return std::make_unique<opensearch_backend>(options);
}

}  // namespace logchute
