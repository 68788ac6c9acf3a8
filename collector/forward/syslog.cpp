// RFC 5424 messages over TCP (RFC 6587) or TLS (RFC 5425).
//
// Syslog has no acknowledgements. So each batch has its own connection, on which records are
// written as they come. The batch counts as delivered when the receiver closes without an error.
#include <absl/strings/ascii.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "collector/forward/backend.h"
#include "collector/platform/files.h"
#include "collector/render/json.h"
#include "collector/render/time_text.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

// Syslog's severity for each of spdlog's levels: debug, debug, informational, warning, error,
// critical and notice.
constexpr std::array<unsigned, 7> syslog_severities = {7, 7, 6, 4, 3, 2, 5};

// A long message is split into parts, each with a mark such as "(2/5) ". With the longest mark, the
// longest header still fits in the 480 bytes that every receiver must accept.
constexpr std::size_t longest_part_mark = sizeof "(9999999/9999999) ";

void append_header_field(std::string& header, std::string_view text, std::size_t longest) {
  header += text.empty() ? " -" : " ";
  for (const char byte : text.substr(0, longest)) header += absl::ascii_isgraph(byte) ? byte : '_';
}

// rsyslog expands a control byte to #NNN, and truncates a message that comes within this many bytes
// of its limit.
constexpr std::size_t escape_size = 4;

// Returns how many bytes of `text` fit in `room` once escaped, without splitting a UTF-8 character.
std::size_t fitting(std::string_view text, std::size_t room) {
  std::size_t end = 0;
  for (std::size_t used = escape_size; end < text.size(); ++end) {
    used += absl::ascii_iscntrl(text[end]) ? escape_size : 1;
    if (used > room) break;
  }
  return cut_near(text, end);
}

// With newline framing, a newline in the text would start a new message, and for some receivers so
// would CR or NUL. So every control byte except the tab is written as #NNN, as rsyslog does.
void append_escaped(std::string& out, std::string_view text) {
  for (const char byte : text) {
    if (absl::ascii_iscntrl(byte) && byte != '\t') {
      fmt::format_to(std::back_inserter(out), "#{:03o}", static_cast<unsigned>(byte));
    } else {
      out += byte;
    }
  }
}

// A parameter's name has 1 to 32 visible ASCII characters, other than '=', ']' and '"'.
void respell_as_parameter(std::string& name) {
  const auto is_illegal = [](unsigned char byte) {
    return !absl::ascii_isgraph(byte) || byte == '=' || byte == ']' || byte == '"';
  };
  std::ranges::replace_if(name, is_illegal, '_');
  if (name.empty()) name = "_";
}
constexpr name_rules parameter_names{respell_as_parameter, 32};

// Writes ` NAME="VALUE"`. The value must be UTF-8.
void append_parameter(std::string& out, const field& item) {
  std::string repaired;
  out.append(" ").append(item.name).append("=\"");
  for (const char byte : valid_utf8(item.value, repaired)) {
    if (byte == '"' || byte == '\\' || byte == ']') out += '\\';
    append_escaped(out, {&byte, 1});
  }
  out += '"';
}

// Appends an element of structured data in at most `room` bytes, and counts the fields that do not
// fit. A private element's name needs an enterprise number; 32473 belongs to no company.
void append_fields_element(std::string& out, std::span<const field> fields, std::size_t room) {
  constexpr std::string_view start = "[fields@32473";
  constexpr std::size_t longest_end = sizeof R"( logchute_fields_left_out="99999"])";
  if (fields.empty() || room < start.size() + longest_end) return;
  const std::size_t limit = out.size() + room - longest_end;
  out += start;
  std::size_t left_out = 0;
  for (const field& each : fields) {
    const std::size_t before = out.size();
    append_parameter(out, each);
    if (out.size() <= limit) continue;
    out.resize(before);
    ++left_out;
  }
  if (left_out != 0) {
    append_parameter(out,
                     {"logchute_fields_left_out", field_type::integer, std::to_string(left_out)});
  }
  out += ']';
}

std::vector<std::string_view> split_message(std::string_view text, std::size_t room) {
  std::vector<std::string_view> parts;
  for (; !text.empty(); text.remove_prefix(parts.back().size())) {
    parts.push_back(text.substr(0, fitting(text, room)));
  }
  return parts;
}

class syslog_backend final : public backend {
 public:
  using backend::backend;

  [[nodiscard]] batch_limits limits() const override {
    return {4 * MiB, 25'000, std::chrono::seconds(5)};
  }

  void send_early(std::span<const outgoing> records) override {
    // A failure closes the connection, and the whole batch must then be written again.
    const std::size_t start = std::exchange(written_, 0);
    frames_.clear();
    for (const outgoing& each : records.subspan(start)) add(each.item);
    flush();
    written_ = records.size();
  }

  answer send(std::span<const outgoing> records) override {
    send_early(records);
    written_ = 0;
    link_.finish();
    return {};
  }

 private:
  void add(const record& item) {
    make_header(item);
    const auto room = static_cast<std::size_t>(options_.max_size) - header_.size();
    const std::size_t size = item.message.size();
    if (size < room / escape_size || fitting(item.message, room) == size) {
      return add_frame({}, item.message);
    }
    const auto parts = split_message(item.message, room - longest_part_mark);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      add_frame(fmt::format("({}/{}) ", i + 1, parts.size()), parts[i]);
    }
  }

  void make_header(const record& item) {
    constexpr std::uint64_t last_sequence_id = 2'147'483'647;
    header_.clear();
    fmt::format_to(
        std::back_inserter(header_), FMT_COMPILE("<{}>1 "),
        options_.facility * 8 + syslog_severities[static_cast<std::size_t>(item.header.level)]);
    if (item.header.time_ns > 0) {
      std::array<char, 35> time;
      time_.put_rfc3339(time.data(), item.header.time_ns, item.header.utc_offset);
      header_.append(time.data(), 26).append(&time[29], 6);  // no finer than microseconds
    } else {
      header_ += '-';
    }
    append_header_field(header_, host_, 255);
    append_header_field(header_, item.process.empty() ? item.logger : item.process, 48);
    append_header_field(header_,
                        item.header.pid == 0 ? "" : fmt::format_int(item.header.pid).c_str(), 10);
    append_header_field(header_, item.logger, 32);
    header_.append(R"( [meta sequenceId=")")
        .append(fmt::format_int((item.seq - 1) % last_sequence_id + 1).c_str())
        .append("\"]");
    // The fields may take half of the room, or more if the message does not need its half.
    const std::size_t room = static_cast<std::size_t>(options_.max_size) - header_.size() -
                             longest_part_mark - 3 * escape_size;
    append_fields_element(header_, fields_.of(item),
                          room - std::min(item.message.size(), room / 2));
    header_ += ' ';
  }

  void add_frame(std::string_view mark, std::string_view text) {
    if (options_.framing == syslog_framing::newline) {
      append_escaped(frames_.append(header_).append(mark), text);
      frames_ += '\n';
    } else {
      frames_ += fmt::format_int(header_.size() + mark.size() + text.size()).c_str();
      frames_.append(" ").append(header_).append(mark).append(text);
    }
    if (frames_.size() >= 256 * KiB) flush();
  }

  void flush() {
    if (!frames_.empty()) link_.write(frames_);
    frames_.clear();
  }

  const std::string host_ = platform::host_name();
  time_text time_;
  record_fields fields_{options_.dropped_fields, parameter_names};
  std::string header_;
  std::string frames_;
  std::size_t written_ = 0;  // how many of the current batch's records this connection has sent
};

}  // namespace

std::unique_ptr<backend> make_syslog_backend(const forward_options& options) {
  return std::make_unique<syslog_backend>(options);
}

}  // namespace logchute
