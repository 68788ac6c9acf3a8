// Second processes for the tests: this program again, playing a role. If $LOGCHUTE_TEST_PEER names
// another build of it, that one plays them.
#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "logchute/queue.h"
#include "tests/portable/platform/os.h"
#include "tests/support/eventually.h"
#include "tests/support/files.h"

namespace logchute::test {

using os::words;

// For what must happen. Only a failing test waits this long.
constexpr std::chrono::seconds patience{60};

// Something that a child can do. Define it at namespace scope. If it throws, the child fails.
class role {
 public:
  role(std::string name, std::function<void(const words&)> play);
  [[nodiscard]] words command(const words& arguments) const;

 private:
  std::string name_;
};

// For a role: tells the parent that it has got this far, and waits to be killed.
[[noreturn]] void hold_still();
// For a role: throws unless it is true.
void require(bool condition);

// Killed, if need be, when this goes.
class child {
 public:
  child(const role& part, const words& arguments);
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child() { kill(); }

  [[nodiscard]] std::uint32_t id() const { return process_.id; }
  // Waits for it to call hold_still().
  [[nodiscard]] bool holds_still() const;
  // Waits for it to end.
  [[nodiscard]] bool succeeds();
  void kill();

 private:
  temp_folder folder_;
  os::process process_{};
  std::optional<int> status_;
};

// The next record, or words that no test writes.
std::string next_record(reader& from);

// Matches a function that throws logchute::error with these words in it.
inline auto refuses(const std::string& cause) {
  return testing::ThrowsMessage<error>(testing::HasSubstr(cause));
}

}  // namespace logchute::test
