// Turns records into text or JSON. The bytes depend only on the record and the format, never on the
// collector's clock, zone or locale. Recovery after a crash relies on that: it renders the records
// again, and compares them with the file.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "collector/base/values.h"
#include "collector/render/output.h"
#include "collector/render/record_fields.h"
#include "collector/render/time_text.h"
#include "shared/record/record.h"

namespace logchute {

// These functions write a comma and the JSON member "died" or "fields". They write nothing if the
// record does not say how a process died, or if there are no fields.
void append_json_death(const record_details& details, output& out);
void append_json_fields(std::span<const field> fields, output& out);

// Only one thread at a time may use a renderer.
class renderer {
 public:
  // JSON leaves out the fields whose names match one of the globs in `dropped_fields`.
  explicit renderer(format style, std::vector<std::string> dropped_fields = {})
      : style_(style), fields_(std::move(dropped_fields)) {}

  void render(const record& item, output& out);
  // Like render(), but with another message. The record keeps its fields, even those that were
  // extracted from its original message.
  void render_with_message(record item, std::string_view message, output& out);
  // Renders each record in `bytes`, which has the plain form of shared/record/entry.h.
  void render_all(std::string_view bytes, output& out);
  // Writes the record's JSON keys and values without the braces around them, so that the caller
  // can add members of its own to the object.
  void render_json_members(const record& item, output& out) {
    render_json_members(item, fields_.of(item), out);
  }
  // Like the function above, but with these fields in the place of the record's own.
  void render_json_members(const record& item, std::span<const field> fields, output& out);

  // Writes the default pattern up to the message: "[2027-01-01 09:30:00.000] [orders] [info] ".
  // Writes at most prefix_limit(item) bytes, and returns their end. Sets `*level_at` to the start
  // of the level's name.
  char* put_prefix(char* to, const record& item, char** level_at = nullptr);
  static std::size_t prefix_limit(const record& item) {
    return 64 + item.logger.size() + item.extras.size();
  }

 private:
  bool render_plain(const entry& item, output& out);
  void render_json(const record& item, std::span<const field> fields, output& out);
  void render_text(const record& item, output& out);

  format style_;
  time_text time_;
  record_fields fields_;

  // A cache of the text before the message. Under load, most records have the same text there as a
  // recent record.
  struct known_prefix {
    std::uint64_t start_ns = 0;  // the start of the prefix's millisecond
    std::int32_t utc_offset = 0;
    std::uint32_t size = 0;
    std::uint64_t shape = UINT64_MAX;  // the level, flags and sizes in the log_header
    std::array<char, 32> logger{};
    std::array<char, 80> text{};
  };
  std::array<known_prefix, 16> prefixes_;
};

}  // namespace logchute
