// Makes a log entry from the parts of a record.
#pragma once

#include "shared/record/record.h"

namespace logchute {

// The reverse of decode(). It computes the sizes in the header. If item.extras has a line_extra,
// which describes a whole formatted line, item.message must be all the text after the extras.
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
