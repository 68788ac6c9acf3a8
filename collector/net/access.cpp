#include "collector/net/access.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "collector/base/option_set.h"
#include "shared/platform/platform.h"
#include "shared/util/number.h"
#include "shared/util/paths.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

constexpr std::size_t longest_token = 1024;

std::string start_of_file(const std::string& path) {
  std::ifstream file(os_path(path), std::ios::binary);
  if (!file) {
    throw error(fmt::format("cannot read the token file {}; check its path and mode", path));
  }
  std::string start(2 * longest_token, '\0');
  file.read(start.data(), std::ssize(start));
  start.resize(static_cast<std::size_t>(file.gcount()));
  return std::string(without_bom(start));
}

auto sha256(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

}  // namespace

std::string address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

address parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto port = to_number<std::uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || host.empty() || !port ||
      host.find_first_of("/ \r\n") != std::string_view::npos) {
    throw error(
        fmt::format("\"{}\" is not an address; write HOST:PORT, like 127.0.0.1:7070", text));
  }
  return {std::string(host), *port};
}

void add_token_option(option_set& target, std::string& file) {
  target.text("--token-file", "FILE", file, "Holds the token for TCP (else $LOGCHUTE_TOKEN)");
}

std::string read_token(const std::string& file) {
  std::string token = file.empty() ? platform::environment("LOGCHUTE_TOKEN") : start_of_file(file);
  absl::StripAsciiWhitespace(&token);
  if (token.empty()) {
    throw usage_error("TCP needs a token; set $LOGCHUTE_TOKEN, or put one in a --token-file");
  }
  if (token.size() > longest_token || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw usage_error(
        fmt::format("the token cannot go in an HTTP header; use up to {} visible ASCII characters",
                    longest_token));
  }
  return token;
}

std::string new_token() {
  std::string bytes(32, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), 32) != 1) {
    throw error("cannot make a token: the system gives no random numbers");
  }
  return absl::BytesToHexString(bytes);
}

bool bears_token(std::string_view authorization, std::string_view token) {
  constexpr std::string_view scheme = "bearer ";
  if (absl::AsciiStrToLower(std::string(authorization.substr(0, scheme.size()))) != scheme) {
    return false;
  }
  const auto given = sha256(authorization.substr(scheme.size()));
  return CRYPTO_memcmp(given.data(), sha256(token).data(), given.size()) == 0;
}

}  // namespace logchute
