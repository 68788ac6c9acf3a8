// Parses a backend's JSON reply within a memory limit. Without a limit, the parsed tree could take
// 25 times as much memory as the text.
#pragma once

#include <algorithm>
#include <boost/json/parser.hpp>
#include <boost/json/static_resource.hpp>
#include <memory>
#include <string_view>

#include "shared/util/bytes.h"

namespace logchute {

class bounded_json {
 public:
  bounded_json(std::string_view text, std::size_t limit)
      : size_(std::min<std::uint64_t>(limit, 64 * (KiB + text.size()))),
        buffer_(new unsigned char[size_]),
        memory_(buffer_.get(), size_),
        value_(boost::json::storage_ptr(&memory_)) {
    boost::json::parse_options lenient;
    lenient.allow_invalid_utf8 = true;
    boost::json::parser parser(&memory_, lenient);
    parser.reset(&memory_);
    try {
      boost::system::error_code malformed;
      parser.write(text.data(), text.size(), malformed);
      if (!malformed) value_ = parser.release();
    } catch (const std::bad_alloc&) {
      over_limit_ = true;
    }
  }

  // Null if the text is not JSON, or is over the limit.
  [[nodiscard]] const boost::json::value& value() const { return value_; }
  [[nodiscard]] bool over_limit() const { return over_limit_; }

 private:
  std::size_t size_;
  std::unique_ptr<unsigned char[]> buffer_;  // not cleared, so only the part in use takes memory
  boost::json::static_resource memory_;
  boost::json::value value_;
  bool over_limit_ = false;
};

}  // namespace logchute
