// The functions of <logchute/logchute.h>. Each checks its arguments, and catches any exception. The
// return value then shows the failure, and logchute_last_error() gives the message.
#include <algorithm>
#include <cstdio>
#include <exception>

#include "c_api/sink.h"
#include "shared/util/errno_keeper.h"
#include "shared/util/utf8.h"
#include "sink/call_format.h"

namespace logchute::c_api {
namespace {

// A plain array has no destructor, so a program may still log while its threads end.
constinit thread_local char last_error[1024] = "";

void set_last_error(std::string_view text) {
  const std::size_t room = sizeof last_error - 1;
  last_error[text.copy(last_error, text.size() <= room ? room : cut_near(text, room - 4))] = '\0';
}

// Runs `work`. Returns 0, or -1 if it throws.
template <class Work>
LOGCHUTE_ALWAYS_INLINE int catching(const Work& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& thrown) {
    set_last_error(thrown.what());
  } catch (...) {
    // pthread_cancel() unwinds the stack with something that is not a C++ exception. It must be
    // thrown again, or the program aborts.
    if (!std::current_exception()) throw;
    set_last_error("on_notice threw an exception");
  }
  return -1;
}

// Like catching(), but also restores errno afterwards.
template <class Work>
int guarded(const Work& work) {
  const errno_keeper keeper;
  return catching(work);
}

[[noreturn]] LOGCHUTE_NEVER_INLINE void reject_null(const char* name) {
  throw error(std::string(name) + " is NULL");
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) reject_null(name);
  return *pointer;
}

bool is_level(int value, int highest) { return value >= LOGCHUTE_TRACE && value <= highest; }

[[noreturn]] LOGCHUTE_NEVER_INLINE void reject_level(int value) {
  throw error(std::to_string(value) + " is not a level; use LOGCHUTE_TRACE to LOGCHUTE_CRITICAL");
}

// Checks a struct from a program that was built with another release's header. That struct may be
// longer than ours, if the program uses none of the members that we lack. No release had a shorter
// struct yet.
LOGCHUTE_NEVER_INLINE void check_other_size(std::string_view type, const void* given,
                                            std::size_t its_size, std::size_t our_size) {
  constexpr std::size_t largest = 1024;
  if (its_size < our_size || its_size > largest) {
    throw error("struct_size is " + std::to_string(its_size) + "; set it to sizeof(" +
                std::string(type) + ')');
  }
  const std::string_view bytes(static_cast<const char*>(given), its_size);
  if (bytes.find_first_not_of('\0', our_size) != std::string_view::npos) {
    throw error("this library does not know a member that is set in " + std::string(type) +
                "; upgrade the library");
  }
}

template <class Struct>
const Struct& checked(const Struct* given, const char* type) {
  const std::size_t size = required(given, type).struct_size;
  if (size != sizeof(Struct)) check_other_size(type, given, size, sizeof(Struct));
  return *given;
}

// Checks what all log calls have in common, and runs `write` unless the logger ignores the level.
template <class Write>
LOGCHUTE_ALWAYS_INLINE int log_call(logchute_logger* logger, const logchute_call* call,
                                    const Write& write) {
  const int result = catching([&] {
    const logchute_logger& to = required(logger, "the logger");
    const int severity = checked(call, "logchute_call").level;
    if (!is_level(severity, LOGCHUTE_CRITICAL)) reject_level(severity);
    if (to.should_log(severity)) write();
  });
  if (result != 0 && logger != nullptr) guarded([&] { logger->sink.note_failed_call(last_error); });
  return result;
}

// A message that vsnprintf() has made. It allocates memory only if the message is long.
class printed_message {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the used part of short_ is read
  LOGCHUTE_PRINTF(2, 0) printed_message(const char* format, va_list arguments) {
    const int size = print(short_, sizeof short_, format, arguments);
    if (size < 0) {
      text_ = long_ = std::string("[logchute: cannot format] ") + format;
    } else if (static_cast<std::size_t>(size) < sizeof short_) {
      text_ = {short_, static_cast<std::size_t>(size)};
    } else {
      long_.resize(size);
      print(long_.data(), long_.size() + 1, format, arguments);
      text_ = long_;
    }
  }
  printed_message(const printed_message&) = delete;
  printed_message& operator=(const printed_message&) = delete;

  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  LOGCHUTE_PRINTF(3, 0)
  static int print(char* to, std::size_t room, const char* format, va_list arguments) {
    const errno_keeper keeper;
    va_list copy;
    va_copy(copy, arguments);
    const int size = std::vsnprintf(to, room, format, copy);
    va_end(copy);
    return size;
  }

  char short_[512];
  std::string long_;
  std::string_view text_;
};

}  // namespace
}  // namespace logchute::c_api

using namespace logchute;
using namespace logchute::c_api;

const char* logchute_last_error() { return last_error; }

logchute_sink* logchute_open(const char* queue, const logchute_options* options) {
  logchute_sink* sink = nullptr;
  guarded([&] {
    sink = new logchute_sink(detail::or_empty(queue), options != nullptr
                                                          ? checked(options, "logchute_options")
                                                          : logchute_options{});
  });
  return sink;
}

int logchute_flush(logchute_sink* sink, int timeout_ms) {
  return guarded([&] {
    if (timeout_ms < 0) throw error("timeout_ms is negative; give the longest time to wait");
    if (!required(sink, "the sink")
             .writer()
             .wait_for_files(std::chrono::milliseconds(timeout_ms))) {
      throw error("no collector has written the records within " + std::to_string(timeout_ms) +
                  " ms; they wait in the queue, and `logchute stat` says why");
    }
  });
}

uint64_t logchute_refused(const logchute_sink* sink) {
  return sink != nullptr ? sink->writer().refused() : 0;
}

void logchute_close(logchute_sink* sink) {
  guarded([&] { delete sink; });
}

logchute_logger* logchute_get_logger(logchute_sink* sink, const char* name) {
  logchute_logger* logger = nullptr;
  guarded([&] { logger = &required(sink, "the sink").logger(&required(name, "the name")); });
  return logger;
}

int logchute_set_level(logchute_logger* logger, int level) {
  return guarded([&] {
    if (!is_level(level, LOGCHUTE_OFF)) reject_level(level);
    required(logger, "the logger").own_level = level;
  });
}

int logchute_should_log(const logchute_logger* logger, int level) {
  // Return true for an invalid level, so that the program makes its log call, which reports the
  // error.
  return logger != nullptr && (logger->should_log(level) || !is_level(level, LOGCHUTE_CRITICAL));
}

int logchute_listen_for_levels(logchute_sink* sink) {
  return guarded([&] { required(sink, "the sink").listen_for_levels(); });
}

int logchute_level_override(const logchute_logger* logger) {
  return logger != nullptr ? logger->override_level.load() : logchute_logger::no_override;
}

int logchute_log(logchute_logger* logger, int level, const char* message) {
  const logchute_call call{.struct_size = sizeof call, .level = level};
  return log_call(logger, &call,
                  [&] { logger->sink.write(*logger, call, detail::measured(message)); });
}

int logchute_write(logchute_logger* logger, const logchute_call* call, const char* message,
                   size_t size) {
  return log_call(logger, call, [&] {
    if (size != 0) required(message, "the message");
    logger->sink.write(*logger, *call, {message, size});
  });
}

int logchute_vwritef(logchute_logger* logger, const logchute_call* call, const char* format,
                     va_list arguments) {
  return log_call(logger, call, [&] {
    const printed_message message(&required(format, "the format"), arguments);
    logchute_call with_template = *call;
    if (call->message_template == nullptr) with_template.message_template = format;
    logger->sink.write(*logger, with_template, message.text());
  });
}

int logchute_writef(logchute_logger* logger, const logchute_call* call, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = logchute_vwritef(logger, call, format, arguments);
  va_end(arguments);
  return result;
}
