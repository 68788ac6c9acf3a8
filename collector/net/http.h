// The part of HTTP/1.1 needed to stream records: a GET, and a reply that ends with the connection.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "logchute/queue.h"
#include "shared/util/bytes.h"

namespace logchute::http {

constexpr std::size_t largest_head = 16 * KiB;

using pairs = std::vector<std::pair<std::string, std::string>>;

// Why a request is not served. what() is the body of the answer.
class status_error : public error {
 public:
  status_error(unsigned status, const std::string& why) : error(why), status_(status) {}
  [[nodiscard]] unsigned status() const { return status_; }

 private:
  unsigned status_;
};

struct request {
  std::string path;
  pairs query;
  std::string authorization;
  std::string range;
  std::string host;  // as received
};

struct response_head {
  unsigned status = 200;
  pairs fields;

  // Returns the value of the header with this name, or an empty string if there is none.
  [[nodiscard]] std::string field(std::string_view name) const;
};

// Returns nothing if more bytes are needed. Throws status_error for a bad request.
std::optional<request> parse_request(std::string_view bytes);
std::string to_bytes(const request& message, const std::string& host);

// Parses the head and removes it from `bytes`, if the head is complete. Throws logchute::error.
std::optional<response_head> parse_response(std::string_view& bytes);
// Control bytes in a header value are made harmless, so they cannot start a new header.
std::string to_bytes(const response_head& head);

// Returns a whole response, with its body.
std::string to_bytes(response_head head, std::string_view content_type, std::string_view body);
std::string to_bytes(const status_error& refused);

}  // namespace logchute::http
