#include "collector/query/template_search.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>

#include "collector/render/field_text.h"

namespace logchute {
namespace {

// Returns the rows that contain a text from every list. find(text) gives the rows with that text.
template <class Find>
row_set rows_with(const required_texts& required, Find find) {
  row_set rows = row_set::all();
  for (auto list = required.begin(); list != required.end() && !rows.empty(); ++list) {
    row_set any;
    for (auto text = list->begin(); text != list->end() && !any.is_all(); ++text) {
      any |= find(*text);
    }
    rows &= std::move(any);
  }
  return rows;
}

// Searches one column as its values would be printed. The column is located in the chunk only when
// find() is called.
class printed_column final : public searchable {
 public:
  printed_column(const printed_value& value, stored_chunk& chunk, std::size_t stored_template)
      : value_(value), chunk_(chunk), template_(stored_template) {}

  row_set find(const text_query& query) override {
    return value_.find(chunk_.columns_of(template_)[value_.column()], query);
  }
  [[nodiscard]] bool can_have(const text_query& query) const override {
    return value_.can_have(query);
  }

 private:
  const printed_value& value_;
  stored_chunk& chunk_;
  std::size_t template_;
};

}  // namespace

row_set template_search::with_texts(const required_texts& required, bool covers_fields) {
  const bool searches_fields = covers_fields && !(layout_.fields.empty() && layout_.packed.empty());
  return rows_with(required, [&](std::string_view text) {
    return searches_fields ? find_in_text_or_fields(text) : find_in_text(text);
  });
}

row_set template_search::find(const printed_value& value, std::string_view text) {
  return value.find(column(value.column()), {text});
}

row_set template_search::find_in_text(std::string_view text) {
  const absl::InlinedVector<std::string_view, 17> texts(layout_.texts.begin(), layout_.texts.end());
  absl::InlinedVector<printed_column, 16> columns;
  absl::InlinedVector<searchable*, 16> pointers;
  for (const printed_value& each : layout_.values) columns.emplace_back(each, chunk_, index_);
  for (printed_column& each : columns) pointers.push_back(&each);
  return find_in_sequence(texts, pointers, {text});
}

// Returns the rows whose message or fields may contain the text. Which fields a line shows, and
// which it puts in quotes, depends on their values. So this looks for each word separately.
row_set template_search::find_in_text_or_fields(std::string_view text) {
  row_set rows = row_set::all();
  for (const std::string_view part : copied_parts(text)) {
    const auto has_name = [&](const auto& each) {
      return text_query{part}.is_in(each.name_and_type.name);
    };
    if (rows.empty() || std::ranges::any_of(layout_.fields, has_name)) continue;
    row_set any = find_in_text(part);
    for (const auto& each : layout_.fields) {
      if (!any.is_all() && !each.name_and_type.message_has_value) any |= find(each.value, part);
    }
    for (const auto& each : layout_.packed) any |= column(each.column).texts->find({part});
    rows &= std::move(any);
  }
  return rows;
}

row_set template_search::with_field(const condition& wanted, const required_texts& required) {
  row_set rows;
  for (const template_layout::named_field& each : layout_.fields) {
    if (!wanted.key().may_be(each.name_and_type.name)) continue;
    rows |= wanted.expression() != nullptr
                ? rows_with(required, [&](std::string_view text) { return find(each.value, text); })
                : each.value.where(column(each.value.column()), each.name_and_type, wanted);
  }
  for (const auto& each : layout_.packed) rows |= with_packed_field(each, wanted, required);
  return rows;
}

row_set template_search::with_packed_field(const template_layout::packed_fields& packed,
                                           const condition& wanted,
                                           const required_texts& required) {
  stored_texts& names = *column(packed.column).texts;
  stored_texts& values = packed.values_are_in_text ? *column(0).texts : names;
  row_set rows = names.find({absl::AsciiStrToLower(std::string(wanted.key().start_of_name()))});
  if (rows.empty()) return rows;
  // Do not search for a number as text, since equal numbers may be written differently.
  if (wanted.wants_equal() && (packed.are_strings || !wanted.value_is_number())) {
    rows &= values.find({absl::AsciiStrToLower(wanted.value())});
  }
  rows &= rows_with(required, [&](std::string_view text) { return values.find({text}); });
  return rows;
}

}  // namespace logchute
