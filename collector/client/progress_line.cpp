#include "collector/client/progress_line.h"

#include <fmt/format.h>

#include "collector/platform/output_file.h"
#include "collector/platform/terminal.h"
#include "shared/record/record.h"
#include "shared/util/units.h"

namespace logchute {

progress_line::progress_line(bool wanted) {
  if (wanted && platform::messages_go_to_terminal() &&
      (platform::output_is_terminal() ||
       platform::output_file::standard_output().atomic_size() == 0)) {
    thread_ = std::thread([this] { show_until_finished(); });
  }
}

void progress_line::count_matches(std::string_view plain_entries) {
  if (!thread_.joinable()) return;
  std::uint64_t count = 0;
  for (const entry each : entries(plain_entries)) count += decode(each).lost == 0 ? 1 : 0;
  matches_.fetch_add(count, std::memory_order_relaxed);
}

void progress_line::hide() {
  const platform::mutex_lock lock(mutex_);
  last_output_ = std::chrono::steady_clock::now();
  if (shown_size_ == 0) return;
  platform::write_message('\r' + std::string(std::exchange(shown_size_, 0), ' ') + '\r');
}

void progress_line::finish() {
  if (!thread_.joinable()) return;
  {
    const platform::mutex_lock lock(mutex_);
    finished_ = true;
  }
  finishing_.notify_one();
  thread_.join();
  hide();
}

void progress_line::show_until_finished() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (platform::mutex_lock lock(mutex_); !finished_; finishing_.wait_for(lock, 250ms)) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_output_ < 1s) continue;
    std::string line = fmt::format("\rsearching for {} s", (now - start) / 1s);
    if (const std::uint64_t matches = matches_.load(std::memory_order_relaxed); matches != 0) {
      line += fmt::format(": {} so far", count_of(matches, "record"));
    }
    shown_size_ = line.size();
    platform::write_message(line);
  }
}

}  // namespace logchute
