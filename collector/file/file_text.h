// Which records a file holds, and how they look there.
#pragma once

#include <string>

#include "collector/render/renderer.h"

namespace logchute {

struct file_options {
  enum class part : std::uint8_t {
    all,
    small,  // and one line in the place of each large record
    large,
  };

  std::string path;  // "-" is standard output
  format style = format::text;
  bool terminal = false;  // logged text must not drive it
  part holds = part::all;
  std::uint64_t large_size = 0;  // unless it holds all: records over this are large
  std::string large_file;        // if it holds the small ones: where the large ones are
};

class file_text {
 public:
  explicit file_text(const file_options& options) : options_(options), renderer_(options.style) {}

  // The same entries always give the same bytes.
  void render(std::string_view plain_entries, output& out);

 private:
  void render_part(std::string_view plain_entries, output& out);
  void render_stand_in(record large, output& out);

  file_options options_;
  renderer renderer_;
};

}  // namespace logchute
