#include "collector/journal/template_writer.h"

namespace logchute {
namespace {

constexpr std::size_t most_field_columns = 64;

}  // namespace

void template_splitter::start(template_head head, std::string_view site) {
  values_.clear();
  stored_.clear();
  char* to = store(stored_.room(sizeof head + 10 + site.size()), head);
  if (head.is_call()) to = put(put_varint(to, site.size()), site);
  stored_.end_at(to);
}

void template_splitter::add_field_list(std::string_view list) {
  const std::size_t values_before = values_.size();
  char* const head = stored_.room(sizeof(part_head) + list.size());
  char* const content = head + sizeof(part_head);
  char* to = content;
  std::string_view rest = list;
  while (rest.size() >= field_head_size && values_.size() - values_before < most_field_columns) {
    const std::size_t name_size = load<std::uint8_t>(rest.data() + 1);
    const std::size_t value_size = load<std::uint16_t>(rest.data() + 2);
    if (field_head_size + name_size + value_size > rest.size()) break;
    to = put(put(to, rest.substr(0, 2)), rest.substr(field_head_size, name_size));
    values_.push_back(rest.substr(field_head_size + name_size, value_size));
    rest.remove_prefix(field_head_size + name_size + value_size);
  }
  if (!rest.empty()) {
    values_.resize(values_before);
    values_.push_back(list);
    to = content;
  }
  store(head, part_head{extra_tag::fields, static_cast<std::uint16_t>(to - content),
                        rest.empty() ? part_form::field_list : part_form::value,
                        static_cast<std::uint8_t>(values_.size() - values_before)});
  stored_.end_at(to);
}

bool template_splitter::add_extras(std::string_view extras, std::size_t text_size) {
  std::size_t parts = 0;
  return detail::each_extra(extras, [&](extra_tag tag, std::string_view bytes) {
    if (parts == most_parts) return false;
    line_extra& line = lines_[parts++];
    if (tag == extra_tag::fields) {
      add_field_list(bytes);
    } else if (tag == extra_tag::source || tag == extra_tag::format) {
      const auto size = static_cast<std::uint16_t>(bytes.size());
      stored_.append(bytes_of(part_head{tag, size, part_form::constant, 0}));
      stored_.append(bytes);
    } else {
      if (tag == extra_tag::line && bytes.size() == sizeof line) {
        line = relative_to_text(load<line_extra>(bytes.data()), text_size);
        bytes = bytes_of(line);
      }
      stored_.append(bytes_of(part_head{tag, 0, part_form::value, 1}));
      values_.push_back(bytes);
    }
    return true;
  });
}

}  // namespace logchute
