#include "collector/journal/text_reader.h"

#include "collector/deferred/fixed_point.h"
#include "collector/journal/digit_search.h"
#include "collector/journal/shared_reader.h"

namespace logchute {
namespace {

// Whole strings ----------------------------------------------------------------------------------

class whole_texts final : public stored_texts {
 public:
  whole_texts(std::size_t count, column_reader& in) : stored_texts(count, in) {
    if (count == 0) return;
    if (in.count(1) != 0) sizes_ = &read_numbers(count, in);
    joined_ = in.text();
  }

  std::string_view at(std::size_t row) override {
    if (values_.empty()) split();
    return values_[row];
  }

  row_set search(const text_query& query) override {
    if (size() == 0 || !text_query{query.text}.is_in(in_.open(joined_))) return {};
    return row_set::where(size(), [&](std::size_t row) { return query.is_in(at(row)); });
  }

 private:
  void split() {
    std::string_view rest = in_.open(joined_);
    values_ = in_.allocate<std::string_view>(size());
    for (std::size_t i = 0; i < size(); ++i) {
      values_[i] = take_bytes(rest, sizes_ == nullptr ? rest.find('\0') : sizes_->values()[i]);
      if (sizes_ == nullptr) rest.remove_prefix(1);
    }
  }

  stored_numbers* sizes_ = nullptr;  // null if each string ends in a zero byte
  stored_bytes joined_{};
  std::span<std::string_view> values_;
};

stored_texts& read_whole(std::size_t count, column_reader& in) {
  return in.make<whole_texts>(count, in);
}

// Columns that take their strings from other columns ---------------------------------------------

class indirect_texts : public stored_texts {
 public:
  using layout = value_places<stored_texts>;

  std::string_view at(std::size_t row) final {
    const layout::place place = places()[row];
    return layout_.parts[place.part]->at(place.row);
  }
  std::uint64_t id_of(std::size_t row, bool ignore_numbers) final {
    const layout::place place = places()[row];
    return layout_.parts[place.part]->id_of(place.row, ignore_numbers);
  }
  row_set search(const text_query& query) override {
    return search_parts([&](stored_texts& part) { return part.find(query); });
  }
  row_set where(text_test test) final {
    return search_parts([&](stored_texts& part) { return part.where(test); });
  }

 protected:
  using stored_texts::stored_texts;
  ~indirect_texts() = default;

  // Sets layout_.places, which says where each row's string is. It also sets layout_.parts, the
  // columns that hold the strings, unless the constructor has done so.
  virtual void find_places() = 0;

  layout layout_;

 private:
  std::span<const layout::place> places() {
    if (layout_.places.empty()) find_places();
    return layout_.places;
  }

  // Searches the columns that hold the strings. If none or all of their rows match, the map from
  // this column's rows to theirs need not be decoded.
  row_set search_parts(function_ref<row_set(stored_texts&)> search) {
    if (layout_.parts.empty()) places();
    std::vector<char> flags;          // 1 for each matching row, in the parts that have any
    std::vector<std::size_t> starts;  // where each part starts in `flags`, or `none`
    constexpr std::size_t none = SIZE_MAX;
    bool is_all = true;
    for (std::size_t i = 0; i < layout_.parts.size(); ++i) {
      stored_texts& part = *layout_.parts[i];
      if (part.size() == 0) continue;
      const row_set found = search(part);
      is_all = is_all && found.is_all();
      if (found.empty()) continue;
      starts.resize(layout_.parts.size(), none);
      starts[i] = flags.size();
      flags.resize(flags.size() + part.size());
      found.mark(flags.data() + starts[i], part.size());
    }
    if (flags.empty() || is_all) return row_set::all_if(!flags.empty());
    return row_set::where(size(), [&, all = places()](std::size_t row) {
      const std::size_t start = starts[all[row].part];
      return start != none && flags[start + all[row].row] != 0;
    });
  }
};

class dictionary_texts final : public indirect_texts {
 public:
  dictionary_texts(std::size_t count, stored_texts& distinct, column_reader& in)
      : indirect_texts(count, in),
        distinct_(&distinct),
        codes_(distinct.size() == 1 ? nullptr : &read_numbers(count, in)) {
    layout_.parts = {&distinct_, 1};
  }

 private:
  void find_places() override {
    const auto places = layout_.places = in_.allocate<layout::place>(size());
    if (codes_ == nullptr) return static_cast<void>(std::ranges::fill(places, layout::place{}));
    resolve_codes(codes_->values(), distinct_->size(), [&](std::size_t row, std::uint32_t index) {
      places[row] = {0, index};
    });
  }

  stored_texts* distinct_;
  stored_numbers* codes_;
};

template <class ReadStrings>
stored_texts& read_dictionary(std::size_t count, ReadStrings read_strings, column_reader& in) {
  stored_texts& distinct = read_strings(in.count(count), in);
  if (distinct.size() == count) return distinct;
  require_sound(distinct.size() != 0);
  return in.make<dictionary_texts>(count, distinct, in);
}

class shared_texts final : public indirect_texts {
 public:
  shared_texts(const shared_references<stored_texts>& from, column_reader& in)
      : indirect_texts(from.references.size(), in), from_(from) {}

 private:
  void find_places() override { layout_ = from_.resolve(in_); }

  // This column refers to strings in other columns, and decoding the references is slow. So first
  // check whether any of those columns has the text. They have probably been searched already.
  row_set search(const text_query& query) override {
    constexpr std::size_t most_to_ask = 64;
    const auto earlier = std::span(in_.earlier<stored_texts>().columns).first(from_.earlier_count);
    const auto lacks_it = [&](stored_texts* each) { return each->find(query).empty(); };
    if (!query.at_start && !query.at_end && earlier.size() <= most_to_ask &&
        lacks_it(&from_.inner) && std::ranges::all_of(earlier, lacks_it)) {
      return {};
    }
    return indirect_texts::search(query);
  }

  shared_references<stored_texts> from_;
};

// Patterns ---------------------------------------------------------------------------------------

stored_texts& read_other_words(std::size_t count, column_reader& in) {
  return read_dictionary(count, read_whole, in);
}

// The column for one variable part of a pattern, such as the N in "took N ms".
class stored_words final : public searchable {
 public:
  stored_words(std::size_t count, column_reader& in) {
    style_.digits = static_cast<number_style::digit_set>(in.count(number_style::upper_hex));
    if (style_.digits == number_style::none) {
      texts_ = &read_shared<stored_texts, shared_texts>(count, in, read_other_words);
    } else {
      style_.width = in.count(number_style::most_digits);
      numbers_ = &read_shared_numbers(count, in);
    }
  }

  row_set find(const text_query& query) override {
    return texts_ != nullptr ? texts_->find(query) : format().find(*numbers_, query);
  }
  [[nodiscard]] bool can_have(const text_query& query) const override {
    return texts_ != nullptr || format().can_have(query);
  }

  // Here a word counts as a number if it is decimal, or hexadecimal with 8 digits or more.
  [[nodiscard]] bool are_all_numbers() const {
    return style_.digits == number_style::decimal || (texts_ == nullptr && style_.width >= 8);
  }
  bool is_number(std::size_t row) {
    return are_all_numbers() || (texts_ == nullptr && numbers_->values()[row] >> 28 != 0);
  }

  void append_to(fmt::memory_buffer& out, std::size_t row) {
    if (texts_ != nullptr) return out.append(texts_->at(row));
    std::array<char, number_style::most_digits> digits;
    out.append(digits.data(), put_word(digits.data(), numbers_->values()[row]));
  }

 private:
  [[nodiscard]] digit_format format() const {
    return {.base = style_.digits == number_style::decimal ? 10U : 16U, .width = style_.width};
  }

  char* put_word(char* to, std::uint64_t number) const {
    if (style_.digits == number_style::decimal) {
      if (style_.width <= 1) return put_decimal(to, number);
      const fmt::format_int digits(number);
      to = std::fill_n(to, style_.width - std::min(style_.width, digits.size()), '0');
      return std::copy_n(digits.data(), digits.size(), to);
    }
    const char* const digits =
        style_.digits == number_style::lower_hex ? "0123456789abcdef" : "0123456789ABCDEF";
    const std::size_t size =
        std::max(style_.width, static_cast<std::size_t>(std::bit_width(number | 1) + 3) / 4);
    for (std::size_t i = size; i-- > 0; number >>= 4) to[i] = digits[number & 15];
    return to + size;
  }

  number_style style_;
  stored_numbers* numbers_ = nullptr;
  stored_texts* texts_ = nullptr;
};

// Strings that differ only in their variable parts ("words"), like "took 12 ms" and "took 7 ms".
class pattern_texts final : public stored_texts {
 public:
  pattern_texts(std::string_view pattern, std::size_t count, column_reader& in)
      : stored_texts(count, in),
        words_(in.allocate<searchable*>(std::ranges::count(pattern, word_mark))),
        texts_(in.allocate<std::string_view>(words_.size() + 1)) {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      texts_[i] = take_bytes(pattern, pattern.find(word_mark));
      pattern.remove_prefix(1);
      words_[i] = &in.make<stored_words>(count, in);
      has_only_numbers_ = has_only_numbers_ && words(i).are_all_numbers();
    }
    texts_.back() = pattern;
  }

  std::string_view at(std::size_t row) override {
    if (values_.empty()) values_ = in_.allocate<std::string_view>(size());
    if (values_[row].data() != nullptr) return values_[row];
    fmt::memory_buffer text;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      text.append(texts_[i]);
      words(i).append_to(text, row);
    }
    text.append(texts_.back());
    return values_[row] = {in_.copy(std::span(text.data(), text.size())).data(), text.size()};
  }

  row_set search(const text_query& query) override {
    return find_in_sequence(texts_, words_, query);
  }

  std::uint64_t id_of(std::size_t row, bool ignore_numbers) override {
    for (std::size_t i = 0; ignore_numbers && !has_only_numbers_ && i < words_.size(); ++i) {
      ignore_numbers = words(i).is_number(row);
    }
    return ignore_numbers ? id_of_column() : stored_texts::id_of(row, false);
  }

 private:
  stored_words& words(std::size_t index) { return static_cast<stored_words&>(*words_[index]); }

  bool has_only_numbers_ = true;
  std::span<searchable*> words_;
  std::span<std::string_view> texts_;   // before each word, and after the last
  std::span<std::string_view> values_;  // each row's string, once at() has built it
};

// A column whose strings are grouped by pattern. parts[0] has the strings that have no pattern.
class texts_with_patterns final : public indirect_texts {
 public:
  texts_with_patterns(std::size_t count, stored_texts& patterns, column_reader& in)
      : indirect_texts(count, in) {
    const auto parts = layout_.parts = in.allocate<stored_texts*>(patterns.size() + 1);
    std::size_t whole = count;
    for (std::size_t i = 1; i < parts.size(); ++i) {
      parts[i] = &in.make<pattern_texts>(patterns.at(i - 1), in.count(whole), in);
      whole -= parts[i]->size();
    }
    parts[0] = &read_whole(whole, in);
    part_numbers_ = &read_numbers(count, in);
  }

 private:
  void find_places() override {
    const auto parts = layout_.parts;
    auto place = (layout_.places = in_.allocate<layout::place>(size())).begin();
    std::vector<std::uint32_t> used(parts.size());
    for (const std::uint64_t number : part_numbers_->values()) {
      const auto part = static_cast<std::uint32_t>(number);
      require_sound(number < parts.size() && used[part] < parts[part]->size());
      *place++ = {part, used[part]++};
    }
  }

  stored_numbers* part_numbers_;
};

stored_texts& read_with_patterns(std::size_t count, column_reader& in) {
  const std::size_t patterns = in.count(count);
  if (patterns == 0) return read_whole(count, in);
  return in.make<texts_with_patterns>(count, read_whole(patterns, in), in);
}

stored_texts& read_distinct_texts(std::size_t count, column_reader& in) {
  return read_shared<stored_texts, shared_texts>(count, in, read_with_patterns);
}

}  // namespace

row_set stored_texts::find(const text_query& query) {
  if (!absent_.empty() && query.text == std::string_view(absent_.data(), absent_.size())) return {};
  row_set found = search(query);
  if (found.empty() && !query.at_start && !query.at_end) {
    if (absent_.size() != query.text.size()) absent_ = in_.allocate<char>(query.text.size());
    std::ranges::copy(query.text, absent_.begin());
  }
  return found;
}

row_set stored_texts::where(text_test test) {
  return row_set::where(size_, [&](std::size_t row) { return test(at(row)); });
}

std::uint64_t stored_texts::id_of(std::size_t row, bool /*ignore_numbers*/) {
  return first_id_ + row;
}

stored_texts& read_texts(std::size_t count, column_reader& in) {
  return read_dictionary(count, read_distinct_texts, in);
}

}  // namespace logchute
