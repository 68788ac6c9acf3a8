#include "collector/render/json.h"

#include <array>
#include <boost/json/serializer.hpp>
#include <boost/nowide/utf/utf.hpp>

#include "collector/render/record_fields.h"

namespace logchute {
namespace {

// Zero for an ASCII byte that needs no escape in a JSON string, and 0xff for any other.
constexpr std::uint8_t needs_escape(char byte) {
  return static_cast<std::uint8_t>(
      -((static_cast<signed char>(byte) < ' ') | (byte == '"') | (byte == '\\')));
}

// Checks up to 15 bytes as two overlapping integers, since a loop over so few bytes is slow.
LOGCHUTE_ALWAYS_INLINE bool needs_no_escape_if_short(std::string_view text) {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  // Each term sets a byte's top bit in one case: the byte is outside ASCII, is a control character,
  // is a quote, or is a backslash.
  const auto is_plain = [](std::uint64_t bytes) {
    return ((bytes | (bytes - ' ' * each) | ((bytes ^ '"' * each) - each) |
             ((bytes ^ '\\' * each) - each)) &
            0x80 * each) == 0;
  };
  const char* const end = text.data() + text.size();
  if (text.size() >= 8) {
    return is_plain(load<std::uint64_t>(text.data())) && is_plain(load<std::uint64_t>(end - 8));
  }
  if (text.size() < 4) return std::ranges::none_of(text, needs_escape);
  return is_plain(std::uint64_t{load<std::uint32_t>(text.data())} << 32 |
                  load<std::uint32_t>(end - 4));
}

// Checks fixed-size blocks with no early exit, so that compilers use vector instructions.
LOGCHUTE_ALWAYS_INLINE bool needs_no_escape(std::string_view text) {
  constexpr std::size_t width = 16;
  if (text.size() < width) return needs_no_escape_if_short(text);
  std::array<std::uint8_t, width> found{};
  const auto check = [&](const char* block) {
    for (std::size_t i = 0; i < width; ++i) found[i] |= needs_escape(block[i]);
  };
  const char* const last = text.data() + text.size() - width;
  for (const char* block = text.data(); block < last; block += width) check(block);
  check(last);
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  return (halves[0] | halves[1]) == 0;
}

}  // namespace

std::string_view valid_utf8(std::string_view bytes, std::string& scratch) {
  using utf8 = boost::nowide::utf::utf_traits<char>;
  scratch.clear();
  const char* const end = bytes.data() + bytes.size();
  const char* copied = bytes.data();
  for (const char* at = copied; at != end;) {
    if (end - at >= 8 && (load<std::uint64_t>(at) & 0x8080'8080'8080'8080) == 0) {
      at += 8;
    } else if (const char* start = at;
               !boost::nowide::utf::is_valid_codepoint(utf8::decode(at, end))) {
      scratch.append(copied, start).append("\xef\xbf\xbd");
      copied = at = start + 1;
    }
  }
  return scratch.empty() ? bytes : scratch.append(copied, end);
}

void append_json_string(std::string_view bytes, output& out) {
  if (bytes.size() < output::large_piece && needs_no_escape(bytes)) [[likely]] {
    return out.end_at(store(put(store(out.room(bytes.size() + 2), '"'), bytes), '"'));
  }
  constexpr std::size_t step = 16 * KiB;
  std::string repaired;
  const std::string_view text = valid_utf8(bytes, repaired);
  boost::json::serializer serializer;
  serializer.reset(boost::json::string_view(text.data(), text.size()));
  while (!serializer.done()) {
    char* to = out.room(step);
    out.end_at(to + serializer.read(to, step).size());
  }
}

void append_json_member(const field& member, output& out) {
  const bool quoted = member.type == field_type::string || is_not_finite(member);
  if (needs_no_escape(member.name) && (!quoted || needs_no_escape(member.value))) [[likely]] {
    char* to = out.room(member.name.size() + member.value.size() + 5);
    to = store(store(put(store(to, '"'), member.name), '"'), ':');
    return out.end_at(quoted ? store(put(store(to, '"'), member.value), '"')
                             : put(to, member.value));
  }
  append_json_string(member.name, out);
  out.append(":");
  quoted ? append_json_string(member.value, out) : out.append(member.value);
}

json_view json_view::operator[](std::string_view key) const {
  static const boost::json::value absent;
  const auto* found = value_->is_object() ? value_->get_object().if_contains(key) : nullptr;
  return json_view(found != nullptr ? *found : absent);
}

std::vector<json_view> json_view::items() const {
  if (!value_->is_array()) return {};
  return {value_->get_array().begin(), value_->get_array().end()};
}

std::vector<std::pair<std::string, json_view>> json_view::members() const {
  std::vector<std::pair<std::string, json_view>> all;
  if (!value_->is_object()) return all;
  for (const auto& each : value_->get_object()) all.emplace_back(each.key(), each.value());
  return all;
}

bool json_view::known() const { return !value_->is_null(); }
bool json_view::is_true() const { return *value_ == true; }
bool json_view::is_false() const { return *value_ == false; }

std::uint64_t json_view::count() const {
  boost::system::error_code gives_0;
  return value_->to_number<std::uint64_t>(gives_0);
}

double json_view::number() const {
  boost::system::error_code gives_0;
  return value_->to_number<double>(gives_0);
}

std::string json_view::text() const {
  return value_->is_string() ? std::string(value_->get_string()) : std::string();
}

}  // namespace logchute
