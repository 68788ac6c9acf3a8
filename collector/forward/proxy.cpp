// No standard defines $http_proxy and $no_proxy. We accept the forms that curl, Go and Python do.
#include "collector/forward/proxy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/url/parse.hpp>
#include <vector>

#include "collector/base/values.h"
#include "collector/forward/credentials.h"
#include "shared/platform/platform.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

constexpr std::uint16_t default_proxy_port = 1080;

// `source` is what error messages call the URL, such as "$http_proxy".
http_proxy parse_proxy_url(std::string url, std::string_view source) {
  const auto wrong = [&](std::string_view cause) {
    return usage_error(fmt::format(
        "{} {}; write http://HOST:PORT or http://USER:PASSWORD@HOST:PORT", source, cause));
  };
  absl::StripAsciiWhitespace(&url);
  if (!absl::StrContains(url, "://")) url.insert(0, "http://");
  const auto parsed = boost::urls::parse_absolute_uri(url);
  if (!parsed || parsed->encoded_host().empty() || parsed->encoded_path().size() > 1 ||
      parsed->has_query() || !std::ranges::all_of(parsed->host_address(), absl::ascii_isgraph)) {
    throw wrong(absl::StrContains(url, '@')
                    ? "is not a proxy's URL (in a password, @ must be written %40, and so on)"
                    : "is not a proxy's URL");
  }
  if (parsed->scheme_id() != boost::urls::scheme::http) {
    throw wrong("is not a plain HTTP proxy, which is the only supported kind");
  }
  const auto port = parsed->has_port() ? to_number<std::uint16_t>(std::string(parsed->port()))
                                       : default_proxy_port;
  if (port.value_or(0) == 0) throw wrong("has a port that is out of range");
  return {{absl::AsciiStrToLower(parsed->host_address()), *port},
          parsed->has_userinfo() ? parsed->user() + ':' + parsed->password() : ""};
}

// Returns the 4 or 16 bytes of an IP address, or nothing if the text is not one.
std::vector<unsigned char> ip_bytes(std::string_view text) {
  const auto as_vector = [](const auto& bytes) { return std::vector(bytes.begin(), bytes.end()); };
  if (const auto v4 = boost::urls::parse_ipv4_address(text)) return as_vector(v4->to_bytes());
  if (const auto v6 = boost::urls::parse_ipv6_address(text)) return as_vector(v6->to_bytes());
  return {};
}

// `network` is an address, or a range such as 10.0.0.0/8.
bool is_in_network(const std::vector<unsigned char>& ip, std::string_view network) {
  const std::size_t slash = network.find('/');
  const std::vector<unsigned char> first = ip_bytes(network.substr(0, slash));
  const auto bits =
      slash == network.npos ? 8 * ip.size() : to_number<std::size_t>(network.substr(slash + 1));
  if (first.size() != ip.size() || !bits || *bits > 8 * ip.size()) return false;
  for (std::size_t bit = 0; bit < *bits; ++bit) {
    if (((ip[bit / 8] ^ first[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

bool is_in_domain(std::string_view host, std::string_view domain) {
  if (host.ends_with('.')) host.remove_suffix(1);
  if (domain.ends_with('.')) domain.remove_suffix(1);
  if (domain.starts_with("*.")) domain.remove_prefix(1);
  if (domain.starts_with('.')) domain.remove_prefix(1);
  return host == domain || host.ends_with('.' + std::string(domain));
}

// `entry` is "*", a domain or a network. It may end in a port, as in "[::1]:9200".
bool covers(std::string_view entry, const address& backend) {
  if (const std::string port = fmt::format(":{}", backend.port);
      entry.ends_with(port) && ip_bytes(entry).empty()) {
    entry.remove_suffix(port.size());
  }
  if (entry.starts_with('[') && entry.ends_with(']')) entry = entry.substr(1, entry.size() - 2);
  const std::vector<unsigned char> ip = ip_bytes(backend.host);
  return entry == "*" ||
         (ip.empty() ? is_in_domain(backend.host, entry) : is_in_network(ip, entry));
}

// Returns the first of the variables that has a value, or null.
const char* first_set(std::initializer_list<const char*> variables) {
  const auto* const found = std::ranges::find_if(
      variables, [](const char* name) { return !platform::environment(name).empty(); });
  return found == variables.end() ? nullptr : *found;
}

}  // namespace

std::string http_proxy::header() const {
  return login.empty() ? "" : "Proxy-Authorization: Basic " + absl::Base64Escape(login) + "\r\n";
}

std::string http_proxy::without_login(std::string text) const {
  const credentials known{
      .secrets = {login, login.substr(login.find(':') + 1), absl::Base64Escape(login)}};
  return known.hidden_in(std::move(text));
}

std::optional<http_proxy> proxy_setting::choose(const address& backend, bool tunnelled) const {
  if (!from_environment) return named;
  const char* const exempt = first_set({"no_proxy", "NO_PROXY"});
  if (exempt != nullptr && is_exempt_from_proxy(backend, platform::environment(exempt))) return {};
  // A CGI program must ignore HTTP_PROXY, since the "Proxy" header of any request can set it.
  const bool is_cgi = first_set({"REQUEST_METHOD"}) != nullptr;
  const char* variable = tunnelled ? first_set({"https_proxy", "HTTPS_PROXY"})
                         : is_cgi  ? first_set({"http_proxy"})
                                   : first_set({"http_proxy", "HTTP_PROXY"});
  if (variable == nullptr) variable = first_set({"all_proxy", "ALL_PROXY"});
  if (variable == nullptr) return {};
  return parse_proxy_url(platform::environment(variable), fmt::format("${}", variable));
}

proxy_setting parse_proxy_setting(std::string_view typed) {
  std::string word = absl::AsciiStrToLower(std::string(typed));
  absl::StripAsciiWhitespace(&word);
  if (word == "none") return {};
  if (word == "env") return {.from_environment = true};
  // A single word is probably a wrong keyword, such as "true" or "off", and not a host name.
  if (std::ranges::all_of(word, absl::ascii_isalnum)) {
    throw usage_error("write env, none, or a URL such as http://HOST:PORT");
  }
  return {.named = parse_proxy_url(std::string(typed), "this")};
}

bool is_exempt_from_proxy(const address& backend, std::string_view no_proxy) {
  const std::vector<std::string> entries = absl::StrSplit(
      absl::AsciiStrToLower(std::string(no_proxy)), absl::ByAnyChar(", \t"), absl::SkipEmpty());
  return std::ranges::any_of(entries,
                             [&](const std::string& each) { return covers(each, backend); });
}

}  // namespace logchute
