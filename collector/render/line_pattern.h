// Formats records with an spdlog pattern, as the application would have done: with the
// application's time zone and process id.
#pragma once

#include <memory>
#include <string>

#include "collector/render/output.h"
#include "shared/record/record.h"

namespace logchute {

// Only one thread at a time may use a line_pattern.
class line_pattern {
 public:
  // Throws logchute::error if the pattern lacks the message, or has a flag that a record cannot
  // supply.
  static void check(const std::string& pattern);

  explicit line_pattern(const std::string& pattern);
  ~line_pattern();

  void render(const record& item, output& out);

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace logchute
