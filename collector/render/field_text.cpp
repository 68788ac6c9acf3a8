#include "collector/render/field_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace logchute {
namespace {

constexpr std::string_view escaped_bytes = "\n\r\t\"\\";
constexpr std::string_view escape_letters = "nrt\"\\";

void append_word(std::string_view word, std::string& out) {
  const auto is_plain = [](unsigned char byte) { return byte > ' ' && byte != '"' && byte != '='; };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    out += word;
    return;
  }
  out += '"';
  for (const char byte : word) {
    if (const std::size_t at = escaped_bytes.find(byte); at != std::string_view::npos) {
      out.append({'\\', escape_letters[at]});
    } else {
      out += byte;
    }
  }
  out += '"';
}

// Whether a value ends where `rest` begins. The value continues if `rest` starts with a letter, a
// digit or "_", or with "." or "-" followed by one of those.
bool ends_value(std::string_view rest) {
  if (rest.starts_with('.') || rest.starts_with('-')) rest.remove_prefix(1);
  return rest.empty() || !(absl::ascii_isalnum(rest[0]) || rest[0] == '_');
}

bool shows_field(std::string_view message, const field& item) {
  if (item.name.empty()) return false;
  for (std::size_t at = 0; (at = message.find(item.name, at)) != std::string_view::npos; ++at) {
    const char before = at == 0 ? ' ' : message[at - 1];
    std::string_view rest = message.substr(at + item.name.size());
    if (absl::ascii_isalnum(before) || before == '_' || before == '.' || !rest.starts_with('=')) {
      continue;
    }
    rest.remove_prefix(1);
    if (rest.starts_with('"') || rest.starts_with('\'')) {
      if (rest.substr(1).starts_with(item.value)) rest.remove_prefix(1);
    }
    if (rest.starts_with(item.value) && ends_value(rest.substr(item.value.size()))) return true;
  }
  return false;
}

}  // namespace

void append_field_text(const field& item, std::string& out) {
  append_word(item.name, out);
  out += '=';
  append_word(item.value, out);
}

void append_unshown_fields(const record& item, std::string& out) {
  // Only the start of a long message is searched, to limit the work. At worst, a field is then
  // shown twice.
  const std::string_view start = item.message.substr(0, 4 * KiB);
  each_field(item, [&](const field& each) {
    if (!shows_field(start, each)) append_field_text(each, out += ' ');
  });
}

std::vector<std::string_view> copied_parts(std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(" =\"\\", start), text.size());
    const bool may_be_escape = (start == 0 || text[start - 1] == '\\') &&
                               escape_letters.find(text[start]) != std::string_view::npos;
    if (may_be_escape) ++start;
    if (start < end) parts.push_back(text.substr(start, end - start));
  }
  std::ranges::stable_sort(parts, std::greater(), &std::string_view::size);
  return parts;
}

}  // namespace logchute
