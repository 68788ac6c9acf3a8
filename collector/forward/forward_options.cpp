#include "collector/forward/forward_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/url/parse.hpp>

#include "collector/base/option_set.h"
#include "collector/forward/backend.h"
#include "collector/forward/credentials.h"
#include "collector/net/access.h"
#include "shared/util/hash.h"
#include "shared/util/number.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

constexpr std::size_t longest_name = 100;
constexpr std::uint64_t rsyslog_max_size = 8096;

struct backend_traits {
  std::string_view name;
  std::string_view plain_scheme;
  std::string_view tls_scheme;
  std::uint16_t plain_port;
  std::uint16_t tls_port;
  std::uint64_t default_max_size;
  std::string_view example;
};

const backend_traits& traits_of(backend_kind kind) {
  static constexpr std::array<backend_traits, 3> all = {{
      {"opensearch", "http", "https", 80, 443, 16 * MiB, "https://HOST:9200/INDEX"},
      {"otlp", "http", "https", 80, 443, 16 * MiB, "https://HOST:4318"},
      {"syslog", "tcp", "tls", 514, 6514, rsyslog_max_size, "tcp://HOST:514 or tls://HOST:6514"},
  }};
  return all[static_cast<std::size_t>(kind)];
}

std::string in_lower_case(std::string_view text) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace({text.data(), text.size()}));
}

bool fits_a_name(char letter) {
  return absl::ascii_isalnum(letter) || letter == '-' || letter == '_' || letter == '.';
}

std::string parse_forwarder_name(const std::string& typed) {
  if (typed.empty() || typed.size() > longest_name || !std::ranges::all_of(typed, fits_a_name)) {
    throw error(fmt::format("use 1 to {} letters, digits, dots and dashes", longest_name));
  }
  return in_lower_case(typed);  // it is used in file names, and some systems ignore case
}

// A forwarder's position is stored under its name. The name leaves out the URL's scheme, so that a
// change to TLS keeps the position.
std::string default_name(const backend_address& backend) {
  std::string name = in_lower_case(
      fmt::format("{}-{}-{}{}", name_of(backend.kind), backend.host, backend.port, backend.path));
  if (name.size() > longest_name) name = fmt::format("{:.80}-{:016x}", name, hash(name));
  std::ranges::replace_if(name, std::not_fn(fits_a_name), '-');
  return name;
}

unsigned parse_facility(const std::string& typed) {
  constexpr std::array<std::string_view, 24> names = {
      "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
      "uucp",   "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",
      "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};
  const auto found = std::ranges::find(names, in_lower_case(typed));
  if (found == names.end()) throw error(typed + " is no facility; try user, daemon or local0");
  return static_cast<unsigned>(found - names.begin());
}

syslog_framing parse_framing(const std::string& typed) {
  std::string name = in_lower_case(typed);
  std::ranges::replace(name, '_', '-');
  if (name == "octet-counting") return syslog_framing::octet_counting;
  if (name == "newline") return syslog_framing::newline;
  throw error(typed + " is no framing; use octet-counting or newline");
}

// Returns the URL path of an OpenSearch index. The path may start with a proxy's prefix.
std::string index_path(std::string path) {
  if (path.ends_with("/_bulk")) path.erase(path.rfind('/'));
  if (path.empty()) throw usage_error("the URL names no index; end it with one, as in /logs");
  if (const std::string index = path.substr(path.rfind('/') + 1);
      index.find('%') == std::string::npos && index != in_lower_case(index)) {
    throw usage_error("an index has no capital letters; write " + in_lower_case(index));
  }
  return path;
}

bool on_this_machine(const std::string& host) {
  const auto v4 = boost::urls::parse_ipv4_address(host);
  return v4 ? v4->is_loopback() : host == "localhost" || host == "::1";
}

void check_access(const forward_options& options) {
  const backend_address& backend = options.backend;
  if (!options.auth_file.empty() || !options.auth_variable.empty()) {
    if (backend.kind == backend_kind::syslog) {
      throw usage_error("syslog takes no credentials; use a client certificate, --forward-cert");
    }
    if (!options.auth_file.empty() && !options.auth_variable.empty()) {
      throw usage_error("give --forward-auth-file or --forward-auth-env, not both");
    }
    if (!backend.tls && !on_this_machine(backend.host)) {
      throw usage_error("credentials never cross a network in the clear; use an https:// URL");
    }
    if (!backend.tls && options.proxy && !on_this_machine(options.proxy->where.host)) {
      throw usage_error("credentials would reach " + options.proxy->label() +
                        " in the clear; use an https:// URL, or --forward-proxy none");
    }
    read_credentials(options);
  }
  if (!backend.tls && !(options.authorities_file + options.certificate_file).empty()) {
    throw usage_error(fmt::format("certificates need TLS; start the URL with {}://",
                                  traits_of(backend.kind).tls_scheme));
  }
  if (options.certificate_file.empty() && !options.key_file.empty()) {
    throw usage_error("a key needs its certificate; add --forward-cert");
  }
}

}  // namespace

std::string_view name_of(backend_kind kind) { return traits_of(kind).name; }

std::string backend_address::authority() const { return address{host, port}.text(); }

std::string backend_address::text() const {
  const backend_traits& traits = traits_of(kind);
  return fmt::format("{}://{}{}", tls ? traits.tls_scheme : traits.plain_scheme, authority(), path);
}

backend_kind parse_backend_kind(std::string_view text) {
  const std::string name = in_lower_case(text);
  if (name == "elasticsearch") return backend_kind::opensearch;
  for (const auto kind : {backend_kind::opensearch, backend_kind::otlp, backend_kind::syslog}) {
    if (name == name_of(kind)) return kind;
  }
  throw usage_error("there is no such kind; use opensearch, elasticsearch, otlp or syslog");
}

backend_address parse_backend(backend_kind kind, std::string_view url) {
  const backend_traits& traits = traits_of(kind);
  const auto wrong = [&](std::string_view cause) {
    return usage_error(fmt::format("{}; for {}, write {}", cause, traits.name, traits.example));
  };
  std::string typed(url);
  absl::StripAsciiWhitespace(&typed);
  if (absl::StrContains(typed.substr(0, typed.find('?')), '@')) {
    throw usage_error(
        "a password in a URL shows in process lists; use --forward-auth-file or "
        "--forward-auth-env");
  }
  if (kind == backend_kind::syslog && !absl::StrContains(typed, "://")) typed.insert(0, "tcp://");
  const auto parsed = boost::urls::parse_absolute_uri(typed);
  if (!parsed || parsed->encoded_host().empty()) throw wrong("that is not a URL");

  const std::string scheme = in_lower_case(std::string(parsed->scheme()));
  backend_address result{.kind = kind,
                         .tls = scheme == traits.tls_scheme,
                         .host = in_lower_case(parsed->host_address()),
                         .port = to_number<std::uint16_t>(std::string(parsed->port())).value_or(0),
                         .path = std::string(parsed->encoded_path()),
                         .query = std::string(parsed->encoded_query())};
  if (!result.tls && scheme != traits.plain_scheme) throw wrong(scheme + " is not spoken");
  if (!std::ranges::all_of(result.host, absl::ascii_isgraph)) throw wrong("that is not a host");
  if (!parsed->has_port()) result.port = result.tls ? traits.tls_port : traits.plain_port;
  if (result.port == 0) throw wrong("the port is out of range");

  result.path.erase(result.path.find_last_not_of('/') + 1);
  if (kind == backend_kind::opensearch) result.path = index_path(result.path);
  if (kind == backend_kind::otlp && result.path.empty()) result.path = "/v1/logs";
  if (kind == backend_kind::syslog && !(result.path + result.query).empty()) {
    throw wrong("nothing may follow the port");
  }
  return result;
}

backend_address parse_backend(std::string_view kind_and_url) {
  const std::size_t equals = kind_and_url.find('=');
  if (equals >= kind_and_url.find(':')) {
    throw usage_error("write KIND=URL, as in opensearch=http://localhost:9200/logs");
  }
  return parse_backend(parse_backend_kind(kind_and_url.substr(0, equals)),
                       kind_and_url.substr(equals + 1));
}

void add_forward_options(option_set& target, forward_options& options) {
  target.parsed("--forward-name", "NAME", options.name, parse_forwarder_name,
                "Keeps a forwarder's place when its URL changes");
  target.list("--forward-topic", "TOPIC", options.takes.topics, "Forward only this topic, or glob");
  target.list("--forward-exclude", "TOPIC", options.takes.excluded,
              "Do not forward this topic, or glob");
  target.level_option("--forward-level", options.takes.least_level,
                      "Forward only this level and above");
  add_condition_option(target, "--forward-where", options.takes.conditions);
  target.list("--forward-drop-field", "GLOB", options.dropped_fields,
              "Do not forward the fields with such names");

  target.text("--forward-auth-file", "FILE", options.auth_file,
              "Holds USER:PASSWORD, a token, or HTTP headers for the backend");
  target.text("--forward-auth-env", "NAME", options.auth_variable,
              "The environment variable that holds the same");
  target.text("--forward-ca", "FILE", options.authorities_file,
              "Trust these certificates (PEM) instead of the system's");
  target.text("--forward-cert", "FILE", options.certificate_file, "A client certificate (PEM)");
  target.text("--forward-key", "FILE", options.key_file, "Its private key (PEM)");
  target.add(
      {.names = "--forward-proxy",
       .value_name = "URL",
       .help = "An HTTP proxy, env to read $https_proxy and the like, or none (default)",
       .parse =
           [&](const std::string& typed) { options.wanted_proxy = parse_proxy_setting(typed); },
       .secret = true});

  target.size("--forward-max-size", options.max_size, 480, GiB,
              "The largest request (16MiB) or syslog message (8096) that the backend takes");
  target.timeout("--forward-timeout", options.timeout, "Try again if a reply takes this long (30s)",
                 parse_duration_with_unit);
  target.text("--forward-service-name", "NAME", options.service_name,
              "OTLP's service.name (default the name of each process)");
  target.parsed("--forward-facility", "NAME", options.facility, parse_facility,
                "The syslog facility (user)");
  target.parsed("--forward-framing", "NAME", options.framing, parse_framing,
                "How syslog messages are told apart: octet-counting (default) or newline");
}

void complete(forward_options& options) {
  if (options.name.empty()) options.name = default_name(options.backend);
  if (options.max_size == 0) options.max_size = traits_of(options.backend.kind).default_max_size;
  options.proxy = options.wanted_proxy.choose({options.backend.host, options.backend.port},
                                              options.backend.needs_tunnel());
  check_access(options);
  const filter within_limits(options.takes);  // throws if the filter is too large
  make_backend(options);                      // loads the certificates
}

}  // namespace logchute
