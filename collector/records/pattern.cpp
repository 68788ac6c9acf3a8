#include "collector/records/pattern.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/filtered_re2.h>
#include <re2/re2.h>

#include <algorithm>

#include "collector/render/field_text.h"
#include "logchute/queue.h"
#include "shared/util/bytes.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// The limit on bytes × instructions in one call of RE2. At worst, this takes about 0.1 s.
constexpr std::size_t longest_step = 32'000'000;
// A compiled expression with more instructions than this may not fit RE2's cache of states.
constexpr int large_program = 100;

// Whether a search took too long for its size. RE2 is much faster than this limit when its states
// fit in its cache, and much slower when not.
bool is_slow(std::chrono::nanoseconds time, std::size_t bytes) {
  return time > std::max<std::chrono::nanoseconds>(1s, 30ns * bytes);
}

// Searches [from, to). Anchors such as ^ still refer to the whole text.
bool matches(const RE2& compiled, std::string_view text, std::size_t from, std::size_t to) {
  return compiled.Match({text.data(), text.size()}, from, to, RE2::UNANCHORED, nullptr, 0);
}

RE2::Options bounded() {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(256 * KiB);
  return options;
}

std::string literal_prefix_of(const RE2& compiled, bool covers_fields) {
  // PossibleMatchRange() assumes that the match is the whole text. Inside a longer text, \b and \B
  // can match in more places, so its answer is not safe for them.
  static const RE2 word_boundary(R"(\\[bB])", RE2::Latin1);
  std::string least;
  std::string most;
  if (RE2::PartialMatch(compiled.pattern(), word_boundary) ||
      !compiled.PossibleMatchRange(&least, &most, prefilter::longest)) {
    return {};
  }
  least.erase(std::ranges::mismatch(least, most).in1, least.end());
  if (covers_fields) {
    const std::vector<std::string_view> parts = copied_parts(least);
    least = parts.empty() ? "" : std::string(parts.front());
  }
  return least.size() < prefilter::shortest ? "" : least;
}

// Returns an expression for a set of words, one of which is in every match, or null if there is no
// such set. For ".{0,40}timeout" it is "timeout", which RE2 finds about 100 times as fast.
std::shared_ptr<const RE2> coarse_pattern_of(const std::string& expression) {
  re2::FilteredRE2 analysis(3);  // words of under 3 bytes are too common to help
  int id = 0;
  if (analysis.Add(expression, bounded(), &id) != RE2::NoError) return nullptr;
  std::vector<std::string> words;
  analysis.Compile(&words);
  std::vector<int> may_match_without;
  analysis.AllPotentials({}, &may_match_without);
  if (words.empty() || !may_match_without.empty()) return nullptr;

  for (std::string& each : words) each = RE2::QuoteMeta(each);
  // The words are in lower case.
  auto any = std::make_shared<RE2>(fmt::format("(?i){}", fmt::join(words, "|")), bounded());
  return any->ok() && any->ProgramSize() <= large_program ? any : nullptr;
}

}  // namespace

pattern::pattern(const std::string& expression, bool covers_fields)
    : compiled_(std::make_shared<RE2>(expression, bounded())), covers_fields_(covers_fields) {
  if (!compiled_->ok()) {
    throw error(fmt::format("cannot search for \"{}\": {}; the syntax is RE2's", expression,
                            compiled_->error()));
  }
  static const RE2 anchor(R"([$^]|\\[AzbB])", RE2::Latin1);
  looks_around_ = RE2::PartialMatch(expression, anchor);
  static const RE2 loop(R"([*+]|,\})", RE2::Latin1);
  has_loop_ = RE2::PartialMatch(expression, loop);
  // Without a loop, each instruction matches at most one byte. RE2 keeps a literal prefix out of
  // the program, so the expression's length is added.
  program_size_ = static_cast<std::size_t>(compiled_->ProgramSize());
  overlap_ = program_size_ + expression.size();
  window_ = std::max(longest_step / program_size_, 2 * overlap_);
  if (compiled_->ProgramSize() > large_program) coarse_pattern_ = coarse_pattern_of(expression);
  literal_prefix_ = literal_prefix_of(*compiled_, covers_fields);
  if (!literal_prefix_.empty())
    prefilter_ = std::make_shared<prefilter>(std::vector{literal_prefix_});
}

std::string pattern::either(const std::string& first, const std::string& second) {
  const auto group = [](const std::string& expression) {
    static_cast<void>(pattern(expression));
    const std::string closed = "(?:" + expression + ')';
    // An unclosed \Q would make the closing parenthesis literal text, so \E must end it.
    return RE2(closed, bounded()).ok() ? closed : "(?:" + expression + "\\E)";
  };
  return group(first) + '|' + group(second);
}

// One call of RE2, which cannot be interrupted.
bool pattern::step(std::string_view text, std::size_t from, std::size_t to, duration* spent) const {
  if (search_scope* scope = search_scope::current()) {
    scope->before_step(text, std::uint64_t{to - from} * program_size_);
  }
  const auto match = [&] {
    // Skip the cheaper coarse_pattern_ where found_in_prefixes() must time the real expression.
    const bool try_coarse = coarse_pattern_ && (!has_loop_ || text.size() <= window_);
    return (!try_coarse || matches(*coarse_pattern_, text, from, to)) &&
           matches(*compiled_, text, from, to);
  };
  if (spent == nullptr) return match();
  const auto start = std::chrono::steady_clock::now();
  const bool found = match();
  *spent += std::chrono::steady_clock::now() - start;
  return found;
}

// Searches in overlapping windows. It finds every match that is no longer than overlap_.
bool pattern::found_in_windows(std::string_view text, duration& spent) const {
  for (std::size_t from = 0;; from += window_ - overlap_) {
    const std::size_t to = std::min(from + window_, text.size());
    if (step(text, from, to, &spent)) return true;
    if (to == text.size()) return false;
  }
}

// A match longer than overlap_ needs one search of the whole text, which cannot be interrupted. To
// estimate its cost first, this searches longer and longer prefixes. It throws if any of those was
// slow, or if `for_windows`, the time that found_in_windows() took, is too long.
bool pattern::found_in_prefixes(std::string_view text, duration for_windows) const {
  constexpr int growth = 4;
  if (is_slow(for_windows, text.size())) throw search_too_costly();
  std::size_t divisor = 1;
  while (text.size() / divisor > window_) divisor *= growth;
  for (; divisor > 1; divisor /= growth) {
    duration spent{};
    const std::size_t size = text.size() / divisor;
    if (step(text, 0, size, &spent)) return true;
    if (is_slow(spent * growth, size * growth)) throw search_too_costly();
  }
  return step(text, 0, text.size());
}

bool pattern::found_in(std::string_view text) const {
  if (text.size() <= window_ || search_scope::current() == nullptr) {
    return step(text, 0, text.size());
  }
  if (coarse_pattern_ && !matches(*coarse_pattern_, text, 0, text.size())) return false;
  duration spent{};
  return found_in_windows(text, spent) || (has_loop_ && found_in_prefixes(text, spent));
}

bool pattern::found_with_fields(const record& item) const {
  if (item.extras.empty()) return false;
  // A large message is not copied, so a match cannot then cover both the message and the fields.
  std::string line(item.message.size() <= 64 * KiB ? item.message : "");
  const std::size_t before = line.size();
  append_unshown_fields(item, line);
  return line.size() != before && found_in(line);
}

bool pattern::may_be_within(std::string_view bytes) const {
  if (prefilter_ && find_literal_prefix(bytes) == std::string_view::npos) return false;
  if (covers_fields_) return true;  // the printed form of fields is not in `bytes`
  // A batch of this size holds only one record, so a search here would only be repeated later.
  const bool single = bytes.size() > 2 * MiB;
  return looks_around_ || single || (has_loop_ && bytes.size() > window_) || found_in(bytes);
}

const std::string& pattern::expression() const { return compiled_->pattern(); }

std::string_view pattern::find(std::string_view text, std::size_t from) const {
  re2::StringPiece match;
  if (!compiled_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match,
                        1)) {
    return {};
  }
  return {match.data(), match.size()};
}

}  // namespace logchute
