#include "collector/forward/credentials.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "collector/platform/files.h"
#include "logchute/queue.h"
#include "shared/platform/platform.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

constexpr std::size_t longest_credentials = 16 * KiB;

void add_line(const std::string& line, credentials& into) {
  const std::size_t word_end = line.find_first_of(": ");
  std::string header;
  if (word_end == std::string::npos) {
    header = "Authorization: Bearer " + line;
  } else if (line[word_end] == ' ') {
    header = "Authorization: " + line;
  } else if (line[word_end + 1] == ' ') {
    header = line;
  } else {
    header = "Authorization: Basic " + absl::Base64Escape(line);
    into.secrets.push_back(line.substr(word_end + 1));
  }
  into.secrets.push_back(header.substr(header.rfind(' ') + 1));
  into.headers += header + "\r\n";
}

}  // namespace

std::string credentials::hidden_in(std::string text) const {
  std::vector<std::pair<std::string, std::string>> masks;
  for (const std::string& secret : secrets) {
    if (!secret.empty()) masks.emplace_back(secret, "***");
  }
  absl::StrReplaceAll(masks, &text);
  return text;
}

credentials parse_credentials(std::string_view text, const std::string& source) {
  const auto wrong = [&](std::string_view cause) {
    return error(
        fmt::format("{} {}; put USER:PASSWORD, a token or `Header: value` in it", source, cause));
  };
  if (text.size() > longest_credentials) throw wrong("is over 16 KiB");
  text = without_bom(text);

  credentials result;
  std::vector<std::string> lines = absl::StrSplit(std::string(text), absl::ByAnyChar("\r\n"));
  for (std::string& line : lines) {
    absl::StripAsciiWhitespace(&line);
    if (line.empty() || line.starts_with("# ")) continue;
    if (std::ranges::any_of(line, absl::ascii_iscntrl)) throw wrong("is not plain UTF-8 text");
    add_line(line, result);
  }
  if (result.headers.empty()) throw wrong("is empty");
  const std::string all = absl::AsciiStrToLower('\n' + result.headers);
  if (all.find("\nauthorization:") != all.rfind("\nauthorization:")) {
    throw wrong("holds more than one credential");
  }
  return result;
}

credentials read_credentials(const forward_options& options) {
  if (!options.auth_variable.empty()) {
    // Errors do not show the variable's name: a user may have typed the secret there by mistake.
    return parse_credentials(platform::environment(options.auth_variable.c_str()),
                             "the variable that --forward-auth-env names");
  }
  if (options.auth_file.empty()) return {};
  const auto file = platform::input_file::open(options.auth_file);
  if (!file) throw error("there is no file " + options.auth_file + "; check --forward-auth-file");
  std::string text(longest_credentials + 1, '\0');
  text.resize(file->read_at(0, text.data(), text.size()));
  return parse_credentials(text, options.auth_file);
}

}  // namespace logchute
