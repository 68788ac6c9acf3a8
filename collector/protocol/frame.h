// The binary stream that a subscriber gets. docs/internals/stream-format.md describes each byte.
//
//   frame_header | payload
#pragma once

#include <cstdint>

#include "collector/records/cursor.h"
#include "shared/util/bytes.h"

namespace logchute {

constexpr const char* frames_media_type = "application/vnd.logchute.frames";
// The media type of a response that is one record's entry (shared/record/entry.h), with no frame.
constexpr const char* entry_media_type = "application/vnd.logchute.entry";

// A client skips a frame of a kind that it does not know.
enum class frame_kind : std::uint32_t {
  records = 1,    // whole entries (shared/record/entry.h)
  fragment = 2,   // a fragment_header, then the next bytes of one entry
  cancel = 3,     // discard the fragments so far; the payload is a loss entry that says so
  heartbeat = 4,  // no payload
  end = 5,        // no payload; all that was asked for has been sent
};

struct frame_header {
  std::uint32_t size;  // of the payload
  frame_kind kind;
  position after;  // the subscriber's position after it has processed this frame
};
static_assert(sizeof(frame_header) == 40);

struct fragment_header {
  std::uint64_t offset;
  std::uint64_t entry_size;
};
static_assert(sizeof(fragment_header) == 16);

// A frame holds at most the records of one socket write, plus one record that is not over
// stream_options::large_size. The limits on the options keep their total below this size.
constexpr std::uint64_t largest_payload = 32 * MiB;

}  // namespace logchute
