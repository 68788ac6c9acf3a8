#include "collector/file/file_options.h"

#include <absl/strings/ascii.h>

#include "collector/base/folders.h"
#include "collector/base/option_set.h"
#include "collector/base/time_parts.h"
#include "collector/file/file_names.h"
#include "collector/platform/output_file.h"
#include "collector/render/line_pattern.h"
#include "shared/util/paths.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

std::uint64_t parse_rotation_size(const std::string& typed) {
  const std::uint64_t size = parse_size(typed);
  if (size == 0 || size >= 1000) return size;
  throw error(count_of(size, "byte") + " is too small for a file; add a unit, as in 100MiB");
}

std::chrono::nanoseconds parse_period(const std::string& typed) {
  const std::string word = absl::AsciiStrToLower(typed);
  if (word == "hour" || word == "hourly") return 1h;
  if (word == "day" || word == "daily") return 24h;
  if (word == "week" || word == "weekly") return 7 * 24h;
  if (word == "month" || word == "monthly" || word == "year" || word == "yearly") {
    throw error("months and years have no fixed length; use days, as in 30d or 365d");
  }
  const std::chrono::nanoseconds period = parse_duration_with_unit(typed);
  if (period == 0s || (period >= 1s && period <= 366 * 24h)) return period;
  throw error('"' + typed + "\" is out of range; give a time from 1s to 366d");
}

// 0 is refused, since it means "keep none" in some logging libraries and "keep all" in others.
template <auto Parse>
auto parse_limit(const std::string& typed) {
  if (const auto limit = Parse(typed); limit != decltype(limit){}) return limit;
  throw error("0 would keep no rotated file; give more, or leave the option out to keep them all");
}

void check_place(const file_options& options) {
  check_folders_for(options.path);
  if (is_unc_path(options.path)) return;
  std::error_code unknown;
  const std::filesystem::path path = to_path(options.path);
  if (!path.has_filename() || std::filesystem::is_directory(os_path(path), unknown)) {
    throw error("cannot open " + options.path + ": it is a folder; name a file in it");
  }
}

}  // namespace

void add_file_options(option_set& target, file_options& options) {
  target.format_option(options.style);
  target.option("--pattern", "PATTERN", "Write text in this spdlog pattern, not the application's",
                [&](const std::string& typed) { line_pattern::check(options.pattern = typed); });
  criteria& takes = options.takes;
  target.list("--topic", "GLOB", takes.topics, "Write only these loggers. May be repeated");
  target.list("--exclude", "GLOB", takes.excluded, "Leave out these loggers. May be repeated");
  target.level_option("--level", takes.least_level, "Write only this level and above");
  add_condition_option(target, "--where", takes.conditions);

  rotation_options& rotation = options.rotation;
  target.parsed("--rotate-size", "SIZE", rotation.size, parse_rotation_size,
                "Start a new file before one grows past this");
  target.parsed("--rotate-every", "TIME", rotation.every, parse_period,
                "Start a new file this often, as in 1h or 1d");
  target.parsed("--rotate-at", "HH:MM", rotation.at, parse_time_of_day,
                "Start a new file at this local time, not at midnight");

  archive_options& archive = options.archive;
  target.flag("--compress", archive.compress, "Compress rotated files with zstd");
  target.parsed("--keep", "N", archive.keep, parse_limit<parse_count>,
                "Delete the oldest rotated files beyond this many");
  target.parsed("--keep-for", "TIME", archive.keep_for, parse_limit<parse_duration_with_unit>,
                "Delete rotated files that were last written longer ago than this");
  target.parsed("--keep-size", "SIZE", archive.keep_size, parse_limit<parse_size_with_unit>,
                "Delete the oldest rotated files once together they exceed this");

  target.parsed("--sync-every", "TIME", options.sync_every, parse_duration_with_unit,
                "Sync files to disk this often (default never)");
  target.option("--max-open-files", "N",
                "How many files stay open for a path with {logger} or {process} (default 128)",
                [&](const std::string& typed) {
                  options.most_open = parse_count(typed);
                  if (options.most_open == 0) throw error("a file must be open; give 1 or more");
                });
}

void check_file(const file_options& options) {
  const filter within_limits(options.takes);  // throws if there are too many conditions or globs
  if (options.path == "-") return;
  check_place(options);
  if (options.archive != archive_options{} && !options.rotation.wanted()) {
    throw usage_error("only rotated files are compressed or deleted, and " + options.path +
                      " is never rotated; add rotate-size or rotate-every");
  }
  if (options.rotation.wanted() && options.path.ends_with(".zst")) {
    throw usage_error("a live file is never compressed; leave .zst off " + options.path);
  }
  if (const auto file = platform::inspect(options.path);
      file && file->regular && options.rotation.wanted()) {
    check_not_link(options.path);
  }
}

void keep_apart(const std::vector<file_options*>& files) {
  for (file_options* file : files) {
    const path_template ours(*file);
    if (!ours.varies()) continue;
    for (const file_options* other : files) {
      if (file->path == other->path) continue;
      const path_template theirs(*other);
      if (ours.glob() == theirs.glob()) {
        throw usage_error(file->path + " and " + other->path +
                          " could name the same file; give each a folder or a prefix of its own");
      }
      // If both templates could give the same path, only the one with more fixed text may use it.
      if (!theirs.varies() || std::pair(theirs.glob().size(), theirs.glob()) >
                                  std::pair(ours.glob().size(), ours.glob())) {
        file->avoided.push_back(theirs.glob());
        // The other output's path must not be used as a folder either.
        file->avoided.push_back(to_utf8(to_path(theirs.glob()) / "*"));
      }
    }
  }
}

}  // namespace logchute
