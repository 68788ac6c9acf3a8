#include "collector/forward/protobuf.h"

#include <iterator>

#include "collector/render/json.h"
#include "shared/util/bytes.h"
#include "shared/util/varint.h"

namespace logchute::protobuf {
namespace {

enum wire_type : unsigned { varint = 0, eight_bytes = 1, counted = 2, four_bytes = 5 };

void append_varint(std::string& out, std::uint64_t number) {
  put_varint(std::back_inserter(out), number);
}

void append_tag(std::string& out, unsigned field, wire_type type) {
  append_varint(out, field << 3 | type);
}

std::optional<value> take_value(std::string_view& bytes, std::uint64_t type) {
  std::optional<std::uint64_t> number;
  if (type == varint || type == counted) number = take_varint(bytes);
  if (type == eight_bytes) number = 8;
  if (type == four_bytes) number = 4;
  if (number && type == varint) return value{*number};
  if (!number || *number > bytes.size()) return {};
  const value taken{0, bytes.substr(0, static_cast<std::size_t>(*number))};
  bytes.remove_prefix(taken.bytes.size());
  return taken;
}

}  // namespace

void message_writer::number(unsigned field, std::uint64_t value) {
  append_tag(out_, field, varint);
  append_varint(out_, value);
}

void message_writer::fixed64(unsigned field, std::uint64_t value) {
  append_tag(out_, field, eight_bytes);
  out_ += bytes_of(value);
}

void message_writer::bytes(unsigned field, std::string_view value) {
  append_tag(out_, field, counted);
  append_varint(out_, value.size());
  out_ += value;
}

void message_writer::string(unsigned field, std::string_view text) {
  bytes(field, valid_utf8(text, repaired_));
}

// Leaves one byte for the message's size. end_message() makes more room if the size needs it.
std::size_t message_writer::begin_message(unsigned field) {
  append_tag(out_, field, counted);
  out_ += '\0';
  return out_.size();
}

void message_writer::end_message(std::size_t start) {
  std::string size;
  append_varint(size, out_.size() - start);
  out_.replace(start - 1, 1, size);
}

std::optional<value> find(std::string_view message, unsigned field) {
  value found;
  while (!message.empty()) {
    const auto tag = take_varint(message);
    const auto next = tag ? take_value(message, *tag & 7) : std::nullopt;
    if (!next) return {};
    if (*tag >> 3 == field) found = *next;
  }
  return found;
}

}  // namespace logchute::protobuf
