// Reads the columns of a chunk of version 1, which release 0.2.0 wrote. They are described in
// docs/internals/journal-format.md.
#pragma once

#include "collector/journal/chunk.h"

namespace logchute {

// Appends the chunk's records to `plain`. Returns false if they are damaged.
[[nodiscard]] bool decode_version_1(const chunk_header& stored, std::string_view frames,
                                    byte_buffer& plain);

}  // namespace logchute
