#include "collector/journal/template_reader.h"

namespace logchute {

struct record_template::part : part_head {
  std::string_view content;
};

record_template::part record_template::take_part(std::string_view& stored) {
  const auto head = load<part_head>(take_bytes(stored, sizeof(part_head)).data());
  return {head, take_bytes(stored, head.content_size)};
}

record_template::record_template(std::string_view stored)
    : head_(load<template_head>(take_bytes(stored, sizeof head_).data())) {
  require_sound(head_.form <= record_form::other);
  if (head_.is_call()) site_ = take_bytes(stored, take_number(stored));
  parts_ = stored;
  while (!stored.empty()) {
    const part next = take_part(stored);
    require_sound(next.form <= part_form::field_list &&
                  (next.form != part_form::value || next.values == 1) &&
                  (next.form != part_form::constant || next.values == 0));
    values_in_parts_ += next.values;
    room_ += sizeof(extra_header) + next.content.size() + field_head_size * next.values;
  }
}

char* record_template::put_part(char* to, const part& which, const text_list*& columns,
                                std::size_t row) {
  if (which.form == part_form::constant) return put(to, which.content);
  if (which.form == part_form::value) return put(to, (*columns++)[row]);
  std::string_view names = which.content;
  for (std::size_t i = 0; i < which.values; ++i) {
    const std::string_view value = (*columns++)[row];
    const std::string_view type_and_size = take_bytes(names, 2);
    to = store(put(to, type_and_size), static_cast<std::uint16_t>(value.size()));
    to = put(put(to, take_bytes(names, static_cast<unsigned char>(type_and_size[1]))), value);
  }
  return to;
}

char* record_template::put_extras(char* to, const text_list* columns, std::size_t row,
                                  std::size_t text_size) const {
  for (std::string_view rest = parts_; !rest.empty();) {
    const part next = take_part(rest);
    char* const bytes = to + sizeof(extra_header);
    char* const end = put_part(bytes, next, columns, row);
    store(to, extra_header{next.tag, static_cast<std::uint16_t>(end - bytes)});
    if (next.tag == extra_tag::line && end - bytes == sizeof(line_extra)) {
      store(bytes, relative_to_text(load<line_extra>(bytes), text_size));
    }
    to = end;
  }
  return to;
}

char* record_template::put_field_list(char* to, const text_list* columns, std::size_t row) const {
  if (parts_.empty()) return to;
  std::string_view rest = parts_;
  char* const list = to + sizeof(std::uint32_t);
  char* const end = put_part(list, take_part(rest), columns, row);
  store(to, static_cast<std::uint32_t>(end - list));
  return end;
}

}  // namespace logchute
