#include "collector/journal/template_reader.h"

namespace logchute {
namespace {

record_template::part take_part(std::string_view& stored) {
  const auto head = load<part_head>(take_bytes(stored, sizeof(part_head)).data());
  return {head, take_bytes(stored, head.content_size)};
}

char* put_part(char* to, const record_template::part& which, const std::string_view*& values) {
  if (which.form == part_form::constant) return put(to, which.content);
  if (which.form == part_form::value) return put(to, *values++);
  which.each_field([&](const field& each) {
    const std::string_view value = *values++;
    to = store(store(to, each.type), static_cast<std::uint8_t>(each.name.size()));
    to = put(put(store(to, static_cast<std::uint16_t>(value.size())), each.name), value);
  });
  return to;
}

}  // namespace

void record_template::part::each_field(function_ref<void(const field&)> visit) const {
  std::string_view rest = content;
  for (std::size_t i = 0; i < values; ++i) {
    const char* const head = take_bytes(rest, 2).data();
    visit({take_bytes(rest, load<std::uint8_t>(head + 1)), load<field_type>(head)});
  }
}

record_template::record_template(std::string_view stored)
    : stored_(stored), head_(load<template_head>(take_bytes(stored, sizeof head_).data())) {
  require_sound(head_.form <= record_form::other);
  if (head_.is_call()) {
    site_ = take_bytes(stored, take_number(stored));
    require_sound(site_.size() >= sizeof(detail::site_definition));
    types_ = load<detail::site_definition>(site_.data()).stored_types();
  }
  parts_ = stored;
  values_ = values_before_parts();
  each_part([&](const part& next) {
    require_sound(next.form <= part_form::field_list &&
                  (next.form != part_form::value || next.values == 1) &&
                  (next.form != part_form::constant || next.values == 0));
    values_ += next.values;
    room_ += sizeof(extra_header) + next.content.size() + field_head_size * next.values;
  });
}

void record_template::each_part(function_ref<void(const part&)> visit) const {
  for (std::string_view rest = parts_; !rest.empty();) visit(take_part(rest));
}

char* record_template::put_extras(char* to, const std::string_view* values,
                                  std::size_t text_size) const {
  each_part([&](const part& next) {
    char* const bytes = to + sizeof(extra_header);
    char* const end = put_part(bytes, next, values);
    store(to, extra_header{next.tag, static_cast<std::uint16_t>(end - bytes)});
    if (next.tag == extra_tag::line && end - bytes == sizeof(line_extra)) {
      store(bytes, relative_to_text(load<line_extra>(bytes), text_size));
    }
    to = end;
  });
  return to;
}

char* record_template::put_field_list(char* to, const std::string_view* values) const {
  if (parts_.empty()) return to;
  std::string_view rest = parts_;
  char* const list = to + sizeof(std::uint32_t);
  char* const end = put_part(list, take_part(rest), values);
  store(to, static_cast<std::uint32_t>(end - list));
  return end;
}

}  // namespace logchute
