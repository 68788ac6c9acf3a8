#include "collector/status/status.h"

#include <algorithm>
#include <boost/json/array.hpp>

#include "collector/status/format_reasons.h"
#include "logchute/detail/arguments.h"
#include "shared/queue/observer.h"

namespace logchute {
namespace {

namespace json = boost::json;

json::object describe_writer(const writer_info& writer) {
  json::object described{{"pid", writer.pid},
                         {"name", as_utf8(writer.name)},
                         {"deferred_calls", writer.deferred_calls},
                         {"formatted_calls", writer.formatted_calls}};
  static_assert(format_reason_texts.size() == detail::format_reasons - 1);
  // A writer of a later release may give a reason that is not in the table.
  const std::size_t index = writer.format_reason - std::size_t{1};
  if (writer.formatted_calls != 0 && index < format_reason_texts.size()) {
    described["format_reason"] = std::string(format_reason_texts[index].name);
  }
  return described;
}

json::object describe_queue(const mapped_queue& queue) {
  const queue_status now = status_of(queue);
  json::array processes;
  for (const writer_info& writer : now.writers) processes.push_back(describe_writer(writer));
  return {{"queue", as_utf8(queue.name().name)},
          {"path", as_utf8(queue.name().path)},
          {"collector", now.reader},
          {"collector_pid", now.reader ? json::value(now.reader_pid) : nullptr},
          {"writers", now.writers.size()},
          {"writer_processes", std::move(processes)},
          {"used_bytes", now.used_bytes},
          {"limit_bytes", now.limit_bytes},
          {"delivered", now.delivered},
          {"refused", now.refused},
          {"damaged", now.damaged},
          {"largest_record_bytes", now.largest_record_bytes}};
}

json::array problems_in(json_view status, const queue_name& queue, bool answered) {
  json::array problems;
  const auto add = [&](std::string_view text) {
    const json::value problem(as_utf8(text));
    if (!text.empty() && std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  };
  if (!status["collector"].is_true()) {
    add("there is no collector; start `logchute collect" + queue.option() + '`');
  } else if (!answered) {
    add("the queue's reader does not answer; it may be stopped, or not a collector");
  }
  for (const json_view problem : status["problems"].items()) add(problem.text());
  for (const json_view file : status["files"].items()) add(file["problem"].text());
  add(status["journal"]["problem"].text());
  for (const json_view forwarder : status["forwarders"].items()) add(forwarder["problem"].text());
  if (status["used_bytes"].count() > status["limit_bytes"].count() / 10 * 8) {
    add("the queue is near its limit, past which records are refused");
  }
  return problems;
}

}  // namespace

json::object make_status(const mapped_queue& queue, const json::value& of_collector) {
  json::value document = describe_queue(queue);
  json::object& status = document.get_object();
  if (const json::object* more = of_collector.if_object()) {
    status.insert(more->begin(), more->end());  // keys that exist already keep their values
  }
  for (const char* list : {"files", "forwarders", "subscribers"}) {
    status.emplace(list, json::array());
  }

  std::uint64_t lost = 0;
  for (const loss& each : losses_in(json_view(document))) lost += each.records;
  status["lost"] = lost;
  status.insert_or_assign("problems",
                          problems_in(json_view(document), queue.name(), of_collector.is_object()));
  return std::move(status);
}

std::vector<loss> losses_in(json_view status) {
  std::vector<loss> all{{"refused", "", status["refused"].count()},
                        {"damaged", "", status["damaged"].count()}};
  for (const json_view file : status["files"].items()) {
    all.push_back({"missed", file["path"].text(), file["missed"].count()});
  }
  if (const json_view journal = status["journal"]; journal.known()) {
    all.push_back({"missed", journal["path"].text(), journal["missed"].count()});
  }
  for (const json_view forwarder : status["forwarders"].items()) {
    all.push_back({"unforwarded", forwarder["name"].text(), forwarder["lost"].count()});
  }
  return all;
}

}  // namespace logchute
