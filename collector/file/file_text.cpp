// Renders records for a file, with escapes for a terminal and placeholders for large records.
#include "collector/file/file_text.h"

#include <fmt/format.h>

#include "collector/render/terminal_escape.h"
#include "shared/record/fields.h"
#include "shared/util/utf8.h"

namespace logchute {

file_text::file_text(const file_options& options)
    : options_(options), renderer_(options.style, options.dropped_fields) {
  if (options.style == format::text && !options.pattern.empty()) pattern_.emplace(options.pattern);
}

void file_text::render(std::string_view plain_entries, output& out) {
  if (!options_.terminal) return render_raw(plain_entries, out);
  // Escape one whole record at a time, since a smaller piece may end inside a UTF-8 character.
  for (const entry item : entries(plain_entries)) {
    const std::string text = printed_by([&](output& raw) { render_raw(item.bytes(), raw); });
    (options_.style == format::json ? escape_json_for_terminal : escape_for_terminal)(text, out);
  }
}

std::uint64_t file_text::size_of(const entry& item) {
  const std::uint64_t before = discarded_.size();
  render(item.bytes(), discarded_);
  discarded_.flush();
  return discarded_.size() - before;
}

void file_text::render_raw(std::string_view plain_entries, output& out) {
  const bool uses_placeholders = options_.holds == file_options::part::small;
  if (!uses_placeholders && !pattern_) return renderer_.render_all(plain_entries, out);

  for (const entry item : entries(plain_entries)) {
    const record decoded = decode(item);
    if (uses_placeholders && is_larger_without_fields(item, options_.large_size) &&
        decoded.lost == 0) {
      render_placeholder(decoded, out);
    } else {
      pattern_ ? pattern_->render(decoded, out) : renderer_.render(decoded, out);
    }
  }
}

void file_text::render_placeholder(record large, output& out) {
  const std::string_view whole = large.message;
  const std::size_t shown =
      cut_near(whole, std::min(whole.substr(0, 120).find_first_of("\r\n"), std::size_t{120}));
  const std::string placeholder =
      fmt::format("{}... [{} bytes, record {}, in {}]", whole.substr(0, shown), whole.size(),
                  large.seq, options_.large_file);

  // If the application's formatted line contains the message, replace only that part of the line.
  const std::string_view line = details_of(large).line;
  if (options_.style == format::text && !pattern_ && large.has_line &&
      whole.data() < line.data() + line.size()) {
    const auto message_at = static_cast<std::size_t>(whole.data() - line.data());
    out.append(line.substr(0, message_at));
    out.append(placeholder);
    out.append(line.substr(std::min(message_at + whole.size(), line.size())));
  } else if (pattern_) {
    large.message = placeholder;
    pattern_->render(large, out);
  } else {
    renderer_.render_with_message(large, placeholder, out);
  }
}

}  // namespace logchute
