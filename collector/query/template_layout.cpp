#include "collector/query/template_layout.h"

#include "sink/entry_template.h"

namespace logchute {
namespace {

// Returns the extras (optional parts of an entry) that every record of this log statement gets.
std::string extras_of(const detail::defined_call& call) {
  detail::entry_template layout;
  layout.prepare(call);
  byte_buffer entry_bytes;
  layout.append(
      {{}, bytes_of(call_head{})}, 0, [](char* to, char*) { return to; }, {}, entry_bytes);
  return std::string(decode(*entries(entry_bytes.view())).extras);
}

}  // namespace

template_layout::template_layout(const record_template& stored) : texts(2) {
  const template_head head = stored.head();
  is_log = head.form != record_form::other;
  if (head.form == record_form::log) record_level = static_cast<level>(head.detail);
  require_sound(record_level <= level::off);
  values.emplace_back(0);
  if (head.is_call()) add_call(stored);
  if (head.form == record_form::call_with_mdc) packed.push_back({stored.arguments(), false, true});
  add_parts(stored);
  has_format = !template_of({.extras = extras}).empty();
}

void template_layout::add_call(const record_template& stored) {
  const auto call =
      detail::defined_call::read(bytes_of(detail::context_definition{}), stored.site());
  if (!call) throw damaged_columns();
  record_level = call->site.level;
  extras = extras_of(*call);
  if (call->site.preformatted != 0) return;

  require_sound(call->site.has_valid_types());
  const detail::typed_format format{call->format, call->site.types, call->names};
  require_sound(read_format(format, nullptr, nullptr) == detail::format_verdict::portable);
  const detail::call_shape shape = shape_of(format);
  require_sound(!shape.texts.empty());
  texts = shape.texts;
  values.clear();
  for (const detail::format_field& each : shape.printed) {
    values.emplace_back(each.argument, stored.type_of(each.argument), each.spec);
  }
  for (const detail::call_field& each : shape.fields) {
    fields.push_back({each, {each.argument, stored.type_of(each.argument), each.value_spec}});
  }
}

void template_layout::add_parts(const record_template& stored) {
  std::size_t column = stored.values_before_parts();
  stored.each_part([&](const record_template::part& each) {
    if (each.form == part_form::constant) {
      append_extra(extras, each.tag, each.content);
    } else if (each.form == part_form::field_list) {
      each.each_field([&](const field& named) {
        fields.push_back(
            {{.name = std::string(named.name), .type = named.type}, printed_value(column++)});
      });
    } else {
      const bool is_printed = each.tag == extra_tag::printed_fields;
      require_sound(!is_printed || !stored.head().is_call());  // a call has no column of texts
      if (is_printed || each.tag == extra_tag::fields)
        packed.push_back({column, is_printed, false});
      if (each.tag == extra_tag::line) line_column = column;
      ++column;
    }
  });
  std::optional<line_extra> line;
  require_sound(extras.size() <= UINT16_MAX && detail::check_extras(extras, 0, line));
}

const template_layout& layout_cache::of(const record_template& stored) {
  const std::string_view bytes = stored.stored();
  const auto known = layouts_.find(absl::string_view(bytes.data(), bytes.size()));
  if (known != layouts_.end()) return *known->second;
  auto layout = std::make_unique<template_layout>(stored);
  memory_ += 3 * bytes.size() + 512 * (1 + layout->values.size() + layout->fields.size());
  return *(layouts_[std::string(bytes)] = std::move(layout));
}

}  // namespace logchute
