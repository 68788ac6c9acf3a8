#include "collector/client/record_source.h"

#include <absl/time/clock.h>
#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <thread>

#include "collector/client/offline.h"
#include "collector/platform/terminal.h"
#include "collector/protocol/frame_reader.h"
#include "collector/query/journal_source.h"
#include "collector/query/record_counter.h"
#include "collector/render/json.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// Reads from a collector. If none runs at the start, first reads the records waiting in the queue.
struct follower {
  const record_source& source;
  subscription& request;
  const record_handler& to;
  const queue_name name{source.queue.name};
  bool first_attempt = true;
  bool outage_reported = false;
  bool awaiting_queue = false;

  void run() {
    request.frames = true;
    // Retry a local socket often. It is cheap, and the collector evicts fewer records meanwhile.
    const auto longest_delay = source.remote.where ? 2000ms : 200ms;
    for (auto delay = 10ms;; delay = std::min(2 * delay, longest_delay)) {
      const auto until_ns = request.wanted.until_ns;
      const bool last_attempt =
          !request.follow || (until_ns && *until_ns < absl::GetCurrentTimeNanos());
      try {
        if (awaiting_queue) start_at_new_queue();
        return follow_connection();
      } catch (const unreachable& why) {
        if (!outage_reported) delay = 10ms;
        without_collector(why, last_attempt);
        if (last_attempt) return;
      } catch (const http::status_error& why) {
        // A collector of release 0.2.0 rejects this parameter. Its records have no fields, so
        // asking again without the parameter gives the same matches.
        if (std::string_view(why.what()).starts_with(R"("fields" is not a parameter)") &&
            std::exchange(request.wanted.pattern_covers_fields, false)) {
          continue;
        }
        if (std::string_view(why.what()).starts_with(R"("where" is not a parameter)")) {
          throw error("the collector is too old for --where; upgrade it, or use --grep");
        }
        if (first_attempt || last_attempt || why.status() != 503) throw;
      }
      first_attempt = false;
      while_idle();
      std::this_thread::sleep_for(delay);
    }
  }

  void while_idle() const {
    to.on_pause();
    platform::check_output();
  }

  void follow_connection() {
    connection stream(name, source.remote, {.path = "/records", .query = request.to_query()}, 15s,
                      [this] { while_idle(); });
    const auto heartbeat = to_number<std::uint32_t>(stream.head().field("Logchute-Heartbeat-Ms"));
    if (!heartbeat || stream.head().field("Content-Type") != frames_media_type) {
      throw error("the answer is not a logchute collector's; check the address");
    }
    stream.set_idle_timeout(3 * std::chrono::milliseconds(*heartbeat) + 2s);
    first_attempt = false;
    to.on_answer();
    if (std::exchange(outage_reported, false)) to.on_note("connected");
    if (const auto note = stream.head().field("Logchute-Note"); !note.empty()) to.on_note(note);

    for (frame_reader reader(request.after, to.on_records); !reader.ended(); to.on_pause()) {
      stream.consume(reader.read(stream.read()));
    }
  }

  // Handles a failure to reach the collector. If the first attempt at a local collector failed,
  // reads the queue instead. Otherwise throws on the first and the last attempt, and reports any
  // other outage once.
  void without_collector(const unreachable& why, bool last_attempt) {
    const bool look_in_queue = first_attempt && !source.remote.where;
    if (!look_in_queue && (first_attempt || last_attempt)) throw why;
    if (std::exchange(outage_reported, true)) return;
    if (!look_in_queue) return to.on_note(fmt::format("{}; waiting for it", why.what()));

    std::unique_ptr<mapped_queue> queue;
    try {
      queue = source.queue.observe();
    } catch (const error& absent) {
      if (last_attempt) throw;
      to.on_note(absent.what());
      awaiting_queue = dynamic_cast<const no_such_queue*>(&absent) != nullptr &&
                       request.replay_count() != subscription::all;
    }
    to.on_note(fmt::format("{}; {}start one with: logchute collect{}", why.what(),
                           last_attempt ? "" : "waiting until you ", name.option()));
    if (queue) read_queue(*queue, request, to);
  }

  // The queue did not exist when tail started, so all its records are new. Start at its first
  // record, and not with the last ten, which the journal might take from an earlier queue.
  void start_at_new_queue() try {
    request.after.advance(position::at(source.queue.observe()->identity(), 1));
    awaiting_queue = false;
  } catch (const no_such_queue& absent) {
    throw unreachable(absent.what());
  } catch (const error&) {
    awaiting_queue = false;  // a member of --tail-group can subscribe, but cannot open the queue
  }
};

found_record require_in_journal(const std::string& folder, std::uint64_t seq) {
  require_journal(folder);
  const auto found = find_in_journal(folder, seq);
  if (!found) throw error(fmt::format("record {} is not in the journal {}", seq, folder));
  return *found;
}

// Passes the body of the answer to take(). An empty `media_type` accepts any.
void download(const record_source& from, const http::request& request, std::string_view media_type,
              const std::function<void(std::string_view)>& take) try {
  connection answer(queue_name(from.queue.name), from.remote, request, 30s);
  if (!media_type.empty() && answer.head().field("Content-Type") != media_type) {
    throw error("the collector is too old to give more than the message; upgrade it, or drop -o");
  }
  answer.read_body(take);
} catch (const unreachable& why) {
  if (from.remote.where || from.queue.observe()->has_reader()) throw;
  throw error(fmt::format("{}; see what waits with: logchute dump{}", why.what(),
                          queue_name(from.queue.name).option()));
}

// The answer starts with spaces, which show that the collector is still counting. A line of JSON
// follows, and then the serialised record_counter.
void read_counts(connection& answer, record_counter& into, const record_handler& to) {
  std::string_view body;
  std::size_t line_end = 0;
  while ((line_end = (body = answer.read()).find('\n')) == body.npos) to.on_pause();
  boost::system::error_code gives_null;
  const boost::json::value parsed = boost::json::parse(body.substr(0, line_end), gives_null);
  const json_view head(parsed);
  if (head["error"].known()) throw error(head["error"].text());
  if (const auto note = head["shortfall"].text(); !note.empty()) to.on_note(note);
  while (body.size() - line_end - 1 < head["bytes"].count()) body = answer.read();
  into.add_saved(body.substr(line_end + 1));
}

// False if no collector answers, or it is too old to count.
bool count_in_collector(const record_source& from, const subscription& request,
                        record_counter& into, const record_handler& to) {
  const count_request& grouping = into.request();
  http::pairs query = subscription{.wanted = request.wanted}.to_query();
  for (const std::string& key : grouping.keys) query.emplace_back("by", key);
  if (grouping.every.count() != 0) {
    query.emplace_back("every", fmt::format("{}ns", grouping.every.count()));
  }
  query.insert(query.end(),
               {{"utc_offset", std::to_string(grouping.utc_offset)}, {"format", "binary"}});

  std::optional<connection> answer;
  try {
    answer.emplace(queue_name(from.queue.name), from.remote,
                   http::request{.path = "/counts", .query = query}, 15s);
  } catch (const unreachable&) {
    if (from.remote.where) throw;
    return false;
  } catch (const http::status_error& why) {
    if (why.status() != 404) throw;
    return false;
  }
  read_counts(*answer, into, to);
  return true;
}

}  // namespace

void record_source::add_to(option_set& target) {
  target.text("--journal", "DIR", journal, "Read this journal, and ask no collector");
  remote.add_to(target);
  queue.add_to(target);
}

void record_source::check() const {
  if (!journal.empty() && remote.where) {
    throw usage_error("--journal reads a folder on this machine; leave out it or --connect");
  }
  if (!queue.name.empty() && (!journal.empty() || remote.where)) {
    report("--queue: this has no effect with --journal or --connect");
  }
  if (!remote.where && !(remote.token_file.empty() && remote.authorities_file.empty())) {
    report("--token-file and --tls-ca have no effect without --connect");
  }
}

void record_source::read(subscription& request, const record_handler& to) const {
  journal.empty() ? follower{*this, request, to}.run() : read_journal(journal, request, to);
}

void record_source::count(const subscription& request, record_counter& into,
                          const record_handler& to) const {
  if (!journal.empty()) return count_journal(journal, request, into, to);
  if (count_in_collector(*this, request, into, to)) return;
  record_handler counting = to;
  counting.on_records = [&](std::uint64_t /*queue*/, std::string_view plain_entries) {
    for (const entry each : entries(plain_entries)) into.add(decode(each));
  };
  subscription all = request;
  read(all, counting);
}

void record_source::read_message(std::uint64_t seq, const std::optional<byte_range>& part,
                                 const std::function<void(std::string_view)>& take) const {
  if (journal.empty()) {
    const http::request request{.path = fmt::format("/records/{}", seq),
                                .range = part ? "bytes=" + part->text() : ""};
    return download(*this, request, "", take);
  }
  const found_record found = require_in_journal(journal, seq);
  const std::string_view whole = decode(found.item).message;
  if (part && part->of(whole).empty()) {
    throw error(
        fmt::format("record {} has {} bytes; ask for a range within them", seq, whole.size()));
  }
  take(part ? part->of(whole) : whole);
}

std::string record_source::read_entry(std::uint64_t seq) const {
  if (!journal.empty()) return std::string(require_in_journal(journal, seq).item.bytes());
  std::string bytes;
  download(*this, {.path = fmt::format("/records/{}", seq), .query = {{"format", "entry"}}},
           entry_media_type, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string record_source::name() const {
  if (!journal.empty()) return journal;
  return remote.where ? remote.where->text() : queue_name(queue.name).name;
}

}  // namespace logchute
