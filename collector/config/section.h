// Settings as they were written, on the command line or in a file, before their values are parsed.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/option_set.h"

namespace logchute {

struct section;

struct setting {
  std::string key;     // in lower case, with dashes
  std::string where;   // "app.toml:12", or empty for the command line
  std::string folder;  // where relative paths start; empty for the working directory
  std::vector<std::string> values;
  std::vector<section> tables;

  // "app.toml:12: rotate-size", or "--rotate-size".
  [[nodiscard]] std::string label() const { return (where.empty() ? "--" : where + ": ") + key; }
};

struct section {
  std::string where;
  std::vector<setting> settings;

  [[nodiscard]] const setting* find(std::string_view key) const;
  // Returns this section's settings, and each setting of `base` that this section does not
  // override.
  [[nodiscard]] section over(const section& base) const;
  // only() keeps the settings whose keys are in `options`. without() keeps the other settings.
  [[nodiscard]] section only(const option_set& options) const;
  [[nodiscard]] section without(const option_set& options) const;
};

// Collects errors and warnings, so that one run can show all of them.
class diagnostics {
 public:
  void add(const std::string& label, const std::string& text);
  // Adds the logchute::error that `action` throws, if it does.
  void check(const std::string& label, const std::function<void()>& action);
  // Reports every error but the last, and throws the last. The exception is a usage_error if all
  // the errors are in command-line flags.
  void throw_if_any() const;
  // Whether this setting, which may be null, already has an error. If so, the caller need not also
  // report that its value is missing.
  [[nodiscard]] bool refused(const setting* given) const;

  // Call this for each output or queue that has or inherits the setting, which may be null. The
  // setting gets a warning only if no call says that it is used.
  void note_use(const setting* given, bool used, const std::string& why_not);
  // Adds a warning about a setting that is allowed, but may be a mistake.
  void warn(const std::string& label, const std::string& text) {
    warnings_.insert(label + ": " + text);
  }
  // Reports the warnings and the unused settings. Pass `flags_only` if only some of the file's
  // queues were loaded, since the others may use the file's settings.
  void report_warnings(bool flags_only) const;

 private:
  std::map<std::string, std::string> unused_;  // by label: the reason, or empty if it is used
  std::set<std::string> warnings_;
  std::vector<std::string> lines_;
  bool wrong_usage_ = true;
};

// Gives each value to its option's parser. Only the keys in `tabled` may hold tables, which the
// caller must then read itself.
void apply(const section& given, const option_set& options, diagnostics& found,
           const std::vector<std::string>& tabled = {});

// Adds to `inner` each option that only `outer` has. Using one gives an error that says where it
// belongs.
void add_misplaced(option_set& inner, const option_set& outer);

// Adds `prefix` to each key, if the result is the name of an option. So "topic" in a [[forward]]
// table becomes "forward-topic".
section with_prefix(section given, const std::string& prefix, const option_set& options);

}  // namespace logchute
