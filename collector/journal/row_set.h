// A set of row numbers in a journal column. A search usually matches no rows, a few, or all.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

namespace logchute {

class row_set {
 public:
  static row_set all_if(bool condition) { return row_set(condition); }
  static row_set all() { return row_set(true); }
  // The rows below `count` for which test(row) is true.
  template <class Test>
  static row_set where(std::size_t count, Test test) {
    row_set found;
    for (std::size_t row = 0; row < count; ++row) {
      while (row < count && !test(row)) ++row;  // a loop with no call in it is faster
      if (row < count) found.rows_.push_back(static_cast<std::uint32_t>(row));
    }
    return found.rows_.size() == count && count != 0 ? all() : std::move(found);
  }

  row_set() = default;

  [[nodiscard]] bool is_all() const { return is_all_; }
  [[nodiscard]] bool empty() const { return !is_all_ && rows_.empty(); }

  // Sets flags[row] to 1 for each row in the set. `count` is the number of rows in the column.
  void mark(char* flags, std::size_t count) const {
    if (is_all_) std::fill_n(flags, count, 1);
    for (const std::uint32_t row : rows_) flags[row] = 1;
  }

  row_set& operator|=(row_set other) {
    if (is_all_ || other.empty()) return *this;
    if (other.is_all_ || empty()) return *this = std::move(other);
    std::ranges::set_union(std::exchange(rows_, {}), other.rows_, std::back_inserter(rows_));
    return *this;
  }
  row_set& operator&=(row_set other) {
    if (other.is_all_) return *this;
    if (is_all_) return *this = std::move(other);
    std::ranges::set_intersection(std::exchange(rows_, {}), other.rows_, std::back_inserter(rows_));
    return *this;
  }

 private:
  explicit row_set(bool is_all) : is_all_(is_all) {}

  bool is_all_ = false;
  std::vector<std::uint32_t> rows_;  // in order
};

}  // namespace logchute
