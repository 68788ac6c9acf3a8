#include "sink/log_pieces.h"

#include <algorithm>

#include "shared/record/cut_marker.h"
#include "shared/record/fields.h"
#include "shared/util/bytes.h"
#include "shared/util/utf8.h"

namespace logchute::detail {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// The limit on the source file's name, and on the function's name. An entry's extras (its optional
// parts) must together fit in 64 KiB.
constexpr std::size_t longest_source = 7 * KiB;
static_assert(2 * longest_source + longest_template + field_list::largest + KiB <= UINT16_MAX);

// Returns the offset of the message in a formatted line, or `nowhere`. Nearly every pattern ends
// with the message and a line end, so the end of the line is tried first. A full search could take
// quadratic time, so only one other place is tried. Missing the message only costs space: it is
// then stored both within the line and on its own.
std::size_t find_message(std::string_view line, std::string_view message) {
  if (message.size() > line.size()) return nowhere;
  const std::size_t last = line.size() - message.size();
  for (const std::size_t line_end : {1, 2, 0}) {
    if (line_end <= last && line.substr(last - line_end).starts_with(message))
      return last - line_end;
  }
  const std::size_t first = line.find(message.substr(0, 16));
  return first <= last && line.substr(first).starts_with(message) ? first : nowhere;
}

std::uint16_t u16(std::size_t size) { return static_cast<std::uint16_t>(size); }
std::uint32_t u32(std::size_t size) { return static_cast<std::uint32_t>(size); }

}  // namespace

log_pieces::log_pieces(const log_header& header, std::uint32_t writer, std::string_view process,
                       std::string_view logger, const log_source& source,
                       const call_structure& structure, std::string_view message,
                       const formatted_line* line, std::size_t max_size)
    : header_(header), writer_(writer) {
  add(bytes_of(header_));
  add(process);
  add(logger.substr(0, header_.logger_size));

  const std::size_t extras_at = size_;
  add(bytes_of(writer_));
  if (source.line != 0) add_source(source, std::min(longest_source, max_size / 8));
  add_extra(format_, structure.format.substr(
                         0, cut_near(structure.format, std::min(longest_template, max_size / 16))));
  add_extra(fields_, structure.fields);
  if (line != nullptr) add(bytes_of(line_));
  header_.extras_size = u16(size_ - extras_at);

  if (line != nullptr) {
    add_line(message, *line, max_size - size_);
  } else {
    add_cut(message, max_size - size_);
  }
}

void log_pieces::add(std::string_view piece) {
  pieces_[count_++] = piece;
  size_ += piece.size();
}

void log_pieces::add_extra(extra_header& header, std::string_view bytes) {
  if (bytes.empty()) return;
  header.size = u16(bytes.size());
  add(bytes_of(header));
  add(bytes);
}

void log_pieces::add_source(const log_source& source, std::size_t longest) {
  const std::size_t cut = source.file.size() - std::min(source.file.size(), longest);
  const std::string_view file = source.file.substr(cut);
  const std::string_view function = source.function.substr(0, longest);
  source_ = {{extra_tag::source, u16(sizeof(source_extra) + file.size() + function.size())},
             {source.line, u16(file.size()), u16(std::max(source.short_file_at(), cut) - cut)}};
  add(bytes_of(source_));
  add(file);
  add(function);
}

void log_pieces::add_line(std::string_view message, const formatted_line& formatted,
                          std::size_t room) {
  const std::size_t text_at = size_;
  const std::string_view line = formatted.text;
  std::size_t at = find_message(line, message);
  if (at == nowhere ? line.size() + longest_cut_marker > room
                    : line.size() > room && line.size() - message.size() > room / 2) {
    // The line is too long, and cutting only the message would not help: the message was not found,
    // or the rest of the line is too large. So treat the whole line as the message.
    at = 0;
    message = line.substr(0, line.size() - (line.ends_with("\r\n") ? 2
                                            : line.ends_with('\n') ? 1
                                                                   : 0));
  }
  const bool within_line = at != nowhere;
  const std::string_view before = line.substr(0, at);
  const std::string_view after = within_line ? line.substr(at + message.size()) : "";

  add(before);
  const std::size_t message_at = before.size();
  const std::size_t message_size = add_cut(message, room - before.size() - after.size());
  add(after);
  const std::size_t line_size = within_line ? size_ - text_at : before.size();

  const std::size_t color_end = std::min(formatted.color_end, line_size);
  const std::size_t color_at = std::min(formatted.color_start, color_end);
  line_ = {{extra_tag::line, sizeof line_.body},
           {u32(line_size), u32(message_at), u32(message_size), u32(color_at),
            u32(color_end - color_at)}};
}

// Adds `text`, cut with a marker if it is larger than `room`. Returns the number of bytes added.
std::size_t log_pieces::add_cut(std::string_view text, std::size_t room) {
  if (text.size() <= room) {
    add(text);
    return text.size();
  }
  const std::size_t kept = cut_near(text, room - longest_cut_marker);
  marker_ = cut_marker(text.size() - kept);
  add(text.substr(0, kept));
  add(marker_);
  return kept + marker_.size();
}

}  // namespace logchute::detail
