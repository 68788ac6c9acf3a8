#include "collector/records/prefilter.h"

#include <algorithm>

#include "shared/util/bytes.h"

namespace logchute {

prefilter::prefilter(std::vector<std::string> texts)
    : texts_(std::move(texts)),
      stride_(std::ranges::min(texts_, {}, &std::string::size).size() - (shortest - 1)) {
  for (std::size_t text = 0; text < texts_.size(); ++text) {
    for (std::size_t offset = 0; offset < stride_; ++offset) {
      std::uint16_t& slot = slots_[slot_of(texts_[text].data() + offset)];
      words_.push_back(
          {static_cast<std::uint16_t>(text), static_cast<std::uint16_t>(offset), slot});
      slot = static_cast<std::uint16_t>(words_.size() - 1);
    }
  }
}

std::size_t prefilter::slot_of(const char* four_bytes) {
  return load<std::uint32_t>(four_bytes) * 0x9e37'79b1U >> (32 - slot_bits);
}

bool prefilter::occurs_around(std::string_view bytes, std::size_t at) const {
  for (auto next = slots_[slot_of(bytes.data() + at)]; next != 0; next = words_[next].next) {
    const probe& each = words_[next];
    if (each.offset <= at && bytes.substr(at - each.offset).starts_with(texts_[each.text])) {
      return true;
    }
  }
  return false;
}

std::size_t prefilter::find(std::string_view bytes) const {
  const std::size_t stride = stride_;
  const auto slot = [&](std::size_t at) { return slots_[slot_of(bytes.data() + at)]; };
  for (std::size_t at = stride - 1; at + shortest <= bytes.size(); at += stride) {
    // Test four samples at a time, so that they need only one branch.
    while (at + 4 * stride + shortest <= bytes.size() &&
           (slot(at) | slot(at + stride) | slot(at + 2 * stride) | slot(at + 3 * stride)) == 0) {
      at += 4 * stride;
    }
    if (slot(at) != 0 && occurs_around(bytes, at)) return at;
  }
  return std::string_view::npos;
}

}  // namespace logchute
