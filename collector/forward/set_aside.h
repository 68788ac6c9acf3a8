// The set-aside file holds the records that a log server has permanently refused, as JSON lines.
#pragma once

#include <memory>
#include <string>

#include "collector/forward/delivery.h"
#include "collector/platform/output_file.h"

namespace logchute {

// At this size the file is renamed to PATH.1, replacing any older one.
constexpr std::uint64_t set_aside_limit = 128 * MiB;

// Appends the refusals to the file. Throws logchute::error, perhaps after writing some of them.
void set_aside(const std::string& path, const std::vector<refusal>& refusals,
               const std::vector<std::string>& dropped_fields = {},
               std::uint64_t limit = set_aside_limit);

// Refused records may also be in the rotated file, or in the work file of `logchute resend`.
inline std::string older_set_aside(const std::string& path) { return path + ".1"; }
inline std::string resending_set_aside(const std::string& path) { return path + ".resending"; }
bool has_set_aside(const std::string& path);

// Adds a newline if a crash or a full disk left the last line incomplete, so that the next line
// stays readable.
void end_last_line(platform::output_file& file);

// A record that was parsed from a line of the set-aside file.
class set_aside_record {
 public:
  // Returns null if the line is incomplete, has only a count of refusals, or has a newer version.
  static std::unique_ptr<set_aside_record> parse(std::string_view line);

  // The string views in the result point into this object.
  [[nodiscard]] outgoing get() const;

 private:
  outgoing numbers_;
  std::string process_;
  std::string logger_;
  std::string message_;
  std::string extras_;
};

}  // namespace logchute
