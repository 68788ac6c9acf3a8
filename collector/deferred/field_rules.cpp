#include "collector/deferred/field_rules.h"

#include "collector/records/append_record.h"
#include "shared/util/glob.h"

namespace logchute {

field_editor::field_editor(const field_rules& rules) : rules_(rules) {
  for (const auto& [name, value] : rules.labels) {
    if (!drops(name)) list_.add({name, field_type::string, value});
  }
  labels_ = list_.finish();
}

bool field_editor::drops(std::string_view name) const { return matches_any(rules_.dropped, name); }

template <class Fields>
std::string_view field_editor::edited_list(const Fields& fields, std::size_t room) {
  list_.clear(room);
  each_field(fields, [&](const field& each) {
    if (!drops(each.name)) list_.add(each);
  });
  list_.add_all(labels_);
  return list_.finish();
}

void field_editor::edit_extras(const record& item) {
  constexpr std::size_t most_before_list =
      UINT16_MAX - sizeof(extra_header) - field_list::largest_count;
  bool needs_new_list = item.extras.size() + labels_.size() > most_before_list;
  if (!rules_.dropped.empty()) {
    each_field(item, [&](const field& each) { needs_new_list |= drops(each.name); });
  }
  if (!needs_new_list) {
    extras_ = item.extras;
    return append_extra(extras_, extra_tag::fields, labels_);
  }
  extras_.clear();
  detail::each_extra(item.extras, [&](extra_tag tag, std::string_view bytes) {
    if (tag != extra_tag::fields && tag != extra_tag::printed_fields)
      extras_.append(bytes.data() - sizeof(extra_header), sizeof(extra_header) + bytes.size());
    return true;
  });
  if (extras_.size() <= most_before_list)
    append_extra(extras_, extra_tag::fields, edited_list(item, most_before_list - extras_.size()));
}

void field_editor::append_edited(std::string_view plain_entries, byte_buffer& out) {
  out.room(plain_entries.size() + plain_entries.size() / 128 * labels_.size());
  for (const entry item : entries(plain_entries)) {
    record decoded = decode(item);
    const bool is_bare = item.header.kind == entry_kind::bytes;
    if (decoded.lost != 0 || (is_bare ? labels_.empty() : item.header.kind != entry_kind::log)) {
      out.append(item.bytes());
      continue;
    }
    edit_extras(decoded);
    // Raw bytes from logchute::writer have no place for labels, so they become a log entry.
    if (!is_bare)
      decoded.message = {decoded.extras.data() + decoded.extras.size(),
                         item.body.data() + item.body.size()};
    decoded.extras = extras_;
    append_record(out, decoded, item.header.flags);
  }
}

bool field_editor::try_append_call(const entry& call, const call_surroundings& block,
                                   expander& expand, byte_buffer& out, copied_definitions& known) {
  const std::optional<expander::call_parts> parts = expand.parts_of(call, block);
  if (!parts || parts->has_mdc || parts->body.arguments.size() > call_body::largest_arguments)
    return false;
  bool drops_argument = false;
  if (parts->plan != nullptr && !rules_.dropped.empty())
    parts->plan->each_field_name([&](std::string_view name) { drops_argument |= drops(name); });
  if (drops_argument) return false;

  call_body body = parts->body;
  body.fields = body.fields.empty() ? labels_ : edited_list(body.fields, field_list::largest);
  append_call(call, block, out, &known, &body);
  return true;
}

}  // namespace logchute
