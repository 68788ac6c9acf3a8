#include "collector/render/json.h"

#include <boost/json/serializer.hpp>
#include <boost/nowide/utf/utf.hpp>

namespace logchute {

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

struct json_strings::impl {
  boost::json::serializer serializer;
  std::string repaired;
};

json_strings::json_strings() : impl_(std::make_unique<impl>()) {}
json_strings::json_strings(json_strings&&) noexcept = default;
json_strings::~json_strings() = default;

void json_strings::append(std::string_view bytes, output& out) {
  constexpr std::size_t step = 16 * KiB;
  const std::string_view text = valid_utf8(bytes, impl_->repaired);
  impl_->serializer.reset(boost::json::string_view(text.data(), text.size()));
  while (!impl_->serializer.done()) {
    char* to = out.room(step);
    out.end_at(to + impl_->serializer.read(to, step).size());
  }
  if (impl_->repaired.capacity() > MiB) std::string().swap(impl_->repaired);
}

}  // namespace logchute
