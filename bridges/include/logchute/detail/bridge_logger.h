// What the bridges for Abseil and glog share: the logger that they write to.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

#include "logchute/logchute.h"

namespace logchute {
namespace detail {

class bridge_logger {
 public:
  bridge_logger(const std::string& queue, const char* name)
      : own_sink_(logchute_open(queue.c_str(), nullptr)),
        logger_(own_sink_ ? logchute_get_logger(own_sink_.get(), name) : nullptr) {
    if (logger_ == nullptr) fail(logchute_last_error());
  }
  explicit bridge_logger(logchute_logger* borrowed) : logger_(borrowed) {
    if (logger_ == nullptr)
      fail("the bridge's logger is NULL; check what logchute_open() returned");
  }

  void write(int level, const char* file, int line, const char* message, std::size_t size) const {
    logchute_call call{};
    call.struct_size = sizeof call;
    call.level = level;
    call.file = file;
    call.line = line;
    logchute_write(logger_, &call, message, size);
  }

 private:
  struct closer {
    void operator()(logchute_sink* sink) const { logchute_close(sink); }
  };

  [[noreturn]] static void fail(const char* reason) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    throw std::runtime_error(reason);
#else
    std::fprintf(stderr, "logchute: %s\n", reason);
    std::abort();
#endif
  }

  std::unique_ptr<logchute_sink, closer> own_sink_;
  logchute_logger* logger_;
};

}  // namespace detail
}  // namespace logchute
