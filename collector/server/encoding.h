// Encodes records for a client, as binary frames or as JSON.
#pragma once

#include "collector/render/renderer.h"
#include "collector/server/wire.h"
#include "collector/subscribe/outbox.h"

namespace logchute {

void encode_frames(const frame_batch& from, wire& out);

// Writes one JSON object per line. Each fragment has its own line, so other records can come
// between.
void encode_json(const frame_batch& from, bool details, wire& out);

// Writes records as JSON with two more keys: "queue", and "text" for the line of a text file. For
// one thread at a time.
class detailed_json {
 public:
  // Writes a comma, and then the members "queue" and "text".
  void write_details(std::uint64_t queue_identity, const record& item, output& out);
  // Writes a whole object, with the record's "template" too. A message of over `most_bytes` is cut.
  // The object then has its "size", and the "command" that prints all of it.
  void write_cut(std::uint64_t queue_identity, record item, std::size_t most_bytes,
                 std::string_view queue_option, output& out);

 private:
  renderer json_{format::json};
  renderer text_{format::text};
  record_fields fields_;
  std::string line_;
  output line_output_{[this](std::string_view bytes) { line_ += bytes; }};
};

}  // namespace logchute
