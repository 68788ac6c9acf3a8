// Lets the owner of a thread pause or abandon the searches that run on it.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>
#include <utility>

namespace logchute {

// Neither of these is a logchute::error: the code that made the search_scope catches them.
struct search_abandoned : std::exception {};
// Deciding whether the text matches would need one long step that cannot be interrupted.
struct search_too_costly : std::exception {};

// Within a scope, this thread's searches go in short steps, and call keep_going() between them
// with the text being searched. If that returns false, the search throws search_abandoned.
class search_scope {
 public:
  using callback = std::function<bool(std::string_view text)>;

  explicit search_scope(callback keep_going)
      : keep_going_(std::move(keep_going)), outer_(std::exchange(current_, this)) {}
  search_scope(const search_scope&) = delete;
  search_scope& operator=(const search_scope&) = delete;
  ~search_scope() { current_ = outer_; }

  // The rest is used by the code that searches. Returns this thread's innermost scope, or null.
  static search_scope* current() { return current_; }

  // `cost` is the number of bytes to search, times the size of the compiled regular expression.
  void before_step(std::string_view text, std::uint64_t cost) {
    cost_ += cost;
    if (cost_ >= cost_between_calls) pause(text);
  }
  // Lets the owner of this thread's scope, if there is one, pause or abandon the search now.
  static void end_step() {
    if (current_ != nullptr) current_->pause({});
  }

 private:
  void pause(std::string_view text) {
    cost_ = 0;
    if (!keep_going_(text)) throw search_abandoned();
  }

  static constexpr std::uint64_t cost_between_calls = 1'000'000;
  static inline thread_local search_scope* current_ = nullptr;

  callback keep_going_;
  search_scope* outer_;
  std::uint64_t cost_ = 0;
};

}  // namespace logchute
