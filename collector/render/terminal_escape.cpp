#include "collector/render/terminal_escape.h"

#include <fmt/format.h>

#include <boost/nowide/utf/utf.hpp>

#include "shared/util/printable.h"

namespace logchute {
namespace {

namespace utf = boost::nowide::utf;

bool is_harmless(utf::code_point point) {
  return point == '\n' || point == '\t' || is_printable(point);
}

// Whether all eight bytes are from ' ' to '~'. Any other byte gets its top bit set by the
// subtraction or the addition.
bool is_printable_ascii(std::uint64_t bytes) {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  return (((bytes - ' ' * each) | (bytes + each)) & 0x80 * each) == 0;
}

// Appends the text, with escape(point, its bytes) in place of each character that is not harmless.
template <class Escape>
void append_escaped(std::string_view text, output& out, Escape escape) {
  const char* const end = text.data() + text.size();
  const char* copied = text.data();
  for (const char* at = copied; at != end;) {
    if (end - at >= 8 && is_printable_ascii(load<std::uint64_t>(at))) {
      at += 8;
      continue;
    }
    if (*at >= ' ' && *at <= '~') {
      ++at;
      continue;
    }
    const char* const start = at;
    const utf::code_point point = utf::utf_traits<char>::decode(at, end);
    if (is_harmless(point)) continue;
    if (!utf::is_valid_codepoint(point)) at = start + 1;
    out.append({copied, start});
    out.append(escape(point, std::string_view(start, at)));
    copied = at;
  }
  out.append({copied, end});
}

}  // namespace

void escape_for_terminal(std::string_view text, output& out) {
  append_escaped(text, out,
                 [](utf::code_point, std::string_view bytes) { return printable(bytes); });
}

void escape_json_for_terminal(std::string_view json, output& out) {
  append_escaped(json, out, [](utf::code_point point, std::string_view) {
    return fmt::format("\\u{:04x}", point);
  });
}

}  // namespace logchute
