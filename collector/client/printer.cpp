#include "collector/client/printer.h"

#include <fmt/format.h>

#include <array>

#include "collector/platform/terminal.h"
#include "collector/render/field_text.h"
#include "collector/render/json.h"
#include "collector/render/terminal_escape.h"
#include "shared/platform/platform.h"
#include "shared/util/printable.h"

namespace logchute {
namespace {

// spdlog's own colours, by level.
constexpr std::array<std::string_view, 7> level_colors{
    "\x1b[37m", "\x1b[36m", "\x1b[32m", "\x1b[33;1m", "\x1b[31;1m", "\x1b[1;41m", "\x1b[m"};
constexpr std::string_view match_color = "\x1b[7m";
constexpr std::string_view label_color = "\x1b[2m";

bool lies_within(std::string_view part, std::string_view whole) {
  return !part.empty() && part.data() >= whole.data() && part.end() <= whole.end();
}

std::string_view without_line_end(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
  return line;
}

}  // namespace

printer::printer(const print_options& options, output::write_callback write)
    : options_(options),
      terminal_(platform::output_is_terminal()),
      color_(platform::environment("NO_COLOR").empty() && platform::environment("TERM") != "dumb"),
      renderer_(options.style),
      out_(std::move(write)) {
  if (!options.text_pattern.empty()) line_pattern_.emplace(options.text_pattern);
}

void printer::print(std::uint64_t queue_identity, std::string_view plain_entries,
                    std::string_view origin) {
  const bool adds_text =
      options_.style != format::json && (options_.shows_fields || options_.shows_process);
  if (!terminal_ && !adds_text && !line_pattern_ && origin.empty()) {
    return renderer_.render_all(plain_entries, out_);
  }
  if (queue_identity != 0 && std::exchange(queue_identity_, queue_identity) != queue_identity) {
    newest_seq_ = 0;
  }
  for (const entry each : entries(plain_entries)) {
    const record item = decode(each);
    if (options_.style == format::json) {
      print_json(item, origin);
      continue;
    }
    print_labels(item, origin);
    terminal_ ? print_text(item) : print_raw(item);
  }
}

void printer::print_separator() {
  if (options_.style != format::json) out_.append("--\n");
}

// The result is valid until scratch_ changes.
std::string_view printer::render_line(const record& item) {
  scratch_.clear();
  line_pattern_ ? line_pattern_->render(item, to_scratch_) : renderer_.render(item, to_scratch_);
  to_scratch_.flush();
  return scratch_;
}

void printer::print_labels(const record& item, std::string_view origin) {
  const auto print_label = [&](const std::string& text) {
    terminal_ ? print_colored(text, label_color) : out_.append(text);
  };
  if (terminal_ && options_.shows_lateness && item.lost == 0) {
    if (item.seq < newest_seq_) print_label("(late) ");
    newest_seq_ = std::max(newest_seq_, item.seq);
  }
  if (!origin.empty()) print_label(fmt::format("[{}] ", printable(origin)));
  if (options_.shows_process && item.lost == 0) {
    print_label(fmt::format("[{}:{}] ", printable(item.process), item.header.pid));
  }
}

void printer::print_raw(const record& item) {
  std::string fields;
  if (options_.shows_fields) append_unshown_fields(item, fields);
  const std::string_view whole = render_line(item);
  const std::string_view line = without_line_end(whole);
  out_.append(line);
  out_.append(fields);
  out_.append(whole.substr(line.size()));
}

void printer::print_json(const record& item, std::string_view origin) {
  scratch_.clear();
  to_scratch_.append("{");
  if (!origin.empty()) {
    append_json_member({"origin", field_type::string, origin}, to_scratch_);
    to_scratch_.append(",");
  }
  renderer_.render_json_members(item, to_scratch_);
  to_scratch_.append("}\n");
  to_scratch_.flush();
  terminal_ ? escape_json_for_terminal(scratch_, out_) : out_.append(scratch_);
}

void printer::print_text(const record& item) {
  const level severity = item.header.level;
  if (line_pattern_) {
    const std::string_view line = without_line_end(render_line(item));
    const std::size_t message_at = std::min(line.rfind(item.message), line.size());
    print_line(line, {}, line.substr(message_at, item.message.size()), severity);
  } else if (options_.style == format::text && item.has_line) {
    const record_details details = details_of(item);
    print_line(without_line_end(details.line), details.color, item.message, severity);
  } else {
    if (options_.style == format::text) {
      scratch_.resize(renderer::prefix_limit(item));
      char* level_at = nullptr;
      const char* const end = renderer_.put_prefix(scratch_.data(), item, &level_at);
      print_line({scratch_.data(), end}, {level_at, name_of(severity).size()}, {}, severity);
    }
    print_highlighted(item.message);
  }
  if (options_.shows_fields) {
    scratch_.clear();
    append_unshown_fields(item, scratch_);
    print_highlighted(scratch_);
  }
  out_.append("\n");
}

// `colored` and `message` are parts of `line`. `colored` gets the level's colour. Matches are
// highlighted in `message`, unless the two parts overlap.
void printer::print_line(std::string_view line, std::string_view colored, std::string_view message,
                         level severity) {
  const auto print_plain = [&](std::string_view text) {
    if (!lies_within(message, text)) return escape_for_terminal(text, out_);
    escape_for_terminal({text.begin(), message.begin()}, out_);
    print_highlighted(message);
    escape_for_terminal({message.end(), text.end()}, out_);
  };
  if (colored.empty() || colored.begin() >= line.end()) return print_plain(line);
  colored = {colored.begin(), std::min(colored.end(), line.end())};
  print_plain({line.begin(), colored.begin()});
  print_colored(colored, level_colors[static_cast<std::size_t>(severity)]);
  print_plain({colored.end(), line.end()});
}

void printer::print_highlighted(std::string_view text) {
  std::size_t printed = 0;
  for (std::size_t from = 0; color_ && options_.highlight != nullptr && from < text.size();) {
    const std::string_view match = options_.highlight->find(text, from);
    if (match.data() == nullptr) break;
    const auto at = static_cast<std::size_t>(match.data() - text.data());
    from = at + std::max<std::size_t>(match.size(), 1);
    if (match.empty()) continue;
    escape_for_terminal(text.substr(printed, at - printed), out_);
    print_colored(match, match_color);
    printed = from;
  }
  escape_for_terminal(text.substr(printed), out_);
}

void printer::print_colored(std::string_view text, std::string_view color) {
  if (color_) out_.append(color);
  escape_for_terminal(text, out_);
  if (color_) out_.append("\x1b[m");
}

}  // namespace logchute
