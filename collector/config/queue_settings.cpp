#include "collector/config/queue_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "collector/base/edit_distance.h"
#include "collector/base/folders.h"
#include "collector/config/field_settings.h"
#include "collector/config/forward_settings.h"
#include "collector/file/checkpoint.h"
#include "collector/platform/local_socket.h"
#include "collector/platform/terminal.h"
#include "collector/server/stream_service.h"
#include "shared/queue/description.h"
#include "shared/util/paths.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

// Rejects a likely typo of a placeholder, such as {loger}. Other text in braces is kept as it is.
void check_placeholders(const std::string& path) {
  for (std::size_t at = path.find('{'); at != std::string::npos; at = path.find('{', at + 1)) {
    const std::size_t end = path.find_first_of("{}", at + 1);
    if (end == std::string::npos || path[end] != '}') continue;
    const std::string typed = path.substr(at + 1, end - at - 1);
    const std::string word = absl::AsciiStrToLower(typed);
    for (const std::string_view known : {"logger", "process", "queue"}) {
      const std::size_t allowed = std::ranges::is_permutation(word, known) ? 2 : 1;
      if (typed == known || edit_distance(word, known) > allowed) continue;
      throw usage_error(
          fmt::format("{{{}}} is not a placeholder; did you mean {{{}}}?", typed, known));
    }
  }
}

// A file's checkpoint (its saved progress) is found by path, so every spelling must give the same
// path. The file's own name is not resolved: it may be a link whose target changes later.
std::string full_path(const std::string& typed, const queue_name& queue) {
  if (typed == "-") return typed;
  if (typed.empty()) throw usage_error("the path is empty; give one, or - for standard output");
  check_placeholders(typed);
  std::string named = absl::StrReplaceAll(typed, {{"{queue}", queue.stem()}});
  if (is_unc_path(named)) return named;
  const auto path = std::filesystem::absolute(to_path(named));
  return to_utf8(to_path(canonical_path(to_utf8(path.parent_path()))) / path.filename());
}

std::string label_of(const section& given, const std::string& key) {
  const setting* found = given.find(key);
  return found == nullptr ? "" : found->label();
}

// Retention needs rotation. If a rotation setting has an error, this avoids a second error, which
// would say that rotation is missing.
void ignore_retention_of_bad_rotation(const section& given, file_options& file,
                                      const diagnostics& found) {
  for (const char* key : {"rotate-size", "rotate-every", "rotate-at"}) {
    if (found.refused(given.find(key))) file.archive = {};
  }
}

void note_pattern(const section& given, const file_options& file, diagnostics& found) {
  found.note_use(given.find("pattern"), file.style == format::text,
                 "unless the output is text; remove it, or change the output");
}

// A [[file]] table overrides a flag. This warns about a flag that every table overrides.
void note_flags(const section& inherited, const section& table, diagnostics& found) {
  file_options unread;
  option_set options;
  add_file_options(options, unread);
  for (const setting& each : inherited.only(options).settings) {
    if (!each.where.empty() || each.key == "pattern") continue;
    found.note_use(&each, table.find(each.key) == nullptr,
                   "since each [[file]] table has its own; change it there");
  }
}

void note_uses(const section& given, const collector_options& queue, diagnostics& found) {
  found.note_use(given.find("journal-size"), !queue.journal.path.empty(),
                 "without a journal; add journal, or remove it");
  found.note_use(given.find("token-file"), !queue.streams.listen.empty(),
                 "without a listener on TCP; add listen, or remove it");
  for (const setting& each : given.settings) {
    if (!each.key.starts_with("forward-")) continue;
    if (each.key == "forward-service-name" && !queue.forwarders.empty())
      continue;  // forwarders_from() checks whether this setting is used
    found.note_use(&each, !queue.forwarders.empty(),
                   "without a forwarder; add forward, or remove it");
  }
}

bool is_or_holds(const std::string& outer, const std::string& inner) {
  const std::filesystem::path start = to_path(outer);
  const std::filesystem::path whole = to_path(inner);
  return std::mismatch(start.begin(), start.end(), whole.begin(), whole.end()).first == start.end();
}

struct file_list {
  const queue_settings& settings;
  collector_options& into;
  diagnostics& found;

  void add(const std::string& label, file_options file, const std::string& path,
           bool large = false) {
    found.check(label, [&] {
      using part = file_options::part;
      file.path = full_path(path, into.name);
      file.terminal =
          file.path == "-" ? platform::output_is_terminal() : platform::is_terminal(file.path);
      if (!settings.large_file.empty()) {
        file.holds = large ? part::large : part::small;
        file.large_size = settings.streams.large_size;
        file.large_file = to_utf8(to_path(full_path(settings.large_file, into.name)).filename());
      }
      if (std::ranges::count(into.files, file.path, &file_options::path) != 0) {
        throw usage_error(file.path + " is named twice; each output needs a file of its own");
      }
      if (is_or_holds(file.path, into.journal.path)) {
        throw usage_error(file.path +
                          " must be a folder, for the journal; give the file another path");
      }
      if (is_or_holds(into.journal.path, file.path)) file.private_folder = into.journal.path;
      for (const file_options& other : into.files) {
        if (!is_or_holds(file.path, other.path) && !is_or_holds(other.path, file.path)) continue;
        throw usage_error(std::min(file.path, other.path) +
                          " cannot be both a file and a folder; give the file another path");
      }
      if (into.files.size() == checkpoint_slot::most_files) {
        throw usage_error("there are too many files; name at most " +
                          std::to_string(checkpoint_slot::most_files));
      }
      check_file(file);
      into.files.push_back(std::move(file));
    });
  }

  void add_table(const section& table, const section& inherited, const option_set& outer) {
    file_options file;
    std::string path;
    option_set options;
    add_file_options(options, file);
    const section given = table.over(inherited.only(options));
    options.text("--path", "PATH", path, "");
    options.list("--drop-field", "GLOB", file.dropped_fields, "");
    add_misplaced(options, outer);
    apply(given, options, found);
    ignore_retention_of_bad_rotation(given, file, found);
    note_pattern(given, file, found);
    found.note_use(given.find("drop-field"), file.style == format::json,
                   "unless the output is json, since no other shows fields; remove it");
    note_flags(inherited, table, found);
    // A [[file]] table that turns rotation off does not inherit the retention settings.
    const bool decides =
        table.find("rotate-size") != nullptr || table.find("rotate-every") != nullptr;
    if (decides && !file.rotation.wanted()) file.archive = {};
    if (given.find("path") == nullptr) found.add(table.where, "this file has no path; add one");
    if (!path.empty()) add(label_of(given, "path"), file, path);
  }
};

// `what` names the folder's use in a message.
std::string full_folder(const std::string& typed, const queue_name& queue,
                        const std::string& what) {
  if (typed == "-") throw usage_error(what + " is a folder; give its path");
  // Unlike a file's path, a folder's may end in "." or in a separator.
  const std::filesystem::path path = to_path(full_path(typed, queue)).lexically_normal();
  const std::filesystem::path folder = path.has_filename() ? path : path.parent_path();
  if (const auto obstacle = obstacle_to_folder(folder)) {
    throw error(*obstacle + " is not a folder; " + what + " needs one of its own");
  }
  return to_utf8(folder);
}

void add_journal(const section& given, const journal_options& typed, collector_options& into,
                 diagnostics& found) {
  into.journal = typed;
  if (typed.path.empty()) return;
  found.check(label_of(given, "journal"),
              [&] { into.journal.path = full_folder(typed.path, into.name, "a journal"); });
}

void add_crash_folder(const section& given, const queue_settings& settings, collector_options& into,
                      diagnostics& found) {
  into.deaths = settings.deaths;
  if (settings.crash_folder.path.empty()) return;
  found.note_use(given.find("crash-dir"), into.deaths != death_records::off,
                 "while deaths is off; remove one of them");
  found.check(label_of(given, "crash-dir"), [&] {
    const std::string path = full_folder(settings.crash_folder.path, into.name, "a crash-dir");
    const auto is_in_the_way = [&](const file_options& file) {
      return is_or_holds(file.path, path);
    };
    if (path == into.journal.path || std::ranges::any_of(into.files, is_in_the_way)) {
      throw usage_error(path +
                        " is used by another output; give crash reports a folder of their own");
    }
    into.crash_folder.path = path;
  });
}

void add_files(const section& given, const queue_settings& settings, const option_set& outer,
               collector_options& into, diagnostics& found) {
  file_list files{settings, into, found};
  const setting* named = given.find("file");
  const std::vector<section> tables = named != nullptr ? named->tables : std::vector<section>();
  for (const std::string& path : settings.files)
    files.add(named->label(), settings.each_file, path);
  for (const section& table : tables) files.add_table(table, given, outer);
  into.default_file = settings.files.empty() && tables.empty() && into.journal.path.empty();
  if (into.default_file) files.add("", settings.each_file, into.name.stem() + ".log");
  if (into.default_file || !settings.files.empty() || !settings.large_file.empty()) {
    note_pattern(given, settings.each_file, found);
    note_flags(given, {}, found);
  }
  if (!settings.large_file.empty()) {
    // Other files get only a short line for a large record, so this file must take all of those
    // records, whichever file's filter accepts them.
    file_options large = settings.each_file;
    const auto differs = [&](const file_options& other) { return other.takes != large.takes; };
    if (std::ranges::any_of(into.files, differs)) large.takes = {};
    files.add(label_of(given, "large-file"), large, settings.large_file, true);
  }
}

}  // namespace

void queue_settings::add_fixed_options(option_set& target) {
  queue.add_to(target);
  target.option("--queue-size", "SIZE",
                "A new queue's limit (else $LOGCHUTE_QUEUE_SIZE, else 512MiB)",
                [this](const std::string& typed) {
                  queue.options.limit = std::max<std::uint64_t>(parse_size(typed), 1);
                });
  target.option("--block-size", "SIZE", "A new queue's block size (default 16KiB)",
                [this](const std::string& typed) {
                  queue.options.block_size = static_cast<std::uint32_t>(
                      std::clamp<std::uint64_t>(parse_size(typed), 1, UINT32_MAX));
                });
  target.flag("--checksums", queue.options.checksums,
              "Give a new queue in memory checksums, as one on a disk has");
  add_stream_options(target, streams);
}

void queue_settings::add_output_options(option_set& target) {
  target.list("-f,--file", "PATH", files,
              "Append to this file; - is standard output. May be repeated (default QUEUE.log)");
  target.text("--large-file", "PATH", large_file,
              "Write large records here, and one line for each in the other files");
  add_file_options(target, each_file);
  add_journal_options(target, journal);
  add_field_options(target, fields);
  add_crash_options(target, deaths, crash_folder);
  target.list("--forward", "KIND=URL", backends,
              "Send the journal's records to opensearch, otlp or syslog. May be repeated");
  add_forward_options(target, each_forwarder);
}

collector_options options_from(const section& given, const std::string& unnamed,
                               const option_set& outer, diagnostics& found) {
  queue_settings settings{.queue = {unnamed}};
  option_set options;
  settings.add_output_options(options);
  settings.add_fixed_options(options);
  add_misplaced(options, outer);
  apply(given, options, found, {"file", "forward"});
  ignore_retention_of_bad_rotation(given, settings.each_file, found);
  for (const auto& [key, group] : {std::pair("group", requested_group(settings.queue.options)),
                                   std::pair("tail-group", settings.streams.tail_group)}) {
    if (!group.empty())
      found.check(label_of(given, key), std::bind_front(platform::check_group, group));
  }

  // A relative path to a queue starts from the configuration file's folder, like any other path.
  if (const setting* named = given.find("queue");
      named != nullptr && !named->folder.empty() &&
      platform::has_path_separator(settings.queue.name)) {
    settings.queue.name = to_utf8(to_path(named->folder) / to_path(settings.queue.name));
  }
  collector_options result{queue_name("default"), settings.queue.options};
  found.check(label_of(given, "queue"), [&] { result.name = queue_name(settings.queue.name); });
  result.streams = settings.streams;
  result.streams.queue_option = result.name.option();

  const std::string size_key = given.find("queue-size") != nullptr ? "queue-size" : "block-size";
  try {
    choose_geometry(result.queue);
  } catch (const error& failure) {
    found.add(label_of(given, size_key), failure.what());  // check() would not count it as misuse
  }
  result.forwarders = forwarders_from(given, settings.each_forwarder, options, found);
  result.fields = settings.fields;
  for (forward_options& each : result.forwarders) apply_field_rules(result.fields, each);
  result.default_journal = !result.forwarders.empty() && settings.journal.path.empty();
  if (result.default_journal) settings.journal.path = default_journal_of(result.name);
  add_journal(given, settings.journal, result, found);
  add_files(given, settings, options, result, found);
  add_crash_folder(given, settings, result, found);
  if (!found.refused(given.find("listen"))) {
    found.check(label_of(given, "listen"), [&] { check_listener(result.streams); });
  }
  note_uses(given, result, found);
  return result;
}

}  // namespace logchute
