// Finds the parts of a string that are likely to change from record to record: the *words*, which
// are runs of letters and digits with at least one digit.
#pragma once

#include <span>
#include <vector>

#include "collector/journal/column_format.h"
#include "shared/util/byte_buffer.h"

namespace logchute {

class word_splitter {
 public:
  // Sets pattern() and words(): "took 12 ms" gives "took 0 ms" and "12". False if the text has no
  // digit, or is better stored whole.
  bool split(std::string_view text);

  [[nodiscard]] std::string_view pattern() const { return pattern_.view(); }
  [[nodiscard]] std::span<const std::string_view> words() const { return words_; }

 private:
  byte_buffer pattern_;
  std::vector<std::string_view> words_;
};

// Sets `numbers` to the words' values, if each word's exact text can be rebuilt from its value.
number_style parse_words(std::span<const std::string_view> words, number_list& numbers);

}  // namespace logchute
