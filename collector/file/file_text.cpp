#include "collector/file/file_text.h"

#include <fmt/format.h>

#include "collector/render/inert.h"

namespace logchute {

void file_text::render(std::string_view plain_entries, output& out) {
  if (!options_.terminal) return render_part(plain_entries, out);
  output inert([&](std::string_view text) { append_inert(text, out); });
  render_part(plain_entries, inert);
  inert.flush();
}

void file_text::render_part(std::string_view plain_entries, output& out) {
  if (options_.holds == file_options::part::all) return renderer_.render_all(plain_entries, out);

  for (const entry item : entries(plain_entries)) {
    const record decoded = decode(item);
    const bool large = item.body.size() > options_.large_size && decoded.lost == 0;
    if (options_.holds == file_options::part::small && large) {
      render_stand_in(decoded, out);
    } else if (options_.holds == file_options::part::small || large || decoded.lost != 0) {
      renderer_.render(decoded, out);  // a loss may have been of either size
    }
  }
}

void file_text::render_stand_in(record large, output& out) {
  const std::string_view whole = large.message;
  std::size_t shown = std::min(whole.substr(0, 120).find_first_of("\r\n"), std::size_t{120});
  while (shown > 0 && shown < whole.size() && (whole[shown] & 0xc0) == 0x80) --shown;
  const std::string stand_in =
      fmt::format("{}... [{} bytes, record {}, in {}]", whole.substr(0, shown), whole.size(),
                  large.seq, options_.large_file);

  // The application's own pattern is kept where the message is a part of its line.
  const std::string_view line = details_of(large).line;
  if (options_.style == format::text && large.has_line &&
      whole.data() < line.data() + line.size()) {
    const auto message_at = static_cast<std::size_t>(whole.data() - line.data());
    out.append(line.substr(0, message_at));
    out.append(stand_in);
    out.append(line.substr(std::min(message_at + whole.size(), line.size())));
  } else {
    large.message = stand_in;
    large.has_line = false;
    renderer_.render(large, out);
  }
}

}  // namespace logchute
