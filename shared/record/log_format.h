// The body of a log entry. It holds no pointers and depends on no other entry.
//
//   log_header | process name | logger name | extras | text
//
// An extra is an optional part, such as the source location. Each is an extra_header and its bytes.
// A reader skips a tag that it does not know. The text is the message, unless a `line` extra says
// otherwise.
#pragma once

#include <cstdint>

namespace logchute {

// spdlog's levels, by their numbers.
enum class level : std::uint8_t { trace, debug, info, warning, error, critical, off };

namespace log_flag {
constexpr std::uint8_t crlf = 1;  // the default pattern ends in "\r\n"
}

struct log_header {
  std::int64_t time_ns;  // since 1970
  std::uint64_t thread;
  std::uint32_t pid;
  std::int32_t utc_offset;  // the application's time zone, in seconds east of UTC
  logchute::level level;
  std::uint8_t flags;
  std::uint16_t process_size;
  std::uint16_t logger_size;
  std::uint16_t extras_size;
};
static_assert(sizeof(log_header) == 32);

enum class extra_tag : std::uint16_t {
  source = 1,          // source_extra, then the file's name, then the function's
  line = 2,            // line_extra: the record has its own formatted line
  writer = 3,          // writer_extra: the writing process's id in the queue
  crash = 4,           // crash_extra: a crash handler wrote the record
  death = 5,           // death_extra, then the process's last records, as entries (entry.h)
  fields = 6,          // a list of fields (fields.h); a record may have several lists
  format = 7,          // the format string of the log call
  printed_fields = 8,  // for each field: printed_field, then its name
};

struct extra_header {
  extra_tag tag;
  std::uint16_t size;
};

struct source_extra {
  std::int32_t line;
  std::uint16_t file_size;
  std::uint16_t short_file_at;  // where the file's name starts, after its folders
};

// The extra of a record that has its own formatted line. The entry's text starts with that line. If
// the line does not contain the message unchanged, the message follows the line.
struct line_extra {
  std::uint32_t line_size;
  std::uint32_t message_at;
  std::uint32_t message_size;
  std::uint32_t color_at;
  std::uint32_t color_size;
};
// The extra that holds the process's writer id (layout::owner_id). Unlike a pid, that id differs
// between containers. If present, this is the first extra.
struct writer_extra {
  explicit writer_extra(std::uint32_t of) : id(of) {}
  extra_header header{extra_tag::writer, sizeof id};
  std::uint32_t id;
};
static_assert(sizeof(writer_extra) == 8);

// The extra that marks a log entry as written by a crash handler.
struct crash_extra {
  explicit crash_extra(std::uint32_t of) : cause(of) {}
  extra_header header{extra_tag::crash, sizeof cause};
  // The signal or exception code. It is 0 if the crash handler has stored that code in the queue's
  // table of writing processes instead (layout::writer_slot).
  std::uint32_t cause;
};
static_assert(sizeof(crash_extra) == 8);

// How a process ended. One record may be a summary of several processes that had the same name.
struct death_extra {
  enum class kind : std::uint8_t { unknown, signal, exit_code };

  std::uint32_t writer;  // the process's writer id in the queue
  std::uint32_t code;    // the signal's number on the system that wrote this, or the exit code
  std::uint32_t count;   // more than 1 in a summary, whose other fields are for the last process
  kind known;            // what `code` means
  char signal_name[11];  // padded with zeros
};
static_assert(sizeof(death_extra) == 24);
static_assert(sizeof(extra_header) == 4 && sizeof(source_extra) == 8 && sizeof(line_extra) == 20);

}  // namespace logchute
