#include "shared/record/fields.h"

#include "shared/record/cut_marker.h"
#include "shared/util/number.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

struct field_head {
  field_type type;
  std::uint8_t name_size;
  std::uint16_t value_size;
};
static_assert(sizeof(field_head) == 4);

constexpr std::string_view left_out_name = "logchute_fields_left_out";
static_assert(sizeof(field_head) + left_out_name.size() + 20 <= field_list::largest_count);

void append_field(std::string& list, std::string_view name, field_type type,
                  std::string_view value) {
  const std::size_t at = list.size();
  list.resize(at + sizeof(field_head) + name.size() + value.size());
  put(put(store(list.data() + at, field_head{type, static_cast<std::uint8_t>(name.size()),
                                             static_cast<std::uint16_t>(value.size())}),
          name),
      value);
}

// Removes the first character of `text` if it is one of `letters`.
bool take_one_of(std::string_view& text, std::string_view letters) {
  const bool found = !text.empty() && letters.find(text.front()) != std::string_view::npos;
  text.remove_prefix(found ? 1 : 0);
  return found;
}

bool take_digits(std::string_view& text) {
  const std::size_t before = text.size();
  while (!text.empty() && text.front() >= '0' && text.front() <= '9') text.remove_prefix(1);
  return text.size() != before;
}

bool is_json_number(std::string_view text) {
  take_one_of(text, "-");
  if (!take_one_of(text, "0") && !take_digits(text)) return false;
  if (take_one_of(text, ".") && !take_digits(text)) return false;
  if (!take_one_of(text, "eE")) return text.empty();
  take_one_of(text, "+-");
  return take_digits(text) && text.empty();
}

void visit_if_valid(field found, function_ref<void(const field&)> visit) {
  if (found.type == field_type::floating && found.value == "-nan") found.value.remove_prefix(1);
  if (is_valid_value(found.type, found.value)) visit(found);
}

void each_printed_field(std::string_view places, std::string_view message,
                        function_ref<void(const field&)> visit) {
  while (places.size() >= sizeof(printed_field)) {
    const auto place = load<printed_field>(places.data());
    places.remove_prefix(sizeof place);
    if (place.name_size > places.size()) return;
    if (std::size_t{place.at} + place.size <= message.size()) {
      visit_if_valid(
          {places.substr(0, place.name_size), place.type, message.substr(place.at, place.size)},
          visit);
    }
    places.remove_prefix(place.name_size);
  }
}

}  // namespace

bool is_valid_value(field_type type, std::string_view value) {
  switch (type) {
    case field_type::string:
      return true;
    case field_type::integer:
      return is_json_number(value) && (to_number(value) || to_number<std::int64_t>(value));
    case field_type::floating:
      return is_json_number(value) || value == "nan" || value == "inf" || value == "-inf";
    case field_type::boolean:
      return value == "true" || value == "false";
  }
  return false;
}

void field_list::add(const field& added) {
  std::string_view name = added.name;
  if (name.size() > longest_name) name = name.substr(0, cut_near(name, longest_name));
  if (bytes_.size() + sizeof(field_head) + name.size() +
          std::min(added.value.size(), longest_value) >
      room_) {
    ++left_out_;
  } else if (added.value.size() <= longest_value) {
    append_field(bytes_, name, added.type, added.value);
  } else {
    const std::size_t kept = cut_near(added.value, longest_value - longest_cut_marker);
    append_field(bytes_, name, field_type::string,
                 std::string(added.value.substr(0, kept)) + cut_marker(added.value.size() - kept));
  }
}

void field_list::add_all(std::string_view list) {
  each_field(list, [&](const field& each) {
    if (each.name != left_out_name || each.type != field_type::integer) return add(each);
    left_out_ += to_number(each.value).value_or(0);
  });
}

std::string_view field_list::finish() {
  if (left_out_ != 0) {
    append_field(bytes_, left_out_name, field_type::integer,
                 std::to_string(std::exchange(left_out_, 0)));
  }
  return bytes_;
}

void field_list::clear(std::size_t room) {
  room_ = std::min(room, largest);
  bytes_.clear();
  left_out_ = 0;
}

void each_field(std::string_view list, function_ref<void(const field&)> visit) {
  while (list.size() >= sizeof(field_head)) {
    const auto head = load<field_head>(list.data());
    list.remove_prefix(sizeof head);
    if (std::size_t{head.name_size} + head.value_size > list.size()) return;
    const field found{list.substr(0, head.name_size), head.type,
                      list.substr(head.name_size, head.value_size)};
    visit_if_valid(found, visit);
    list.remove_prefix(found.name.size() + found.value.size());
  }
}

void each_field(const record& item, function_ref<void(const field&)> visit) {
  detail::each_extra(item.extras, [&](extra_tag tag, std::string_view bytes) {
    if (tag == extra_tag::fields) each_field(bytes, visit);
    if (tag == extra_tag::printed_fields) each_printed_field(bytes, item.message, visit);
    return true;
  });
}

std::string_view template_of(const record& item) {
  std::string_view found;
  detail::each_extra(item.extras, [&](extra_tag tag, std::string_view bytes) {
    if (tag == extra_tag::format) found = bytes;
    return true;
  });
  return found;
}

bool is_larger_without_fields(const entry& item, std::uint64_t size) {
  if (item.body.size() <= size) return false;
  detail::each_extra(decode(item).extras, [&](extra_tag tag, std::string_view bytes) {
    if (tag == extra_tag::fields || tag == extra_tag::printed_fields || tag == extra_tag::format)
      size += sizeof(extra_header) + bytes.size();
    return true;
  });
  return item.body.size() > size;
}

void append_extra(std::string& extras, extra_tag tag, std::string_view bytes) {
  if (bytes.empty()) return;
  extras.append(bytes_of(extra_header{tag, static_cast<std::uint16_t>(bytes.size())})) += bytes;
}

}  // namespace logchute
