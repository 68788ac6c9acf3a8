// The values of one thread's logchute::context scopes (sink/context_chain.cpp).
//
// A value is on the heap, and belongs both to its scope and to the thread that made it. So a scope
// may end in any order, on any thread, and before or after its own thread has ended.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "logchute/detail/arguments.h"
#include "logchute/detail/kept_block.h"

namespace logchute::detail {

struct context_value;

// A linked list of one thread's context values, innermost first. Only that thread may use it.
struct context_chain {
  // Adds a value. The caller must later pass the result to end(), which may be called on the list
  // of any thread.
  context_value* begin(std::string_view name, argument_type type, std::string_view text);
  void end(context_value* value) noexcept;
  // Releases the thread's references to all its values. It is called when the thread ends.
  void clear() noexcept;

  // Appends the values, as key-value fields, to the record that is being written in `block`. The
  // comment on entry_flag::has_fields gives the layout. Returns the new size of the record's body,
  // or 0 if the block has no room.
  std::size_t try_put(const kept_block& block, std::size_t body_size) const noexcept;

  context_value* innermost;
  // Set while the thread is using the list. A signal handler must then not free any value.
  mutable bool in_use;
};

// If `hides` is true, the thread's contexts add no fields while this object exists.
class hidden_contexts {
 public:
  hidden_contexts(context_chain& chain, bool hides)
      : chain_(chain), hidden_(hides ? std::exchange(chain.innermost, nullptr) : nullptr) {}
  hidden_contexts(const hidden_contexts&) = delete;
  hidden_contexts& operator=(const hidden_contexts&) = delete;
  ~hidden_contexts() {
    if (hidden_ != nullptr) chain_.innermost = hidden_;
  }

 private:
  context_chain& chain_;
  context_value* hidden_;
};

}  // namespace logchute::detail
