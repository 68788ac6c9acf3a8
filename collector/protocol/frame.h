// The binary form of a stream. docs/internals/stream-format.md describes each byte.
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

// A client steps over a kind that it does not know.
enum class frame_kind : std::uint32_t {
  records = 1,    // whole plain entries
  fragment = 2,   // a fragment_header, then the next bytes of one plain entry
  cancel = 3,     // discard the fragments so far; the payload is a loss entry that says so
  heartbeat = 4,  // no payload
  end = 5,        // no payload; all that was asked for has been sent
};

struct frame_header {
  std::uint32_t size;  // of the payload
  frame_kind kind;
  position after;  // where the subscriber stands once it has dealt with this frame
};
static_assert(sizeof(frame_header) == 40);

struct fragment_header {
  std::uint64_t offset;
  std::uint64_t entry_size;
};
static_assert(sizeof(fragment_header) == 16);

// A frame holds at most one write's worth of records, plus one more that is not large. The limits
// on the options keep that below this size.
constexpr std::uint64_t largest_payload = 32 * MiB;

}  // namespace logchute
