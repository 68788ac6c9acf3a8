#include "collector/server/routes.h"

#include <absl/strings/ascii.h>
#include <absl/time/clock.h>
#include <fmt/format.h>

#include <boost/json/serialize.hpp>

#include "collector/server/page.h"
#include "collector/server/queries.h"
#include "collector/status/metrics.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

namespace json = boost::json;

using std::chrono::steady_clock;

constexpr std::chrono::seconds longest_needed_wait{10};  // less than our clients wait for an answer
constexpr std::chrono::seconds longest_optional_wait{2};

// Parses a Range header. Returns nothing if we do not understand it: HTTP says to ignore it then.
std::optional<byte_range> range_in(std::string_view header) {
  constexpr std::string_view unit = "bytes=";
  if (!header.starts_with(unit) || header.find(',') != std::string_view::npos) return std::nullopt;
  return byte_range::parse(header.substr(unit.size()));
}

json::object describe(subscriber& each) {
  const outbox::summary counts = each.with_outbox(std::mem_fn(&outbox::counts));
  return {{"peer", each.peer()},
          {"backlog_bytes",
           {{"high", counts.waiting_bytes[high]},
            {"normal", counts.waiting_bytes[normal]},
            {"low", counts.waiting_bytes[low]}}},
          {"sent", counts.sent},
          {"missed", counts.missed}};
}

reply health_of(json_view status) {
  std::string problems;
  for (const json_view each : status["problems"].items()) problems += printable(each.text()) + '\n';
  return {http::to_bytes({problems.empty() ? 200U : 503U}, "text/plain; charset=utf-8",
                         problems.empty() ? "ok\n" : problems)};
}

// Whether a Host header names this machine. Any port is accepted, since a tunnel may change it.
bool names_loopback(const std::string& host) {
  const std::string name = absl::AsciiStrToLower(
      host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':')));
  return name == "127.0.0.1" || name == "localhost" || name == "[::1]";
}

std::string why_absent(const hub& records, std::uint64_t seq) {
  if (seq == 0) return "; numbers start at 1";
  const cursor end = records.history_after().end;
  const std::uint64_t newest = std::ranges::max(end.positions(), {}, &position::least).least() - 1;
  if (seq <= newest) return records.where_else();
  return newest == 0 ? "; the queue has had no record yet"
                     : fmt::format("; the newest so far is {}", newest);
}

// Returns a function that tells whether all records logged before this call have been published.
// After a timeout, that function throws if `required`, and otherwise returns true.
std::function<bool()> caught_up(const hub& records, bool required) {
  const auto limit = steady_clock::now() + (required ? longest_needed_wait : longest_optional_wait);
  return [published = records.host().barrier(), limit, required] {
    if (published()) return true;
    if (steady_clock::now() < limit) return false;
    if (!required) return true;
    throw http::status_error(503,
                             fmt::format("the collector's streams are over {} s behind the queue; "
                                         "try again later",
                                         longest_needed_wait.count()));
  };
}

reply subscribe(hub& records, const subscription& asked, const std::string& peer) {
  auto [joined, note] = records.subscribe(asked, peer);
  if (!joined) {
    throw http::status_error(
        503, fmt::format("{} subscribers search already; try again without grep and where",
                         hub::most_searches));
  }
  auto body = std::make_unique<subscription_body>(records, std::move(joined), asked);
  const auto heartbeat = std::chrono::ceil<std::chrono::milliseconds>(records.options().heartbeat);
  http::response_head head;
  head.fields = {{"Content-Type", asked.frames ? frames_media_type : "application/x-ndjson"},
                 {"Logchute-Heartbeat-Ms", std::to_string(heartbeat.count())}};
  if (!note.empty()) head.fields.emplace_back("Logchute-Note", note);
  return {http::to_bytes(head), std::move(body)};
}

slow_reply plan_subscription(hub& records, const http::pairs& query, const std::string& peer) {
  subscription asked = subscription::from_query(query);
  if (asked.wanted.until_ns && *asked.wanted.until_ns <= absl::GetCurrentTimeNanos()) {
    asked.follow = false;
  }
  const auto make = [&records, asked, peer] { return subscribe(records, asked, peer); };
  if (!asked.follow) return {caught_up(records, true), make};
  // The wait for earlier records to be published is optional here. A subscriber that follows gets
  // every record anyway. Without the wait, its "last N" records would only be too old.
  if (asked.replay_count() != subscription::all) return {caught_up(records, false), make};
  return {[] { return true; }, make};
}

slow_reply plan_query(hub& records, query_runner::query work) {
  const auto start = [&records, work = std::move(work)]() -> reply {
    auto started = records.start_query(work);
    if (!started) {
      throw http::status_error(
          503, fmt::format("{} queries run already; try again later", query_runner::most_queries));
    }
    auto body = std::make_unique<query_body>(std::move(started));
    return {http::to_bytes({.fields = {{"Content-Type", "application/json"}}}), std::move(body)};
  };
  return {caught_up(records, true), start};
}

reply download(hub& records, std::uint64_t seq, const http::request& request) {
  std::optional<record_loan> borrowed;
  try {
    borrowed = borrow_record(records, seq);
  } catch (const journal_is_behind& why) {
    throw http::status_error(503, why.what());
  }
  if (!borrowed) {
    throw http::status_error(
        404, fmt::format("record {} is not in history{}", seq, why_absent(records, seq)));
  }
  const bool as_entry = request.query == http::pairs{{"format", "entry"}};
  const std::string_view whole = as_entry ? borrowed->plain_entry : borrowed->message;
  std::string_view part = whole;
  http::response_head head;
  if (const auto asked = range_in(request.range)) {
    part = asked->of(whole);
    if (part.empty()) {
      return {http::to_bytes(
          {416, {{"Content-Range", fmt::format("bytes */{}", whole.size())}}}, "text/plain",
          fmt::format("record {} has {} bytes; ask for a range within them\n", seq, whole.size()))};
    }
    const auto first = static_cast<std::size_t>(part.data() - whole.data());
    head = {206,
            {{"Content-Range",
              fmt::format("bytes {}-{}/{}", first, first + part.size() - 1, whole.size())}}};
  }
  head.fields.insert(head.fields.end(),
                     {{"Content-Type", as_entry ? entry_media_type : "application/octet-stream"},
                      {"Content-Length", std::to_string(part.size())},
                      {"Accept-Ranges", "bytes"}});
  return {http::to_bytes(head), std::make_unique<download_body>(std::move(*borrowed), part)};
}

json::value status_of(hub& records) {
  json::array subscribers;
  const auto all = records.subscribers();
  for (const auto& each : *all) subscribers.push_back(describe(*each));
  json::object document = records.host().status();
  document["subscribers"] = std::move(subscribers);
  document["queries"] = records.running_queries();
  document["stream_memory_bytes"] = records.memory().bytes();
  return document;
}

}  // namespace

std::optional<reply> routes::answer_browser(const http::request& request) {
  // Prevents DNS rebinding: a web site that points its name at 127.0.0.1 could read our answers.
  if (!names_loopback(request.host)) {
    throw http::status_error(403, "this listener answers only to 127.0.0.1, localhost and [::1]");
  }
  std::optional<std::string> file = page_response(request.path);
  if (!file) return std::nullopt;
  return reply{std::move(*file)};
}

std::optional<slow_reply> routes::answer_slowly(const http::request& request,
                                                const std::string& peer) const {
  constexpr std::string_view one_record = "/records/";
  if (request.path == "/records") return plan_subscription(hub_, request.query, peer);
  if (request.path == "/search") {
    return plan_query(hub_, search_query(request.query, hub_.options().queue_option));
  }
  if (request.path == "/counts") return plan_query(hub_, count_query(request.query));
  if (request.path == "/coverage") return plan_query(hub_, coverage_query(request.query));
  if (request.path == "/crashes" && !request.query.empty()) {
    if (request.query != http::pairs{{"format", "json"}}) {
      throw error("/crashes has only one parameter, format=json");
    }
    return plan_query(hub_, crash_query(hub_.host().crashes()));
  }
  if (!request.path.starts_with(one_record)) return std::nullopt;
  const auto seq = to_number(request.path.substr(one_record.size()));
  if (!seq) return std::nullopt;
  return slow_reply{caught_up(hub_, true),
                    [this, seq, request] { return download(hub_, *seq, request); }};
}

reply routes::answer(const http::request& request) const {
  if (request.path == "/status") {
    return {http::to_bytes({}, "application/json", json::serialize(status_of(hub_)) + '\n')};
  }
  if (request.path == "/metrics") {
    return {http::to_bytes({}, metrics_media_type, to_metrics(json_view(status_of(hub_))))};
  }
  if (request.path == "/crashes") {
    return {http::to_bytes({}, "application/octet-stream", hub_.host().crashes())};
  }
  if (request.path == "/health") return health_of(json_view(status_of(hub_)));
  throw http::status_error(404,
                           "there is no such path; try /records, /records/SEQ, /search, /counts, "
                           "/status, /metrics or /health");
}

}  // namespace logchute
