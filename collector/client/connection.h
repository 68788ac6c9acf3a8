// One HTTP request to a collector, local or remote, and its answer. Calls block.
#pragma once

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/json/value.hpp>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "collector/net/blocking_client.h"
#include "collector/net/http.h"
#include "shared/queue/name.h"

namespace logchute {

// How to reach a collector over TCP. If `where` is not set, the local collector is used.
struct remote_options {
  void add_to(option_set& target);

  std::optional<address> where;
  bool tls = false;  // even on loopback
  std::string token_file;
  std::string authorities_file;
};

// No collector answers, or the connection was lost. Unlike with other errors, a retry may succeed.
class unreachable : public error {
 public:
  using error::error;
};

class connection {
 public:
  // Sends the request and reads the head of the answer. Throws unreachable, http::status_error for
  // an answer that is not a success, or another logchute::error.
  //
  // The peer may be silent for `idle_timeout` at a time. Meanwhile, while_silent() is called about
  // twice a second, and may throw.
  connection(
      const queue_name& queue, const remote_options& remote, http::request request,
      std::chrono::nanoseconds idle_timeout, std::function<void()> while_silent = [] {});

  [[nodiscard]] const http::response_head& head() const { return head_; }
  void set_idle_timeout(std::chrono::nanoseconds idle_timeout) { idle_timeout_ = idle_timeout; }

  // Waits for new bytes of the body, and returns all the bytes that have not been consumed.
  // Throws unreachable at the end of the connection.
  std::string_view read();
  void consume(std::size_t bytes) { input_.consume(bytes); }

  // Passes a body that has a Content-Length to take(), piece by piece.
  void read_body(const std::function<void(std::string_view)>& take);
  std::string read_body();

 private:
  // Each connect() returns the token that the request must carry, if any.
  std::string connect(const queue_name& queue);
  std::string connect(const remote_options& remote);
  void read_head();
  [[nodiscard]] unreachable lost(error_code why) const;

  blocking_client client_;
  std::chrono::nanoseconds idle_timeout_;
  std::string peer_;
  std::string tls_hint_;  // for errors before the first byte: a TLS listener drops a plain request
  http::response_head head_;
  boost::beast::flat_buffer input_;
  bool unseen_input_ = false;  // the start of the body came with the head
};

// The loopback address and token for programs that cannot use the local socket, such as a browser.
struct loopback_access {
  address where;
  std::string token;
};

// Asks the queue's collector to listen on loopback from now on. Throws as `connection` does.
loopback_access open_loopback(const queue_name& queue, std::chrono::nanoseconds timeout);

// Returns the collector's status document, or null if no collector answers in time.
boost::json::value fetch_status(const queue_name& queue, const remote_options& remote,
                                std::chrono::nanoseconds timeout);

}  // namespace logchute
