// Encodes records for a client, as binary frames or as JSON.
#pragma once

#include "collector/render/renderer.h"
#include "collector/server/wire.h"
#include "collector/subscribe/outbox.h"

namespace logchute {

void encode_frames(const frame_batch& from, wire& out);

// Writes one JSON object per line. Each fragment of a large record has its own line, so other
// records can come between the fragments.
void encode_json(const frame_batch& from, bool details, wire& out);

// Writes records as JSON with two more keys: "queue" is the queue's identity, and "text" is the
// record as a text log file would show it. Only one thread at a time may use an object.
class detailed_json {
 public:
  // Writes a comma, and then the members "queue" and "text".
  void write_details(std::uint64_t queue_identity, const record& item, output& out);
  // Writes a whole object, with the record's "template" too. A message of over `most_bytes` is cut.
  // The object then also has the message's full "size", and a "command" that prints the message.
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
