// Joins a record's fields (named values) into one list. They come from the log call, from the
// thread's logchute::context scopes, and from spdlog's mapped diagnostic context (MDC).
#pragma once

#include <array>

#include "logchute/detail/context_chain.h"
#include "shared/record/fields.h"

namespace logchute::detail {

// This class allocates no memory if the only fields are a few from logchute::context scopes,
// because the caller may be a signal handler.
class joined_fields {
 public:
  // `own` is the list of the call's fields. The joined list takes at most `room` bytes.
  joined_fields(std::string_view own, const context_chain& context, std::string_view mdc,
                std::size_t room = field_list::largest);
  joined_fields(const joined_fields&) = delete;
  joined_fields& operator=(const joined_fields&) = delete;

  [[nodiscard]] std::string_view view() const { return view_; }

 private:
  std::array<char, 1024> small_;
  field_list large_;
  std::string_view view_;
};

}  // namespace logchute::detail
