// The collector turns each stored log call (a format and its arguments) into a log entry with a
// finished message. This class prepares that entry once for all calls that have the same log
// statement, process, thread, logger and second. Only the time, the message and the key-value
// fields remain to be filled in.
#pragma once

#include <string>

#include "sink/line_template.h"

namespace logchute::detail {

class entry_template {
 public:
  // Prepares the entry for calls like `call`. `printed_fields` lists the fields whose values are
  // parts of the message (extra_tag::printed_fields). For each record, append() adds where those
  // values are in the message.
  void prepare(const defined_call& call, std::string_view printed_fields = {});

  // The fields that differ from record to record.
  struct own_fields {
    std::string_view list;
    bool replace_printed;  // if true, `list` replaces prepare()'s `printed_fields`
  };

  // Appends the log entry for `call`. The callback put_message_and_places(to, printed_fields)
  // writes the message, of at most `message_room` bytes, and returns its end. Unless
  // `printed_fields` is null, the callback also notes in that list where each field's value is in
  // the message.
  template <class PutMessage>
  LOGCHUTE_ALWAYS_INLINE void append(const entry& call, std::size_t message_room,
                                     const PutMessage& put_message_and_places,
                                     const own_fields& fields, byte_buffer& out) const {
    const auto nanoseconds = load<call_head>(call.body.data()).nanoseconds;
    char* const start = out.room(fixed_room_ + fields.list.size() + message_copies_ * message_room);
    for (std::size_t ahead = 1024; ahead < 1024 + 192; ahead += 64)
      platform::prefetch_for_writing(start + ahead);
    char* const body = start + sizeof(entry_header);
    char* text = put(body, prefix_);
    store(body, second_start_ns_ + nanoseconds);
    char* printed_fields = body + constant_size_ + sizeof(extra_header);
    if (fields.replace_printed) [[unlikely]] {
      text = body + constant_size_;
      printed_fields = nullptr;
    }
    if (fields.replace_printed || !fields.list.empty()) text = put_fields(body, text, fields.list);
    const auto put_message = [&](char* to) { return put_message_and_places(to, printed_fields); };

    char* end = nullptr;
    line_extra line{};
    if (!has_line_) {
      end = put_message(text);
    } else if (line_.is_simple()) {
      end = line_.put_around(text, nanoseconds, put_message, line);
    } else {
      const std::string message(text, put_message(text));
      end = put(line_.put_any(text, nanoseconds, message, line), message);
      line.message_at = line.line_size;
      line.message_size = static_cast<std::uint32_t>(message.size());
    }
    if (has_line_) {
      // Store field by field, because copying a struct that was just built would stall the
      // processor.
      store(store(store(store(store(body + constant_size_ - sizeof line, line.line_size),
                              line.message_at),
                        line.message_size),
                  line.color_at),
            line.color_size);
    }
    store(end, std::uint64_t{0});  // the padding
    const auto size = static_cast<std::uint32_t>(end - start - sizeof(entry_header));
    const auto flags = static_cast<std::uint8_t>(call.header.flags & entry_flag::low_priority);
    put_header(start, {call.header.order, size, entry_kind::log, flags, 0});
    out.end_at(start + entry_size(size));
  }

 private:
  // Appends a list of fields as the entry's last optional part, and returns its end.
  char* put_fields(char* body, char* to, std::string_view list) const;

  std::string prefix_;         // the start of the entry's body, up to the own_fields and the text
  std::size_t extras_at_ = 0;  // where the optional parts start in prefix_
  std::size_t constant_size_ = 0;  // the size of prefix_ without extra_tag::printed_fields
  std::uint64_t second_start_ns_ = 0;
  std::size_t fixed_room_ = 0;      // bytes to reserve, apart from own_fields and the message
  std::size_t message_copies_ = 0;  // how many times an entry holds the message
  bool has_line_ = false;
  line_template line_;
};

}  // namespace logchute::detail
