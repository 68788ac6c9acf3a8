// A part of a message, as HTTP writes it: "A-B" (both included), "A-", or "-N" (the last N bytes).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace logchute {

class byte_range {
 public:
  // Throws logchute::error.
  static byte_range parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  // Returns this range of `whole`, which is empty if the range lies outside `whole`.
  [[nodiscard]] std::string_view of(std::string_view whole) const;

 private:
  std::optional<std::uint64_t> first_;
  std::optional<std::uint64_t> last_;
};

}  // namespace logchute
