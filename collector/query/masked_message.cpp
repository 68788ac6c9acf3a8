#include "collector/query/masked_message.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "shared/util/utf8.h"

namespace logchute {
namespace {

constexpr std::size_t longest_masked = 200;

template <class Test>
std::string_view front_run(std::string_view text, Test test) {
  return {text.begin(), std::ranges::find_if_not(text, test)};
}

// A word is a run of letters and digits.
std::string_view front_word(std::string_view text) { return front_run(text, absl::ascii_isalnum); }

bool is_hexadecimal(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, absl::ascii_isxdigit);
}

bool is_number(std::string_view word) {
  const std::size_t digits = front_run(word, absl::ascii_isdigit).size();
  if (digits != 0 && digits == word.size()) return true;
  if (digits != 0 && word[digits] == 'x') return is_hexadecimal(word.substr(digits + 1));
  return word.size() >= 8 && is_hexadecimal(word);
}

// The size of the UUID at the start of `text`, or 0.
std::size_t size_of_uuid(std::string_view text) {
  std::size_t size = 0;
  for (int part = 0; part < 5; ++part) {
    if (part != 0 && (size == text.size() || text[size++] != '-')) return 0;
    const std::string_view word = front_word(text.substr(size));
    if (!is_number(word) && (word.size() != 4 || !is_hexadecimal(word))) return 0;
    size += word.size();
  }
  return size;
}

class masked_text {
 public:
  void add_text(std::string_view text) { text_ += text; }

  // A number includes its sign, and all parts of "1.5" or "10.0.0.1".
  void add_number() {
    if (number_end_ != 0 && text_.size() == number_end_ + 1 && text_.back() == '.') {
      return text_.pop_back();
    }
    if (text_.ends_with('-') && !ends_word(text_.size() - 1)) text_.pop_back();
    number_end_ = (text_ += "{}").size();
  }

  // Whether the text is so long that more input cannot change the part that finish() keeps.
  [[nodiscard]] bool is_full() const { return text_.size() > longest_masked + 8; }
  std::string finish() && {
    text_.resize(cut_near(text_, longest_masked));
    return std::move(text_);
  }

 private:
  [[nodiscard]] bool ends_word(std::size_t at) const {
    return at != 0 &&
           (at == number_end_ || absl::ascii_isalnum(text_[at - 1]) || text_[at - 1] == '_');
  }

  std::string text_;
  std::size_t number_end_ = 0;
};

}  // namespace

std::string masked_message(std::string_view message) {
  masked_text out;
  while (!message.empty() && message[0] != '\n' && message[0] != '\r' && !out.is_full()) {
    std::string_view word = front_word(message);
    if (word.empty()) {
      out.add_text(message.substr(0, 1));
      message.remove_prefix(1);
    } else if (const std::size_t uuid = size_of_uuid(message); uuid != 0 || is_number(word)) {
      out.add_number();
      message.remove_prefix(std::max(uuid, word.size()));
    } else {
      for (message.remove_prefix(word.size()); !word.empty() && !out.is_full();) {
        const std::size_t digits = front_run(word, absl::ascii_isdigit).size();
        digits != 0 ? out.add_number() : out.add_text(word.substr(0, 1));
        word.remove_prefix(std::max<std::size_t>(digits, 1));
      }
    }
  }
  return std::move(out).finish();
}

}  // namespace logchute
