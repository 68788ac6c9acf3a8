// The base class of the backends that send records over HTTP.
#pragma once

#include "collector/forward/backend.h"
#include "collector/forward/credentials.h"

namespace logchute {

class http_backend : public backend {
 public:
  using backend::backend;

  answer send(std::span<const outgoing> records) final;

 protected:
  virtual void encode(std::span<const outgoing> records) = 0;
  virtual answer deliver(std::span<const outgoing> records) = 0;

  // Sends a request with its body compressed, and returns the reply.
  http_reply request(std::string_view method, const std::string& target,
                     std::string_view content_type, std::string_view body);
  // The answer for a failed request. `detail` is the backend's own explanation.
  [[nodiscard]] answer failure(const http_reply& reply, send_result of_all,
                               const std::string& detail) const;
  // Makes the backend's text safe to show and store: short, valid UTF-8, and without secrets.
  [[nodiscard]] std::string quote(const std::string& said) const;

  std::string body_;  // encode() fills it, and deliver() sends it

 private:
  credentials credentials_;
};

// Returns the wait that a Retry-After header asks for, but at most an hour. The header holds
// seconds or a date. Returns zero if it is invalid.
std::chrono::nanoseconds parse_retry_after(const std::string& value,
                                           std::chrono::system_clock::time_point now);

}  // namespace logchute
