// Reads the columns of number_writer.h.
#pragma once

#include <array>

#include "collector/journal/column_reader.h"
#include "collector/journal/row_set.h"

namespace logchute {

// A column of numbers, which is decoded when it is first needed. It lasts as long as its
// column_reader.
class stored_numbers {
 public:
  struct bounds {
    std::int64_t least;
    std::int64_t greatest;
  };

  [[nodiscard]] std::size_t size() const { return size_; }
  std::span<const std::uint64_t> values() {
    if (values_ == nullptr) decode();
    return {values_, size_};
  }
  // The least and the greatest value, compared as signed. They are usually known without decoding.
  bounds range();

  // The rows whose value passes test(). test() may also be called with other numbers in range().
  template <class Test>
  row_set where(Test test) {
    const auto [least, greatest] = range();
    const auto base = static_cast<std::uint64_t>(least);
    const std::uint64_t extent = static_cast<std::uint64_t>(greatest) - base;
    std::array<bool, 256> passes{};
    if (extent >= std::min(size_, passes.size())) {
      if (distinct_ != nullptr && distinct_->where(test).empty()) return {};
      return row_set::where(size_, [&, at = values().data()](auto row) { return test(at[row]); });
    }
    std::size_t passed = 0;
    for (std::size_t i = 0; i <= extent; ++i) passed += passes[i] = test(base + i);
    if (passed == 0 || passed > extent) return row_set::all_if(passed != 0);
    return row_set::where(
        size_, [&, at = values().data()](auto row) { return passes[(at[row] - base) & 255]; });
  }

 protected:
  stored_numbers(std::size_t size, column_reader& in) : in_(in), size_(size) {}
  ~stored_numbers() = default;

  virtual void decode_into(std::span<std::uint64_t> into) = 0;
  void decode();

  column_reader& in_;
  std::optional<bounds> range_;
  stored_numbers* distinct_ = nullptr;  // the dictionary, if there is one

 private:
  std::size_t size_;
  const std::uint64_t* values_ = nullptr;
};

stored_numbers& read_numbers(std::size_t count, column_reader& in);
stored_numbers& read_shared_numbers(std::size_t count, column_reader& in);

// A dictionary lists the distinct values in the order of their first use. A value's *code* is 0 at
// its first use. At a later use, the code is the value's distance from the end of the dictionary so
// far. So values that are used for a short time only, such as request ids, have small codes too.
//
// Calls visit(row, index) with the index of each code's value, in a dictionary of `size` values.
template <class Visit>
void resolve_codes(std::span<const std::uint64_t> codes, std::size_t size, Visit visit) {
  std::uint64_t known = 0;
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const std::uint64_t code = codes[row];
    require_sound(code <= known && known - code < size);
    visit(row, static_cast<std::uint32_t>(known - code));
    known += code == 0 ? 1 : 0;
  }
  require_sound(known == size);
}

}  // namespace logchute
