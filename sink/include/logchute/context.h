// Adds fields to every record that a thread logs within a scope. <logchute/logger.h> includes this.
//
//   logchute::context request("request_id", id);
//   log->info("paid");   // has the field request_id
#pragma once

#include <iterator>
#include <string_view>

#include "logchute/detail/spdlog_internals.h"
#include "logchute/detail/thread_writer.h"

namespace logchute {

// While a context exists, its field is added to every record that its thread gives to a
// logchute::sink. If two contexts have the same name, the inner hides the outer. Contexts may be
// destroyed in any order and on any thread, but each applies only to the thread that made it.
class context {
 public:
  // Copies the name and the value. An integer, a float or a boolean keeps its type. Any other value
  // becomes the text that "{}" prints.
  template <class T>
  context(std::string_view name, const T& value) : value_(begin(name, value)) {}
  context(const context&) = delete;
  context& operator=(const context&) = delete;
  ~context() { detail::this_thread.context.end(value_); }

 private:
  // A context may be destroyed on another thread, or outlive the thread that made it. So when a
  // thread ends, this destructor releases the thread's references to its remaining context values.
  struct thread_end {
    ~thread_end() { detail::this_thread.context.clear(); }
  };
  static detail::context_chain& chain() {
    [[maybe_unused]] static thread_local const thread_end at_end;
    return detail::this_thread.context;
  }

  template <class T>
  static detail::context_value* begin(std::string_view name, const T& value) {
    using detail::argument_type;
    constexpr argument_type type =
        detail::is_simple<T> ? detail::type_of<detail::simplified_t<T>> : argument_type::text;
    if constexpr (type == argument_type::string) {
      return chain().begin(name, type, detail::measured(detail::simplified(value)));
    } else {
      spdlog::memory_buf_t text;
      spdlog::fmt_lib::format_to(std::back_inserter(text), "{}", value);
      return chain().begin(name, type, {text.data(), text.size()});
    }
  }

  detail::context_value* value_;
};

}  // namespace logchute
