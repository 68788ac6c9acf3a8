// With enable_backtrace(), spdlog also keeps the text of each call that it logs, and logs that text
// again at dump_backtrace(). A call that the collector formats has no text in the application. So
// its entry in the backtrace holds its format and arguments. At the dump, our sink decodes them and
// sends them to the collector again. The entry's text is:
//
//   the format | " [logchute: " | in hexadecimal: the types, the size of the names, the names, and
//   the arguments | "]"
//
// Another sink of the logger would print such an entry without decoding it. That happens only if
// the other sink rejected the call's level when the call was made, and accepts that level at the
// dump.
#pragma once

#include <string>

#include "logchute/detail/spdlog_internals.h"

namespace logchute::detail {

class backtrace_entry {
 public:
  static void push(spdlog::logger& to, spdlog::source_loc place, spdlog::level::level_enum severity,
                   const typed_format& format, const any_arguments& args) {
    spdlog::memory_buf_t bytes;
    bytes.resize(sizeof format.types + size_of(format.names) + args.size);
    args.put_at(put_argument(store(bytes.data(), format.types), format.names));

    spdlog::memory_buf_t text;
    text.resize(format.format.size() + start.size() + 2 * bytes.size() + 1);
    char* at = put(put(text.data(), format.format), start);
    for (const char each : bytes) {
      const auto byte = static_cast<unsigned char>(each);
      at = store(store(at, digits[byte >> 4]), digits[byte & 15]);
    }
    store(at, ']');
    const spdlog::details::log_msg message(place, logger_members::name_of(to), severity,
                                           {text.data(), text.size()});
    message.color_range_start = mark;
    logger_members::backtrace_of(to).push_back(message);
  }

  // Whether push() made this message. push() marks its messages in color_range_start, not in the
  // text, so logged text cannot imitate the mark.
  static bool is_one(const spdlog::details::log_msg& message) {
    return message.color_range_start == mark;
  }

  explicit backtrace_entry(const spdlog::details::log_msg& message) {
    const std::string_view text(message.payload.data(), message.payload.size());
    format.format = text.substr(0, text.rfind(start));
    for (std::size_t at = format.format.size() + start.size(); at + 2 < text.size(); at += 2) {
      bytes_ += static_cast<char>(digits.find(text[at]) << 4 | digits.find(text[at + 1]));
    }
    format.types = load<argument_types>(bytes_.data());
    const std::string_view rest = std::string_view(bytes_).substr(sizeof format.types);
    format.names = rest.substr(sizeof(std::uint32_t), load<std::uint32_t>(rest.data()));
    arguments_ = rest.substr(size_of(format.names));
  }
  backtrace_entry(const backtrace_entry&) = delete;
  backtrace_entry& operator=(const backtrace_entry&) = delete;

  // The next two functions match argument_pack, which holds the arguments of a normal log call. So
  // the same code can write either object to the queue.
  [[nodiscard]] std::size_t size() const { return arguments_.size(); }
  char* put_at(char* to) const { return put(to, arguments_); }

  typed_format format;

 private:
  static constexpr std::size_t mark = SIZE_MAX;
  static constexpr std::string_view start = " [logchute: ";
  static constexpr std::string_view digits = "0123456789abcdef";

  std::string bytes_;
  std::string_view arguments_;
};

}  // namespace logchute::detail
