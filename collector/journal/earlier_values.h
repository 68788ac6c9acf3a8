// The values in a journal chunk's earlier columns, which later ones may refer to (shared_writer.h).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "shared/util/hash.h"

namespace logchute {

// Numbers the values that are added, and finds a value's number by a hash. Value is an integer or a
// string_view, whose bytes must last until clear().
template <class Value>
class earlier_values {
 public:
  // Returns the value's index. A value may be missed, since a hash collision hides the older one.
  [[nodiscard]] std::optional<std::uint64_t> find(const Value& value) const {
    if (values_.empty()) return {};
    const std::uint32_t place = hints_[hint_for(value)];
    if (place >= values_.size() || values_[place] != value) return {};
    return place;
  }

  void add(std::span<const Value> more) {
    hints_.resize(std::size_t{1} << hint_bits);
    auto place = static_cast<std::uint32_t>(values_.size());
    for (const Value& value : more) hints_[hint_for(value)] = place++;
    values_.insert(values_.end(), more.begin(), more.end());
  }

  void clear() { values_.clear(); }

 private:
  static constexpr int hint_bits = 17;
  static std::size_t hint_for(std::string_view text) { return hint_for(hash(text)); }
  static std::size_t hint_for(std::uint64_t number) {
    return static_cast<std::size_t>(mix_bits(number) >> (64 - hint_bits));
  }

  std::vector<Value> values_;
  std::vector<std::uint32_t> hints_;  // indexes in values_, by hash; may be stale, so are checked
};

}  // namespace logchute
