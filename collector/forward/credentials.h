// Reads a backend's credentials, and keeps them out of messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/forward/forward_options.h"

namespace logchute {

struct credentials {
  std::string headers;  // each ends in CRLF
  std::vector<std::string> secrets;

  // Returns the text with the secrets hidden. A backend may quote a key that it rejects.
  [[nodiscard]] std::string hidden_in(std::string text) const;
};

// Each line is "USER:PASSWORD", "Name: value", "SCHEME TOKEN" or a bearer token. Throws
// logchute::error, whose message names `source` but never quotes `text`.
credentials parse_credentials(std::string_view text, const std::string& source);

// Reads the file or the environment variable that the options name. Empty if they name neither.
credentials read_credentials(const forward_options& options);

}  // namespace logchute
