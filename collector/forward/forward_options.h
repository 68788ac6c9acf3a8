// The options of a forwarder, which sends records to a log server (its "backend"), and URL parsing.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "collector/forward/proxy.h"
#include "collector/records/filter.h"
#include "shared/util/bytes.h"

namespace logchute {

class option_set;

enum class backend_kind : std::uint8_t { opensearch, otlp, syslog };
// How a syslog receiver finds the end of a message (RFC 6587).
enum class syslog_framing : std::uint8_t { octet_counting, newline };

// The parsed value of --forward KIND=URL.
struct backend_address {
  backend_kind kind = backend_kind::opensearch;
  bool tls = false;
  std::string host;  // an IPv6 address has no brackets here
  std::uint16_t port = 0;
  std::string path;   // percent-encoded
  std::string query;  // percent-encoded; it may hold a secret, so no message shows it

  [[nodiscard]] std::string authority() const;
  // "https://example.org:9200/logs"
  [[nodiscard]] std::string text() const;
  // Whether a proxy must pass the bytes on unread. A proxy can interpret only plain HTTP requests.
  [[nodiscard]] bool needs_tunnel() const { return tls || kind == backend_kind::syslog; }
  bool operator==(const backend_address&) const = default;
};

struct forward_options {
  backend_address backend;
  std::string name;  // the forwarder's position in the journal is stored under this name

  criteria takes;
  std::vector<std::string> dropped_fields;  // globs

  std::string auth_file;
  std::string auth_variable;
  std::string authorities_file;
  std::string certificate_file;
  std::string key_file;

  proxy_setting wanted_proxy;
  std::optional<http_proxy> proxy;  // the proxy to use; complete() sets it from wanted_proxy

  std::uint64_t max_size = 0;  // of a request, or of a syslog message
  std::chrono::nanoseconds timeout = std::chrono::seconds(30);
  std::string service_name;  // for OTLP; if empty, each record's process name is used
  unsigned facility = 1;
  syslog_framing framing = syslog_framing::octet_counting;

  bool operator==(const forward_options&) const = default;
};

// Adds every --forward-* option, but not --forward itself.
void add_forward_options(option_set& target, forward_options& options);

// These functions throw usage_error. The message never shows the URL, which might hold a password.
backend_kind parse_backend_kind(std::string_view text);
backend_address parse_backend(backend_kind kind, std::string_view url);
backend_address parse_backend(std::string_view kind_and_url);

// Fills in the defaults that depend on the backend. Throws for every error that can be found
// without connecting.
void complete(forward_options& options);

std::string_view name_of(backend_kind kind);

}  // namespace logchute
