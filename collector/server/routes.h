// Answers each HTTP request, according to its path.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collector/net/http.h"
#include "collector/server/response_body.h"

namespace logchute {

struct reply {
  std::string start;  // the status line and headers, and the body too unless `rest` is set
  std::unique_ptr<response_body> rest;
};

// The answer to a request for records. It must wait until the server has caught up with the queue.
struct slow_reply {
  std::function<bool()> ready;  // never blocks; throws http::status_error if it takes too long
  std::function<reply()> make;  // may search the recent records in memory
};

// Safe to share between threads.
class routes {
 public:
  explicit routes(hub& source) : hub_(source) {}

  // For the listener of `logchute web`, before the token is checked. Refuses a request that was
  // meant for another site. Answers the requests for the page's files, to which a browser cannot
  // add a token.
  [[nodiscard]] static std::optional<reply> answer_browser(const http::request& request);
  // The next two functions, and the functions that they return, throw http::status_error, or
  // logchute::error for a wrong parameter. Call answer() if answer_slowly() returns nothing.
  [[nodiscard]] std::optional<slow_reply> answer_slowly(const http::request& request,
                                                        const std::string& peer) const;
  [[nodiscard]] reply answer(const http::request& request) const;

 private:
  hub& hub_;
};

}  // namespace logchute
