#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "collector/commands/command.h"
#include "collector/stream/stream_service.h"
#include "shared/queue/observer.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

namespace json = boost::json;

json::string text(std::string_view bytes) {
  std::string scratch;
  return {valid_utf8(bytes, scratch)};
}

std::string shown(const json::value& value) {
  return printable(value.is_string() ? std::string(value.get_string()) : json::serialize(value));
}

// Adds the collector's own lists, "files" and "subscribers". False if it did not answer.
bool ask_collector(const queue_name& name, json::object& into) {
  json::error_code failed;
  const json::value answer =
      json::parse(fetch_collector_status(name, std::chrono::seconds(2)), failed);
  if (!answer.is_object()) return false;
  for (const auto* key : {"files", "subscribers"}) {
    if (const json::value* list = answer.get_object().if_contains(key))
      into[key] = list->as_array();
  }
  return true;
}

json::object describe(const mapped_queue& queue) {
  const queue_status status = status_of(queue);
  json::array processes;
  for (const writer_info& writer : status.writers) {
    processes.push_back({{"pid", writer.pid}, {"name", text(writer.name)}});
  }
  json::object facts{{"queue", text(queue.name().name)},
                     {"path", text(queue.name().path)},
                     {"collector", status.reader},
                     {"collector_pid", status.reader ? json::value(status.reader_pid) : nullptr},
                     {"writers", status.writers.size()},
                     {"writer_processes", processes},
                     {"used_bytes", status.used_bytes},
                     {"limit_bytes", status.limit_bytes},
                     {"delivered", status.delivered},
                     {"lost", 0},
                     {"refused", status.refused},
                     {"damaged", status.damaged},
                     {"largest_record_bytes", status.largest_record_bytes},
                     {"files", json::array()},
                     {"subscribers", json::array()}};

  json::array problems;
  if (!status.reader) {
    problems.emplace_back(
        text("there is no collector; start `logchute collect" + queue.name().option() + '`'));
  } else if (!ask_collector(queue.name(), facts)) {
    problems.emplace_back(
        "the queue's reader does not answer; it may be stopped, or not a collector");
  }
  std::uint64_t lost = status.refused + status.damaged;
  for (const json::value& file : facts["files"].as_array()) {
    lost += file.at("missed").to_number<std::uint64_t>();
    if (const json::value* problem = file.as_object().if_contains("problem"))
      problems.push_back(*problem);
  }
  if (status.used_bytes > status.limit_bytes / 10 * 8) {
    problems.emplace_back("the queue is near its limit, past which records are refused");
  }
  facts["lost"] = lost;
  facts["problems"] = problems;
  return facts;
}

void print(const json::object& facts) {
  const auto row = [](std::string_view label, const std::string& value) {
    fmt::print("{:<12} {}\n", label, value);
  };
  const auto number = [&](const char* key) { return facts.at(key).to_number<std::uint64_t>(); };
  row("queue", shown(facts.at("queue")) + " (" + shown(facts.at("path")) + ')');
  row("collector",
      facts.at("collector").as_bool() ? "process " + shown(facts.at("collector_pid")) : "none");
  row("used", format_size(number("used_bytes")) + " of " + format_size(number("limit_bytes")));
  row("delivered", count_of(number("delivered"), "record"));
  row("lost", fmt::format("{} ({} refused, {} damaged)", number("lost"), number("refused"),
                          number("damaged")));
  row("largest", format_size(number("largest_record_bytes")));
  row("writers", shown(facts.at("writers")));
  for (const json::value& writer : facts.at("writer_processes").as_array()) {
    row("", shown(writer.at("name")) + ", process " + shown(writer.at("pid")));
  }
  for (const json::value& file : facts.at("files").as_array())
    row("file", shown(file.at("path")) +
                    (file.at("missed") == 0 ? "" : " (missed " + shown(file.at("missed")) + ')'));
  row("subscribers", std::to_string(facts.at("subscribers").as_array().size()));
  for (const json::value& problem : facts.at("problems").as_array()) row("problem", shown(problem));
}

struct stat_command {
  queue_choice choice;
  bool as_json = false;
  bool check = false;

  [[nodiscard]] int run() const {
    const auto queue = choice.observe();
    const json::object facts = describe(*queue);
    if (as_json) {
      fmt::print("{}\n", json::serialize(facts));
    } else {
      print(facts);
    }
    queue_choice::mention_if_unused(*queue);
    return check && !facts.at("problems").as_array().empty() ? exit_failure : 0;
  }
};

}  // namespace

void add_stat(const make_command& make) {
  const auto self = std::make_shared<stat_command>();
  command declared = make("stat", "Show the queue's load, writers, subscribers and counters",
                          "logchute stat --queue shop --json");
  self->choice.add_to(declared);
  declared.flag("--json", self->as_json, "Print one JSON object");
  declared.flag("--check", self->check, "Exit with 1 if there is a problem");
  declared.on_run([self] { return self->run(); });
}

}  // namespace logchute
