// A column of strings: arguments, values of fields, or messages that arrived formatted. Each
// distinct string is stored once, in a dictionary (see number_reader.h).
//
// In the dictionary, strings that differ only in their numbers share a *pattern*: "took 12 ms" and
// "took 7 ms" have the pattern "took 0 ms". Each *word* that a pattern leaves out has a column of
// its own, which is a column of numbers if it can be.
#pragma once

#include <array>

#include "collector/journal/number_writer.h"
#include "logchute/detail/platform/cpu.h"
#include "shared/util/hash.h"

namespace logchute {

// Maps a string's hash to the dictionary index where that string was last seen. A hint is checked
// before it is used, so all columns share one table, and the table is never cleared.
using dictionary_hints = std::array<std::uint32_t, 1 << 15>;

class text_column {
 public:
  LOGCHUTE_ALWAYS_INLINE void add(std::string_view value, dictionary_hints& hints) {
    std::uint32_t& hint = hints[hint_for(value)];
    const std::size_t size = distinct_.size();
    if (hint >= size || !is_same(at(hint), value)) {
      hint = static_cast<std::uint32_t>(size);
      add_distinct(value);
    }
    const std::uint64_t code = size - hint;
    codes_.push_back(code);
  }

  // The number of values is not stored, so the reader must know it.
  void write(column_writer& out, dictionary_hints& hints) const;

  // The distinct strings, and the code by which each row refers to one (see resolve_codes()).
  [[nodiscard]] text_list dictionary() const;
  [[nodiscard]] const number_list& codes() const { return codes_; }

 private:
  struct place {
    std::uint32_t at;
    std::uint32_t size;
  };

  // hint_for() and is_same() handle a short string, as most are, without a function call. The hash
  // includes the column's address, so two columns with the same values get different hints.
  [[nodiscard]] LOGCHUTE_ALWAYS_INLINE std::size_t hint_for(std::string_view value) const {
    const std::uint64_t bits = value.size() > 16 ? hash(value) : short_hash(value);
    return mix_bits(bits + reinterpret_cast<std::uintptr_t>(this)) >> (64 - 15);
  }
  LOGCHUTE_ALWAYS_INLINE static bool is_same(std::string_view one, std::string_view other) {
    return one.size() == other.size() && same_bytes(one.data(), other);
  }
  // A quick hash of every byte of a string of at most 16 bytes.
  LOGCHUTE_ALWAYS_INLINE static std::uint64_t short_hash(std::string_view text) {
    const char* const at = text.data();
    std::uint64_t front = 0;
    std::uint64_t back = 0;
    if (const std::size_t size = text.size(); size >= 8) {
      front = load<std::uint64_t>(at);
      back = load<std::uint64_t>(at + size - 8);
    } else if (size >= 4) {
      front = load<std::uint32_t>(at);
      back = load<std::uint32_t>(at + size - 4);
    } else if (size != 0) {
      front = load<std::uint8_t>(at) + 256U * load<std::uint8_t>(at + size / 2) + (size << 16);
      back = load<std::uint8_t>(at + size - 1);
    }
    return front ^ std::rotl(back * 0xff51afd7ed558ccd, 29);
  }

  [[nodiscard]] std::string_view at(std::size_t index) const {
    return {bytes_.view().data() + distinct_[index].at, distinct_[index].size};
  }
  void add_distinct(std::string_view value);

  byte_buffer bytes_;
  std::vector<place> distinct_;
  number_list codes_;
};

}  // namespace logchute
