// Renders records as the text of a file, in its format or pattern.
#pragma once

#include <optional>

#include "collector/file/file_options.h"
#include "collector/render/line_pattern.h"
#include "collector/render/renderer.h"

namespace logchute {

class file_text {
 public:
  explicit file_text(const file_options& options);

  // The same entries always give the same bytes.
  void render(std::string_view plain_entries, output& out);

  // Whether the record's text has at most `room` bytes.
  bool fits(const entry& item, std::uint64_t room) {
    // A cheap upper bound: JSON escapes a byte as up to six, a field may repeat a part of the
    // message, and each pattern flag may print the whole record.
    const std::uint64_t at_most = (16 + options_.pattern.size()) * (item.body.size() + 512);
    return at_most <= room || size_of(item) <= room;
  }

 private:
  std::uint64_t size_of(const entry& item);
  void render_raw(std::string_view plain_entries, output& out);
  void render_placeholder(record large, output& out);

  file_options options_;
  renderer renderer_;
  std::optional<line_pattern> pattern_;
  output discarded_{[](std::string_view) {}};
};

}  // namespace logchute
