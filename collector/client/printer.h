// Prints records byte for byte for a program, or safely and in colour for a person at a terminal.
#pragma once

#include <optional>
#include <string>

#include "collector/records/pattern.h"
#include "collector/render/line_pattern.h"
#include "collector/render/renderer.h"

namespace logchute {

class printer {
 public:
  // write() must lead to standard output. On a terminal, the matches of `highlight` stand out.
  printer(format style, output::write_callback write, const pattern* highlight = nullptr);
  printer(const printer&) = delete;
  printer& operator=(const printer&) = delete;

  // From now on, each line of text ends with the fields that its message does not show.
  void show_fields() { shows_fields_ = style_ != format::json; }
  // From now on, each line of text starts with the name and the id of its process.
  void show_process() { shows_process_ = style_ != format::json; }
  // From now on, text is in this spdlog pattern.
  void use_pattern(const std::string& text) { line_pattern_.emplace(text); }
  // Stops labelling records as late, for a caller that has put them out of order on purpose.
  void hide_lateness() { shows_lateness_ = false; }

  // If there is an `origin`, each record says that it came from there.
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

  const format style_;
  const bool terminal_;  // then control bytes are escaped, and records that come late are labelled
  const bool color_;
  const pattern* const highlight_;
  bool shows_fields_ = false;
  bool shows_process_ = false;
  bool shows_lateness_ = true;
  std::optional<line_pattern> line_pattern_;
  renderer renderer_;
  output out_;
  std::string scratch_;
  output to_scratch_{[this](std::string_view bytes) { scratch_ += bytes; }};
  std::uint64_t queue_identity_ = 0;
  std::uint64_t newest_seq_ = 0;
};

}  // namespace logchute
