// The address and the token with which a client reaches a collector over TCP.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace logchute {

class option_set;

struct address {
  std::string host;  // an IPv6 address has no brackets here
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const;
  bool operator==(const address&) const = default;
};

// Parses an address such as "example.org:7070" or "[::1]:7070". Throws logchute::error.
address parse_address(std::string_view text);

// Adds --token-file. No option takes the token itself, since arguments show in process lists.
void add_token_option(option_set& target, std::string& file);

// The token in `file` or, if none is named, in $LOGCHUTE_TOKEN. Throws if there is none.
std::string read_token(const std::string& file);

// A new random token that cannot be guessed.
std::string new_token();

// A request for this path makes the collector listen on loopback, and answer "HOST:PORT TOKEN\n".
// The path is served only on the local socket, not over TCP.
constexpr std::string_view loopback_path = "/loopback";

// Whether an Authorization header carries the token. The comparison takes constant time.
bool bears_token(std::string_view authorization, std::string_view token);

}  // namespace logchute
