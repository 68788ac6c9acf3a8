// Serves records to network subscribers. The rest of the collector reaches the subscribers only
// through this class.
#pragma once

#include <functional>
#include <memory>

#include "collector/protocol/stream_options.h"
#include "collector/subscribe/stream_host.h"

namespace logchute {

class hub;

class stream_service {
 public:
  // Starts listening at once, but answers only after start(). Throws logchute::error.
  stream_service(const stream_options& options, const stream_host& host);
  // Gives subscribers a short time to receive their waiting records, then closes everything.
  ~stream_service();

  void start();

  // Where new records are published.
  [[nodiscard]] hub& records();

  // Creates the local socket again if it has been deleted. Call this about once a second.
  void keep_listening();

  // Reads the token, certificate and key that `wanted` names, or throws logchute::error. The
  // returned function applies them to new connections. It cannot turn --listen or TLS on or off.
  [[nodiscard]] std::function<void()> prepare_renewal(const stream_options& wanted);

 private:
  class impl;
  std::unique_ptr<impl> impl_;
};

// Throws the error that stream_service would throw for a wrong token, certificate or address. It
// does not listen.
void check_listener(const stream_options& options);

}  // namespace logchute
