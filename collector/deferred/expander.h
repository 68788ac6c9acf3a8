// Formats the log calls that writers stored unformatted, giving entries that the outputs can read.
//
// The result must depend only on the entry and its definitions (the shared data that it refers to),
// never on earlier entries. Recovery after a crash formats entries again and compares the results.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/deferred/format_plan.h"
#include "shared/queue/batch.h"
#include "sink/entry_template.h"

namespace logchute {

// Only one thread at a time may use an expander.
class expander {
 public:
  // When its caches would grow past this size, the expander clears them all.
  static constexpr std::size_t memory_limit = 4 * MiB;

  // Formats one entry, as an expand_function. It accepts any bytes: an invalid entry becomes a
  // notice of one lost record.
  void operator()(const entry& unformatted, const call_surroundings& block, byte_buffer& out);

  // The result of parts_of(). It is valid until the expander is used again.
  struct call_parts {
    call_body body;
    const format_plan* plan;  // null if the one argument is the message
    bool has_mdc;
  };
  // Reads a call without formatting it. Returns nothing if the call is invalid.
  std::optional<call_parts> parts_of(const entry& call, const call_surroundings& block);

  [[nodiscard]] std::size_t memory() const { return memory_; }
  [[nodiscard]] std::uint64_t formats_parsed() const { return formats_parsed_; }

 private:
  // What all calls from one context (process, thread and logger) and one site (log statement)
  // share. Each queue block repeats their definitions, so one known_call serves many blocks.
  struct known_call {
    std::string context;
    std::string site;
    detail::argument_types types = 0;
    const format_plan* plan = nullptr;  // null if the one argument is the message
    bool needs_list = false;            // whether a field_list must hold fields or MDC values
    std::string_view mdc;               // points into `context`
    detail::entry_template layout;

    void append(const entry& call, const argument_values& args, std::size_t room,
                const detail::entry_template::own_fields& fields, byte_buffer& out) const;
  };
  // A cache entry: which known_call describes the definitions at one offset of one block.
  struct known_place {
    std::uint64_t queue_identity = 0;
    std::uint64_t block_use = 0;
    std::uint64_t definitions_at = 0;
    const known_call* call = nullptr;
  };

  void expand_deferred(const entry& deferred, byte_buffer& out);
  // Formats a call that needs a field_list, because its message does not show all its fields.
  void append_with_list(const known_call& known, const entry& call, const argument_values& args,
                        std::size_t room, std::string_view after_arguments, byte_buffer& out);
  // Both return the known_call that describes `call`, or null if its definitions are invalid.
  // call_at() first tries the cache of addresses (places_). find_call() searches by content.
  const known_call* call_at(const entry& call, const call_surroundings& block);
  const known_call* find_call(const entry& call, const call_surroundings& block);
  void forget_all();
  const format_plan& plan_for(const detail::typed_format& format);

  std::vector<known_place> places_;                                        // allocated on first use
  std::unordered_map<std::uint64_t, std::unique_ptr<known_call>> calls_;   // by hash
  std::unordered_map<std::uint64_t, std::unique_ptr<format_plan>> plans_;  // by hash
  const format_plan* latest_ = nullptr;
  field_list fields_;
  byte_buffer scratch_;
  std::string extras_;
  std::size_t memory_ = 0;
  std::uint64_t formats_parsed_ = 0;
};

// Like visit_waiting(), but formats the unformatted entries.
std::uint64_t visit_waiting_records(const mapped_queue& queue,
                                    const std::function<void(std::string_view)>& visit);

}  // namespace logchute
