// Makes a log entry from the parts of a record.
#pragma once

#include "shared/record/record.h"

namespace logchute {

// The reverse of decode(). It sets the sizes in the header itself. If the extras describe a whole
// formatted line (line_extra), item.message must be all the text that follows them.
inline void append_record(byte_buffer& out, const record& item, std::uint8_t entry_flags = 0) {
  log_header header = item.header;
  header.process_size = static_cast<std::uint16_t>(item.process.size());
  header.logger_size = static_cast<std::uint16_t>(item.logger.size());
  header.extras_size = static_cast<std::uint16_t>(item.extras.size());
  const auto size =
      static_cast<std::uint32_t>(sizeof header + item.process.size() + item.logger.size() +
                                 item.extras.size() + item.message.size());
  char* const body = append_entry(out, {item.seq, size, entry_kind::log, entry_flags, 0});
  put(put(put(put(store(body, header), item.process), item.logger), item.extras), item.message);
}

}  // namespace logchute
