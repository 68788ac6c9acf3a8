#include "collector/config/forward_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/base/folders.h"
#include "collector/platform/files.h"
#include "shared/platform/platform.h"
#include "shared/util/hash.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

void add_forwarder(const section& given, forward_options options, const backend_address& backend,
                   std::vector<forward_options>& into, diagnostics& found) {
  options.backend = backend;
  complete(options);
  if (std::ranges::count(into, options.name, &forward_options::name) != 0) {
    throw usage_error("two forwarders are called " + options.name +
                      "; give each a [[forward]] table with a name of its own");
  }
  into.push_back(std::move(options));
  found.note_use(given.find("forward-service-name"), backend.kind == backend_kind::otlp,
                 "unless the forwarder's kind is otlp; remove it");
}

void add_forward_table(const section& table, const section& inherited, const option_set& outer,
                       std::vector<forward_options>& into, diagnostics& found) {
  forward_options each;
  std::string kind;
  std::string url;
  option_set options;
  add_forward_options(options, each);
  const section given = with_prefix(table, "forward-", options).over(inherited.only(options));
  options.text("--kind", "KIND", kind, "");
  options.text("--url", "URL", url, "");
  add_misplaced(options, outer);
  apply(given, options, found);
  found.check(table.where, [&] {
    if (kind.empty() || url.empty()) throw usage_error("this forwarder needs a kind and a url");
    add_forwarder(given, each, parse_backend(parse_backend_kind(kind), url), into, found);
  });
}

}  // namespace

std::vector<forward_options> forwarders_from(const section& given, const forward_options& flags,
                                             const option_set& outer, diagnostics& found) {
  std::vector<forward_options> all;
  const setting* named = given.find("forward");
  if (named == nullptr) return all;
  for (const std::string& typed : named->values) {
    found.check(named->label(),
                [&] { add_forwarder(given, flags, parse_backend(typed), all, found); });
  }
  for (const section& table : named->tables) add_forward_table(table, given, outer, all, found);
  return all;
}

std::string default_journal_of(const queue_name& queue) {
  std::string name = queue.stem();
  // Queues in different folders may have the same file name, so the path is hashed in.
  if (platform::has_path_separator(queue.name)) name += fmt::format("-{:016x}", hash(queue.path));
  // The result must be the same at a configuration reload, when the folders already exist.
  return to_utf8(to_path(canonical_path(platform::state_folder())) / "journal" / to_path(name));
}

}  // namespace logchute
