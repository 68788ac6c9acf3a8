// Lays out the body of a log record as a list of string views (pieces), so that its text need not
// be copied. Such a body is self-contained. It is used when a record cannot take the compact form,
// which shares data with other records in the same block of the queue. One example is a record that
// does not fit in one block.
#pragma once

#include <array>
#include <span>
#include <string>

#include "shared/record/log_format.h"
#include "sink/call_writer.h"

namespace logchute::detail {

// The log call's format string and key-value fields, which a record keeps besides its message. Each
// may be empty.
struct call_structure {
  std::string_view format;
  std::string_view fields;  // from field_list::finish(); at most about a quarter of `max_size`
};

class log_pieces {
 public:
  // If the body would be larger than `max_size`, the message is cut, and ends with a marker.
  log_pieces(const log_header& header, std::uint32_t writer, std::string_view process,
             std::string_view logger, const log_source& source, const call_structure& structure,
             std::string_view message, const formatted_line* line, std::size_t max_size);
  log_pieces(const log_pieces&) = delete;
  log_pieces& operator=(const log_pieces&) = delete;

  [[nodiscard]] std::span<const std::string_view> view() const { return {pieces_.data(), count_}; }

 private:
  void add(std::string_view piece);
  void add_extra(extra_header& header, std::string_view bytes);
  void add_source(const log_source& source, std::size_t longest);
  void add_line(std::string_view message, const formatted_line& formatted, std::size_t room);
  std::size_t add_cut(std::string_view text, std::size_t room);

  log_header header_;
  writer_extra writer_;
  struct {
    extra_header header;
    source_extra body;
  } source_{};
  struct {
    extra_header header;
    line_extra body;
  } line_{};
  extra_header format_{extra_tag::format, 0};
  extra_header fields_{extra_tag::fields, 0};
  std::string marker_;  // the text that ends a cut message; `pieces_` points to it

  std::array<std::string_view, 17> pieces_;
  std::size_t count_ = 0;
  std::size_t size_ = 0;
};

}  // namespace logchute::detail
