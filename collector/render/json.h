// Writes arbitrary bytes as valid UTF-8 and as JSON strings, and reads JSON that others wrote.
#pragma once

#include <boost/json/fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "collector/render/output.h"
#include "shared/record/fields.h"

namespace logchute {

// Writes any bytes as a JSON string. Each byte that is not part of valid UTF-8 becomes U+FFFD.
void append_json_string(std::string_view bytes, output& out);

// Writes "NAME":VALUE. NaN and the infinities become strings.
void append_json_member(const field& member, output& out);

// `bytes` itself if it is valid UTF-8; otherwise a repaired copy, kept in `scratch`.
std::string_view valid_utf8(std::string_view bytes, std::string& scratch);
inline std::string as_utf8(std::string_view bytes) {
  std::string scratch;
  return std::string(valid_utf8(bytes, scratch));
}

// Reads a value in a JSON document that another program, or another release of logchute, wrote. A
// value that is absent, or has another type, reads as empty or 0.
class json_view {
 public:
  explicit json_view(const boost::json::value& value) : value_(&value) {}

  [[nodiscard]] json_view operator[](std::string_view key) const;
  [[nodiscard]] std::vector<json_view> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, json_view>> members() const;

  [[nodiscard]] bool known() const;
  [[nodiscard]] bool is_true() const;
  [[nodiscard]] bool is_false() const;
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string text() const;

 private:
  const boost::json::value* value_;
};

}  // namespace logchute
