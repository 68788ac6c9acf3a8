// As much of the Protocol Buffers wire format as OTLP needs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace logchute::protobuf {

class message_writer {
 public:
  explicit message_writer(std::string& out) : out_(out) {}

  void number(unsigned field, std::uint64_t value);
  void fixed64(unsigned field, std::uint64_t value);
  void bytes(unsigned field, std::string_view value);
  // Parsers refuse a string that is not UTF-8, so it is repaired.
  void string(unsigned field, std::string_view text);

  // Writes a nested message, whose content is whatever fill() writes.
  template <class Fill>
  void message(unsigned field, Fill fill) {
    const std::size_t start = begin_message(field);
    fill();
    end_message(start);
  }

 private:
  std::size_t begin_message(unsigned field);
  void end_message(std::size_t start);

  std::string& out_;
  std::string repaired_;
};

struct value {
  std::uint64_t number = 0;
  std::string_view bytes;
};

// The field's last value, or an empty value if the field is absent. Returns nothing if the bytes
// are not a valid message.
std::optional<value> find(std::string_view message, unsigned field);

}  // namespace logchute::protobuf
