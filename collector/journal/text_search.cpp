#include "collector/journal/text_search.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>

#include <bit>

#include "shared/util/bytes.h"

namespace logchute {
namespace {

bool is_letter(char any_case, char lower_case) {
  return absl::ascii_tolower(static_cast<unsigned char>(any_case)) == lower_case;
}

bool starts_as(const char* any_case, std::string_view lower_case) {
  return std::equal(any_case, any_case + lower_case.size(), lower_case.begin(), is_letter);
}

// Looks for the first and the last byte of `text` at 8 places at a time.
bool contains_in_any_case(std::string_view value, std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  constexpr std::uint64_t case_bits = 0x20 * ones;
  const std::size_t places = value.size() - text.size() + 1;
  const std::uint64_t first = static_cast<unsigned char>(text.front()) * ones;
  const std::uint64_t last = static_cast<unsigned char>(text.back()) * ones;
  std::size_t at = 0;
  for (; at + 8 <= places; at += 8) {
    const char* const from = value.data() + at;
    const std::uint64_t differences = ((load<std::uint64_t>(from) ^ first) |
                                       (load<std::uint64_t>(from + text.size() - 1) ^ last)) &
                                      ~case_bits;
    std::uint64_t zero_bytes = (differences - ones) & ~differences & 0x80 * ones;
    for (; zero_bytes != 0; zero_bytes &= zero_bytes - 1) {
      if (starts_as(from + std::countr_zero(zero_bytes) / 8, text)) return true;
    }
  }
  for (; at < places; ++at) {
    if (starts_as(value.data() + at, text)) return true;
  }
  return false;
}

// Searches rows whose text alternates between fixed texts and column values. It tries each position
// at which the query could start. If the fixed texts agree with the query there, each column in
// between must hold a known part of the query. Only then are those columns searched.
class sequence_search {
 public:
  sequence_search(std::span<const std::string_view> texts, std::span<searchable* const> columns,
                  bool at_end)
      : texts_(texts), columns_(columns), at_end_(at_end) {}

  row_set run(std::string_view wanted, bool at_start) && {
    if (at_start) {
      from_text(0, texts_[0], wanted);
      return std::move(found_);
    }
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      for (std::string_view text = texts_[i]; !text.empty(); text.remove_prefix(1)) {
        if (is_letter(text[0], wanted[0])) from_text(i, text, wanted);
      }
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) from_column(i, wanted, false);
    return std::move(found_);
  }

 private:
  struct part {
    searchable* column;
    text_query query;
  };

  // Matches `wanted`, the rest of the query, from the start of `text`, a suffix of texts_[index].
  void from_text(std::size_t index, std::string_view text, std::string_view wanted) {
    if (!starts_as(text.data(), wanted.substr(0, text.size()))) return;
    if (wanted.size() <= text.size() && !at_end_) return search_parts();
    if (wanted.size() < text.size()) return;
    wanted.remove_prefix(text.size());
    if (index < columns_.size()) return from_column(index, wanted, true);
    if (wanted.empty()) search_parts();
  }

  void from_column(std::size_t index, std::string_view wanted, bool at_start) {
    if (!at_end_ && add_part(index, {wanted, at_start, false})) {
      search_parts();
      parts_.pop_back();
    }
    // Try each `size` for which the column's value may end after that many bytes of `wanted`.
    const std::string_view next = texts_[index + 1];
    const bool ends_row = next.empty() && index + 1 == columns_.size();
    const std::size_t least = ends_row ? wanted.size() : at_start ? 0 : 1;
    for (std::size_t size = least; size < wanted.size() + (at_end_ ? 1 : 0); ++size) {
      const std::string_view rest = wanted.substr(size);
      if (!next.empty() && (rest.empty() || !is_letter(next[0], rest[0]))) continue;
      if (!add_part(index, {wanted.substr(0, size), at_start, true})) continue;
      from_text(index + 1, next, rest);
      parts_.pop_back();
    }
  }

  bool add_part(std::size_t index, const text_query& query) {
    spend(1);
    if (found_.is_all() || !columns_[index]->can_have(query)) return false;
    parts_.push_back({columns_[index], query});
    return true;
  }

  void search_parts() {
    if (found_.is_all()) return;
    // A longer text is likely to be in fewer rows.
    auto longest_first = parts_;
    std::ranges::sort(longest_first, std::greater(),
                      [](const part& each) { return each.query.text.size(); });
    row_set rows = row_set::all();
    for (const part& each : longest_first) {
      if (!rows.empty()) rows &= each.column->find(each.query);
    }
    found_ |= std::move(rows);
    spend(50);
  }

  // Limits the work. Adjacent columns can split a query in very many ways, and it is then cheaper
  // to report all rows as possible matches.
  void spend(int steps) {
    steps_left_ -= steps;
    if (steps_left_ < 0) found_ = row_set::all();
  }

  std::span<const std::string_view> texts_;
  std::span<searchable* const> columns_;
  bool at_end_;
  absl::InlinedVector<part, 8> parts_;
  row_set found_;
  int steps_left_ = 5000;
};

}  // namespace

bool text_query::is_in(std::string_view value) const {
  if (value.size() < text.size() || (at_start && at_end && value.size() != text.size())) {
    return false;
  }
  if (at_start || text.empty()) return starts_as(value.data(), text);
  if (at_end) return starts_as(value.data() + value.size() - text.size(), text);
  return contains_in_any_case(value, text);
}

row_set find_in_sequence(std::span<const std::string_view> texts,
                         std::span<searchable* const> columns, const text_query& query) {
  if (query.text.empty() && !(query.at_start && query.at_end)) return row_set::all();
  return sequence_search(texts, columns, query.at_end).run(query.text, query.at_start);
}

}  // namespace logchute
