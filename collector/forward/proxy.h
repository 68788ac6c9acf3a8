// Chooses the HTTP proxy through which a forwarder reaches its backend.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/net/access.h"

namespace logchute {

struct http_proxy {
  address where;
  std::string login;  // "USER:PASSWORD", or empty; no message shows it

  // Returns text such as "the proxy example.org:3128".
  [[nodiscard]] std::string label() const { return "the proxy " + where.text(); }
  // The Proxy-Authorization header with its line end, or nothing if there is no login.
  [[nodiscard]] std::string header() const;
  // Returns the text with the login hidden, in case the proxy has quoted it.
  [[nodiscard]] std::string without_login(std::string text) const;
  bool operator==(const http_proxy&) const = default;
};

// What --forward-proxy says: a URL, "env" or "none".
struct proxy_setting {
  std::optional<http_proxy> named;
  bool from_environment = false;

  // Returns nothing for a direct connection. `tunnelled` says that the backend is reached with
  // CONNECT. Throws usage_error if an environment variable for the proxy has an invalid URL.
  [[nodiscard]] std::optional<http_proxy> choose(const address& backend, bool tunnelled) const;
  bool operator==(const proxy_setting&) const = default;
};

// Throws usage_error. Its message never quotes `typed`, which may contain a password.
proxy_setting parse_proxy_setting(std::string_view typed);

// Whether a list in the form of $no_proxy covers the backend, whose host is in lower case.
bool is_exempt_from_proxy(const address& backend, std::string_view no_proxy);

}  // namespace logchute
