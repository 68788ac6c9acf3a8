#include "crash_handler/report.h"

#include <algorithm>

namespace logchute::crash {
namespace {

// Appends `text` with its line ends escaped, so that no part of it can look like a stack frame.
void add_on_one_line(record_text& into, std::string_view text) {
  for (std::size_t end = 0; (end = text.find_first_of("\r\n")) != std::string_view::npos;) {
    into << text.substr(0, end) << (text[end] == '\r' ? "\\r" : "\\n");
    text.remove_prefix(end + 1);
  }
  into << text;
}

void add_frame(record_text& into, std::uint64_t depth, const stack_frame& frame) {
  into << "\n  #" << decimal{depth} << " ";
  if (!frame.function.empty()) into << frame.function << " ";
  if (!frame.module.path.empty()) into << frame.module.path << "+";
  into << hexadecimal{frame.address - frame.module.base};
  if (frame.count > 1) into << " (" << decimal{frame.count} << " times)";
}

// Whether this is the first frame in its module, and that module has a build id.
bool has_new_build_id(std::span<const stack_frame> frames, std::size_t index) {
  const module_info& own = frames[index].module;
  return !own.build_id.empty() &&
         std::ranges::none_of(frames.first(index), [&](const stack_frame& earlier) {
           return earlier.module.base == own.base && !earlier.module.build_id.empty();
         });
}

}  // namespace

bool stack_trace::add(std::uintptr_t address) {
  constexpr std::uint32_t most_repeats = 1'000'000;  // a damaged stack may never end
  const bool repeats = size_ != 0 && frames_[size_ - 1].address == address;
  is_cut_ = repeats ? frames_[size_ - 1].count == most_repeats : size_ == frames_.size();
  if (is_cut_) return false;
  if (!repeats) frames_[size_++] = {.address = address};
  ++frames_[size_ - 1].count;
  return true;
}

void stack_trace::clear() {
  size_ = 0;
  is_cut_ = false;
}

void report::clear() {
  cause.clear();
  thread_name.clear();
  stack.clear();
  problems.clear();
}

void report::print(record_text& into) const {
  into.clear();
  add_on_one_line(into, cause);
  into << " in thread " << decimal{thread};
  if (!thread_name.empty()) {
    add_on_one_line(into << " \"", thread_name);
    into << "\"";
  }

  // Stop printing frames early enough to leave room for the text in `problems` and for the build
  // ids.
  constexpr std::size_t longest_line = KiB;
  const std::span<const stack_frame> frames = stack.frames();
  std::size_t reserved = problems.size() + 2 * longest_line;
  std::size_t printed = 0;
  for (std::uint64_t depth = 0;
       printed < frames.size() && into.size() + reserved < record_text::capacity; ++printed) {
    const stack_frame& frame = frames[printed];
    add_frame(into, depth, frame);
    depth += frame.count;
    if (has_new_build_id(frames, printed)) {
      reserved += frame.module.path.size() + frame.module.build_id.size() + 16;
    }
  }
  if (printed < frames.size() || stack.is_cut()) into << "\n  (more frames follow)";
  into << problems;
  for (std::size_t i = 0; i < printed; ++i) {
    if (!has_new_build_id(frames, i)) continue;
    into << "\n  build id " << frames[i].module.build_id << " " << frames[i].module.path;
  }
}

}  // namespace logchute::crash
