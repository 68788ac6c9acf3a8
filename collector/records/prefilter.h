// A fast search for fixed texts, which rules out most records before a regular expression runs.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace logchute {

// Looks for any of several texts in one pass. It reads only four bytes out of every n - 3, where n
// is the length of the shortest text: every occurrence contains one of these samples whole.
class prefilter {
 public:
  static constexpr std::size_t shortest = sizeof(std::uint32_t);
  static constexpr std::size_t longest = 24;
  static constexpr std::size_t most_texts = 1024;

  // Needs from 1 to `most_texts` texts, each of `shortest` to `longest` bytes.
  explicit prefilter(std::vector<std::string> texts);

  // Returns an offset inside the first occurrence of any of the texts, or npos.
  [[nodiscard]] std::size_t find(std::string_view bytes) const;

 private:
  static constexpr int slot_bits = 13;

  // The four bytes at `offset` in a text.
  struct probe {
    std::uint16_t text;
    std::uint16_t offset;
    std::uint16_t next;  // the next probe with the same hash
  };

  static std::size_t slot_of(const char* four_bytes);
  [[nodiscard]] bool occurs_around(std::string_view bytes, std::size_t at) const;

  std::vector<std::string> texts_;
  std::size_t stride_;
  std::vector<probe> words_{1};  // linked lists; element 0 is unused, so index 0 ends a list
  std::array<std::uint16_t, 1 << slot_bits> slots_{};
};

}  // namespace logchute
