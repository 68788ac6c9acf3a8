#include "collector/server/page.h"

#include "collector/net/http.h"

namespace logchute {
namespace {

struct page_file {
  std::string_view path;
  std::string_view media_type;
  std::string_view bytes;
};

#include "page_files.inc"  // defines page_files; see page/embed.cmake

// The browser may load only the page's own files, since every other path needs the token. It may
// connect only to the collector. A script cannot turn a string into HTML or into code.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

}  // namespace

std::optional<std::string> page_response(std::string_view path) {
  for (const page_file& each : page_files) {
    if (each.path != path) continue;
    return http::to_bytes({.fields = {{"Content-Security-Policy", content_policy},
                                      {"Cross-Origin-Opener-Policy", "same-origin"},
                                      {"Referrer-Policy", "no-referrer"}}},
                          each.media_type, each.bytes);
  }
  return std::nullopt;
}

}  // namespace logchute
