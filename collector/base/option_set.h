// Defines each option once. The command line, the configuration file, the manual page and shell
// completion all use that definition.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "collector/base/values.h"
#include "shared/util/units.h"

namespace logchute {

struct option_spec {
  enum class shape : std::uint8_t {
    value,  // giving two different values is an error
    list,   // may be repeated
    flag,   // takes no value on the command line; its parser gets "true"
  };

  using parser = std::function<void(const std::string&)>;  // throws logchute::error
  using identifier = std::function<std::string(const std::string&)>;

  std::string names;       // "-n,--lines", or a bare word for a positional argument
  std::string value_name;  // PATH, FILE and DIR mean that it is a path
  std::string help;
  parser parse;
  shape form = shape::value;
  // Optional. Maps all spellings of one value to the same text, for check_repeats().
  identifier identify;
  bool secret = false;  // the value may hold a password, so no message shows it

  // Throws logchute::error if the option takes one value and these values differ.
  void check_repeats(const std::vector<std::string>& values) const;

  [[nodiscard]] bool positional() const { return !names.starts_with('-'); }
  // Returns the long form of the name, such as "--lines".
  [[nodiscard]] std::string long_name() const { return names.substr(names.rfind(',') + 1); }
  [[nodiscard]] bool takes_path() const {
    return value_name == "PATH" || value_name == "FILE" || value_name == "DIR";
  }
};

// Each option keeps a reference to the variable that it sets, which must outlive the parsing.
class option_set {
 public:
  void add(option_spec spec) { specs_.push_back(std::move(spec)); }

  void option(const std::string& names, const std::string& value_name, const std::string& help,
              option_spec::parser parse) {
    add({names, value_name, help, std::move(parse)});
  }
  // Like option(), but the option may be given several times.
  void repeated(const std::string& names, const std::string& value_name, const std::string& help,
                option_spec::parser parse) {
    add({names, value_name, help, std::move(parse), option_spec::shape::list});
  }
  // Adds an option that sets `value` to what parse(text) returns.
  void parsed(const std::string& names, const std::string& value_name, auto& value, auto parse,
              const std::string& help) {
    option(names, value_name, help,
           [&value, parse](const std::string& text) { value = parse(text); });
  }
  void flag(const std::string& names, bool& value, const std::string& help);
  void text(const std::string& names, const std::string& value_name, std::string& value,
            const std::string& help, option_spec::identifier identify = {});
  // An option that may be repeated, or any number of positional arguments.
  void list(const std::string& names, const std::string& value_name,
            std::vector<std::string>& values, const std::string& help);
  void duration(const std::string& names, std::chrono::nanoseconds& value,
                const std::string& help) {
    parsed(names, "TIME", value, parse_duration, help);
  }
  void size(const std::string& names, std::uint64_t& value, std::uint64_t least, std::uint64_t most,
            const std::string& help);
  // Adds an option that takes a duration from 10ms to 1h.
  void timeout(const std::string& names, std::chrono::nanoseconds& value, const std::string& help,
               std::chrono::nanoseconds (*parse)(std::string_view) = parse_duration);
  void level_option(const std::string& names, level& value, const std::string& help) {
    parsed(names, "LEVEL", value, parse_level, help);
  }
  void format_option(format& value, const char* help = "text (the default), message or json") {
    parsed("-o,--output", "FORMAT", value, parse_format, help);
  }

  [[nodiscard]] const std::vector<option_spec>& specs() const { return specs_; }

 private:
  std::vector<option_spec> specs_;
};

}  // namespace logchute
