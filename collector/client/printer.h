// Prints records byte for byte for a program, or safely and in colour for a person at a terminal.
#pragma once

#include <optional>
#include <string>

#include "collector/records/pattern.h"
#include "collector/render/line_pattern.h"
#include "collector/render/renderer.h"

namespace logchute {

struct print_options {
  format style = format::text;
  std::string text_pattern;    // if not empty, text is in this spdlog pattern
  bool shows_fields = false;   // each line of text ends with the fields that its message lacks
  bool shows_process = false;  // each line of text starts with the name and the id of its process
  bool shows_lateness = true;  // false if the caller puts records out of order on purpose
  const pattern* highlight = nullptr;  // on a terminal, its matches stand out
};

class printer {
 public:
  // `write` must write to standard output.
  printer(const print_options& options, output::write_callback write);
  printer(const printer&) = delete;
  printer& operator=(const printer&) = delete;

  // If `origin` is not empty, each record is labelled with it, as the name of its source.
  void print(std::uint64_t queue_identity, std::string_view plain_entries,
             std::string_view origin = {});
  // Prints the line "--", except in JSON.
  void print_separator();
  void flush() { out_.flush(); }

 private:
  std::string_view render_line(const record& item);
  void print_labels(const record& item, std::string_view origin);
  void print_raw(const record& item);
  void print_json(const record& item, std::string_view origin);
  void print_text(const record& item);
  void print_line(std::string_view line, std::string_view colored, std::string_view message,
                  level severity);
  void print_highlighted(std::string_view text);
  void print_colored(std::string_view text, std::string_view color);

  const print_options options_;
  const bool terminal_;  // if true, escapes control bytes and labels out-of-order records
  const bool color_;
  std::optional<line_pattern> line_pattern_;
  renderer renderer_;
  output out_;
  std::string scratch_;
  output to_scratch_{[this](std::string_view bytes) { scratch_ += bytes; }};
  std::uint64_t queue_identity_ = 0;
  std::uint64_t newest_seq_ = 0;
};

}  // namespace logchute
