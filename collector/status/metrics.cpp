#include "collector/status/metrics.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <utility>

namespace logchute {
namespace {

// A metric that copies one number from the status document. A name ending in "_total" is a counter.
struct metric {
  std::string_view name;
  std::string_view key;
  std::string_view help;
};

constexpr metric queue_metrics[] = {
    {"queue_used_bytes", "used_bytes", "Taken by records that wait in the queue."},
    {"queue_limit_bytes", "limit_bytes", "The size past which the queue refuses records."},
    {"largest_record_bytes", "largest_record_bytes", "The largest record that the queue has had."},
    {"writers", "writers", "Sinks and bare writers that have the queue open."},
    {"read_records_total", "read_records", "Records that this collector has read."},
    {"read_bytes_total", "read_bytes", "The size of those records, with their fields."},
    {"delivered_records_total", "delivered", "Records that have left the queue."},
    {"deaths_total", "deaths", "Writers that this collector has seen die."},
    {"stream_memory_bytes", "stream_memory_bytes", "Held by history and subscribers' backlogs."},
};

constexpr metric journal_metrics[] = {
    {"journal_bytes", "bytes", "The journal's size on disk."},
    {"journal_limit_bytes", "limit_bytes", "The size past which its oldest records are deleted."},
};

constexpr metric forwarder_metrics[] = {
    {"forwarder_lag_records", "lag_records", "Records that wait to be forwarded."},
    {"forwarder_lag_seconds", "lag_seconds", "How far behind the forwarder is."},
    {"forwarder_sent_records_total", "sent", "Records that the backend has taken."},
    {"forwarder_sent_without_fields_total", "sent_without_fields",
     "Records that it has taken only without their fields."},
    {"forwarder_set_aside_records_total", "set_aside", "Records that it has refused for good."},
};

// Returns ,name="value", including the comma.
std::string label(std::string_view name, const std::string& value) {
  return fmt::format(
      R"(,{}="{}")", name,
      absl::StrReplaceAll(value, {{"\\", R"(\\)"}, {"\"", R"(\")"}, {"\n", R"(\n)"}}));
}

class exposition {
 public:
  explicit exposition(const std::string& queue) : queue_(label("queue", queue).substr(1)) {}

  // Prometheus requires all samples of one metric to be added one after another.
  template <class Number>
  void add(std::string_view name, std::string_view help, const std::string& labels, Number value) {
    if (std::exchange(family_, name) != name) {
      text_ += fmt::format("# HELP logchute_{0} {1}\n# TYPE logchute_{0} {2}\n", name, help,
                           name.ends_with("_total") ? "counter" : "gauge");
    }
    text_ += fmt::format("logchute_{}{{{}{}}} {}\n", name, queue_, labels, value);
  }
  void add(const metric& which, json_view from, const std::string& labels = "") {
    if (from[which.key].known()) add(which.name, which.help, labels, from[which.key].number());
  }

  std::string take() { return std::move(text_); }

 private:
  std::string queue_;
  std::string_view family_;
  std::string text_;
};

void add_health_metrics(json_view status, exposition& out) {
  out.add("problems", "Things that are wrong; /health says which.", "",
          status["problems"].items().size());
  const auto add_output = [&](json_view output, std::string_view name) {
    if (!output.known()) return;
    out.add("output_up", "0 while a file, the journal or a forwarder has a problem.",
            label("output", output[name].text()), output["problem"].known() ? 0 : 1);
  };
  for (const json_view file : status["files"].items()) add_output(file, "path");
  add_output(status["journal"], "path");
  for (const json_view forwarder : status["forwarders"].items()) add_output(forwarder, "name");

  for (const loss& each : losses_in(status)) {
    out.add("lost_records_total", "Records lost to one output, or to all if none is named.",
            label("cause", std::string(each.cause)) +
                (each.output.empty() ? "" : label("output", each.output)),
            each.records);
  }
}

// These are sums over all subscribers. A time series for each short connection would fill the
// metrics store.
void add_subscriber_metrics(const std::vector<json_view>& subscribers, exposition& out) {
  out.add("subscribers", "Connected subscribers.", "", subscribers.size());
  for (const char* sub_queue : {"high", "normal", "low"}) {
    std::uint64_t bytes = 0;
    for (const json_view each : subscribers) bytes += each["backlog_bytes"][sub_queue].count();
    out.add("subscriber_backlog_bytes", "What waits for all subscribers together.",
            label("sub_queue", sub_queue), bytes);
  }
  std::uint64_t missed = 0;
  for (const json_view each : subscribers) missed += each["missed"].count();
  out.add("subscriber_missed_records", "What those that are connected have missed.", "", missed);
}

}  // namespace

std::string to_metrics(json_view status) {
  exposition out(status["queue"].text());
  add_health_metrics(status, out);
  for (const metric& each : queue_metrics) out.add(each, status);
  add_subscriber_metrics(status["subscribers"].items(), out);
  for (const metric& each : journal_metrics) out.add(each, status["journal"]);
  for (const metric& each : forwarder_metrics) {
    for (const json_view forwarder : status["forwarders"].items()) {
      out.add(each, forwarder,
              label("output", forwarder["name"].text()) + label("kind", forwarder["kind"].text()));
    }
  }
  return out.take();
}

}  // namespace logchute
