// A connection to a backend, the server that records are forwarded to, perhaps through a proxy. It
// carries HTTP requests and replies, or a one-way stream for syslog. Calls block. A failure throws
// logchute::error and leaves the connection closed.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "collector/forward/forward_options.h"
#include "collector/net/blocking_client.h"

namespace logchute {

struct http_reply {
  unsigned status = 0;
  std::string content_type;
  std::string retry_after;
  std::string body;       // may be incomplete if the status is not a success
  bool too_long = false;  // the body was over the limit, and is left out
};

class backend_connection {
 public:
  // Loads the certificates, and does not connect yet.
  explicit backend_connection(const forward_options& options);

  // Makes the current call and all later ones fail at once. Any thread may call it.
  void interrupt() { client_.interrupt(); }

  // Whether a proxy reads each HTTP request. If so, a reply may come from the proxy itself.
  [[nodiscard]] bool proxy_reads_requests() const { return proxy_ && !backend_.needs_tunnel(); }

  // Sends an HTTP request, reusing the connection if it is still open. The whole reply
  // must come within the timeout, and its body is read only up to `longest_reply` bytes.
  http_reply exchange(std::string_view head, std::string_view body, std::uint64_t longest_reply);

  // Writes to a peer that never replies. Connects first if needed. Throws if the peer has closed.
  void write(std::string_view bytes);
  // Closes the connection, and throws unless the peer has read all that was written.
  void finish();

 private:
  struct reply_parser;

  void connect();
  void open_tunnel();
  void start_tls();
  error_code receive(std::chrono::nanoseconds timeout);
  void expect_silence(std::chrono::nanoseconds time);
  error_code read_reply(reply_parser& parser, std::chrono::steady_clock::time_point deadline);
  [[noreturn]] void fail(const std::string& message);
  [[noreturn]] void fail(error_code why);
  [[noreturn]] void fail_for_answering();
  [[noreturn]] void fail_for_proxy(const reply_parser& parser);

  const backend_address backend_;
  const std::optional<http_proxy> proxy_;
  const std::string peer_;  // names the backend, and the proxy if there is one, in messages
  const std::chrono::nanoseconds timeout_;
  blocking_client client_;
  std::chrono::nanoseconds round_trip_{};  // to the backend
  std::array<char, 16 * KiB> read_buffer_{};
  std::string input_;  // received, and not yet parsed
};

}  // namespace logchute
