// Reads records from the source that the user has named: a collector, a journal, or the queue alone
// if no collector runs. A command needs only this:
//
//   record_source source;
//   source.add_to(options);
//   ...
//   source.check();
//   subscription request{.wanted = wanted, .last = subscription::all, .follow = false};
//   source.read(request, {[](std::uint64_t /*queue*/, std::string_view plain) {
//     for (const entry each : entries(plain)) use(decode(each));
//   }});
#pragma once

#include "collector/base/queue_choice.h"
#include "collector/base/report.h"
#include "collector/client/connection.h"
#include "collector/protocol/subscription.h"

namespace logchute {

class record_counter;

// A handler throws this to end the reading early. The caller of read() must catch it.
class stop_reading : public error {
 public:
  stop_reading() : error("the reading was stopped") {}
};

// Any of these callbacks may throw, to end the reading.
struct record_handler {
  // Gets the matching records, and the notices that say how many records were lost.
  std::function<void(std::uint64_t queue_identity, std::string_view plain_entries)> on_records;
  // Called after each burst of records, and now and then while none come. `request.after` is then
  // up to date, so this is the time to flush output and to save that position.
  std::function<void()> on_pause = [] {};
  // Gets messages for the user, such as "connected".
  std::function<void(const std::string&)> on_note = report;
  // Called between two groups of records that are not neighbours. See context_window.
  std::function<void()> on_separator = [] {};
  // Called when the source has answered, which means that its stored records come next.
  std::function<void()> on_answer = [] {};
};

struct record_source {
  void add_to(option_set& target);
  // Throws usage_error if two sources are named, and warns of options that the source does not use.
  void check() const;

  // Reads to the end of the subscription, and advances `request.after` on the way. With
  // `request.follow`, it reconnects whenever the connection is lost.
  void read(subscription& request, const record_handler& to) const;
  // Counts the records of a request without `follow`. It calls to.on_pause() now and then, and
  // never to.on_records().
  void count(const subscription& request, record_counter& into, const record_handler& to) const;
  // Passes the message of one record, or a part of it, to take() in pieces.
  void read_message(std::uint64_t seq, const std::optional<byte_range>& part,
                    const std::function<void(std::string_view)>& take) const;
  // Returns one whole record with its header, in the form that on_records() gets.
  [[nodiscard]] std::string read_entry(std::uint64_t seq) const;

  // The journal's folder, the collector's address or the queue's name.
  [[nodiscard]] std::string name() const;

  queue_choice queue;
  remote_options remote;
  std::string journal;
};

}  // namespace logchute
