#include "collector/journal/number_reader.h"

#include <algorithm>
#include <numeric>

#include "collector/journal/shared_reader.h"

namespace logchute {
namespace {

// Sets each value to base + step × N. Byte 0 of every N comes first in `planes`, then byte 1 of
// every N, and so on.
template <std::size_t... Plane>
void join_planes(std::span<std::uint64_t> into, const char* planes, std::uint64_t base,
                 std::uint64_t step) {
  const std::size_t count = into.size();
  for (std::size_t i = 0; i < count; ++i) {
    into[i] = base + step * (... | (std::uint64_t{load<std::uint8_t>(planes + Plane * count + i)}
                                    << 8 * Plane));
  }
}

// Element i decodes numbers that are stored in i + 1 bytes each.
constexpr std::array plane_joiners{join_planes<0>,
                                   join_planes<0, 1>,
                                   join_planes<0, 1, 2>,
                                   join_planes<0, 1, 2, 3>,
                                   join_planes<0, 1, 2, 3, 4>,
                                   join_planes<0, 1, 2, 3, 4, 5>,
                                   join_planes<0, 1, 2, 3, 4, 5, 6>,
                                   join_planes<0, 1, 2, 3, 4, 5, 6, 7>};

// A column of fewer than least_described numbers, which is stored as a simple list.
class listed_numbers final : public stored_numbers {
 public:
  listed_numbers(std::size_t count, column_reader& in) : stored_numbers(count, in) { decode(); }

 private:
  void decode_into(std::span<std::uint64_t> into) override {
    std::uint64_t previous = 0;
    for (std::uint64_t& value : into) value = previous += in_.signed_number();
  }
};

stored_numbers& read_number_column(std::size_t count, bool may_use_dictionary, column_reader& in);

class described_numbers final : public stored_numbers {
 public:
  described_numbers(std::size_t count, bool may_use_dictionary, column_reader& in)
      : stored_numbers(count, in), base_(in.signed_number()) {
    const std::uint64_t extent = in.number();
    range_ = {static_cast<std::int64_t>(base_), static_cast<std::int64_t>(base_ + extent)};
    if (extent == 0) return;

    const auto form = static_cast<number_form>(in.count(may_use_dictionary ? 2 : 1));
    if (form == number_form::dictionary) {
      distinct_ = &read_number_column(in.count(count), false, in);
      codes_ = &read_number_column(count, false, in);
      return;
    }
    if (form == number_form::differences) {
      first_ = base_ + in.number();
      base_ = in.signed_number();
    }
    step_ = in.number();
    width_ = in.count(8);
    planes_ = in.planes(width_ * (first_ ? count - 1 : count));
  }

 private:
  void decode_into(std::span<std::uint64_t> into) override {
    if (distinct_ != nullptr) {
      const auto distinct = distinct_->values();
      return resolve_codes(
          codes_->values(), distinct.size(),
          [&](std::size_t row, std::size_t index) { into[row] = distinct[index]; });
    }
    const auto offsets = into.subspan(first_ ? 1 : 0);
    if (width_ == 0) {
      std::ranges::fill(offsets, base_);
    } else {
      plane_joiners[width_ - 1](offsets, in_.open(planes_).data(), base_, step_);
    }
    if (!first_) return;
    into[0] = *first_;
    std::partial_sum(into.begin(), into.end(), into.begin());
  }

  std::optional<std::uint64_t> first_;  // the first value, if the others are stored as differences
  std::uint64_t base_;
  std::uint64_t step_ = 0;
  std::size_t width_ = 0;
  stored_bytes planes_{};
  stored_numbers* codes_ = nullptr;
};

class shared_numbers final : public stored_numbers {
 public:
  shared_numbers(const shared_references<stored_numbers>& from, column_reader& in)
      : stored_numbers(from.references.size(), in), from_(from) {}

 private:
  void decode_into(std::span<std::uint64_t> into) override {
    const auto [parts, places] = from_.resolve(in_);
    for (std::size_t i = 0; i < into.size(); ++i) {
      into[i] = parts[places[i].part]->values()[places[i].row];
    }
  }

  shared_references<stored_numbers> from_;
};

stored_numbers& read_number_column(std::size_t count, bool may_use_dictionary, column_reader& in) {
  if (count < least_described) return in.make<listed_numbers>(count, in);
  return in.make<described_numbers>(count, may_use_dictionary, in);
}

}  // namespace

void stored_numbers::decode() {
  const auto into = in_.allocate<std::uint64_t>(size_);
  decode_into(into);
  values_ = into.data();
}

stored_numbers::bounds stored_numbers::range() {
  if (range_) return *range_;
  bounds found = size_ == 0 ? bounds{} : bounds{INT64_MAX, INT64_MIN};
  for (const std::uint64_t each : values()) {
    found.least = std::min(found.least, static_cast<std::int64_t>(each));
    found.greatest = std::max(found.greatest, static_cast<std::int64_t>(each));
  }
  return range_.emplace(found);
}

stored_numbers& read_numbers(std::size_t count, column_reader& in) {
  return read_number_column(count, true, in);
}

stored_numbers& read_shared_numbers(std::size_t count, column_reader& in) {
  return read_shared<stored_numbers, shared_numbers>(count, in, read_numbers);
}

}  // namespace logchute
