#include "crash_handler/exception_text.h"

#include <cstdlib>
#include <string>
#include <typeinfo>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace logchute::crash {
namespace {

// Appends the name of the current exception's type. Call this function only in a catch block.
// `known` is the exception if it is a std::exception, and otherwise null.
void add_type([[maybe_unused]] const std::exception* known, cause_text& into) {
#if __has_include(<cxxabi.h>)
  const std::type_info* const type = abi::__cxa_current_exception_type();
#else
  const std::type_info* const type = known != nullptr ? &typeid(*known) : nullptr;
#endif
  if (type != nullptr) into << " " << demangled(type->name());
}

void add_message(const char* message, cause_text& into) {
  if (message != nullptr) into << ": " << message;
}

}  // namespace

name_text demangled(const char* name) {
#if __has_include(<cxxabi.h>)
  if (char* const readable = abi::__cxa_demangle(name, nullptr, nullptr, nullptr)) {
    const name_text result = name_text() << readable;
    std::free(readable);
    return result;
  }
#endif
  return name_text() << name;
}

void describe_exception(const std::exception_ptr& thrown, cause_text& into) {
  if (!thrown) {
    into << "std::terminate() was called without an exception";
    return;
  }
  into << "uncaught exception";
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& standard) {
    add_type(&standard, into);
    add_message(standard.what(), into);
  } catch (const std::string& text) {
    into << " std::string: " << text;
  } catch (const char* text) {
    add_type(nullptr, into);
    add_message(text, into);
  } catch (...) {
    add_type(nullptr, into);
  }
}

}  // namespace logchute::crash
