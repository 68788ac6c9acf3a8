// What is known about a crash, and the text of its record. Nothing here allocates memory.
#pragma once

#include "crash_handler/fixed_text.h"
#include "shared/util/bytes.h"

namespace logchute::crash {

// Holds text such as "SIGSEGV (address not mapped) at address 0x0".
using cause_text = fixed_text<2 * KiB>;
using name_text = fixed_text<256>;
using record_text = fixed_text<16 * KiB>;

// The program, or one of its shared libraries.
struct module_info {
  std::uintptr_t base = 0;  // subtract this from an address to get the address in the module's file
  fixed_text<512> path;     // empty if the module is not known
  fixed_text<132> build_id;
};

struct stack_frame {
  std::uintptr_t address = 0;  // within the instruction that failed, or that made the call
  std::uint32_t count = 0;     // more than 1 for a function that has called itself
  name_text function;
  module_info module;
};

class stack_trace {
 public:
  // Adds the caller of the last frame. Returns false if there is no room, which ends the walk up
  // the stack.
  bool add(std::uintptr_t address);
  void clear();

  [[nodiscard]] std::span<stack_frame> frames() { return {frames_.data(), size_}; }
  [[nodiscard]] std::span<const stack_frame> frames() const { return {frames_.data(), size_}; }
  [[nodiscard]] bool is_cut() const { return is_cut_; }

 private:
  std::array<stack_frame, 64> frames_{};
  std::size_t size_ = 0;
  bool is_cut_ = false;
};

struct report {
  cause_text cause;
  std::size_t thread = 0;
  name_text thread_name;
  stack_trace stack;
  fixed_text<512> problems;  // a line for each part of the report that is missing

  void clear();
  void print(record_text& into) const;
};

}  // namespace logchute::crash
