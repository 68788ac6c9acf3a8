// Makes safe file names from logger and process names, and formats and parses rotated names.
#include "collector/file/file_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "collector/render/json.h"
#include "logchute/queue.h"
#include "shared/util/glob.h"
#include "shared/util/hash.h"
#include "shared/util/paths.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

constexpr const char* stamp_format = "%Y-%m-%d_%H-%M-%E3S";
constexpr std::string_view stamp_shape = "0000-00-00_00-00-00.000";
// The limit on a logger's or a process's name. Two such names and a time stamp fit in a file name
// of 255 bytes.
constexpr std::size_t longest_name = 80;

// The prefix and suffix of each rotated_name::form. A dot hides temporary files from a shell's *.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> affixes{
    {{"", ""}, {"", ".zst"}, {".", ".draft"}, {".", ".marker"}}};

// Returns the offset of the last time stamp in the text, if there is one.
std::optional<std::size_t> find_stamp(std::string_view text) {
  const auto found = std::find_end(
      text.begin(), text.end(), stamp_shape.begin(), stamp_shape.end(), [](char seen, char shape) {
        return shape == '0' ? seen >= '0' && seen <= '9' : seen == shape;
      });
  if (found == text.end()) return {};
  return static_cast<std::size_t>(found - text.begin());
}

bool is_windows_device(const std::string& name) {
  static const RE2 device(R"((?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9\xb9\xb2\xb3]) *)");
  return RE2::FullMatch(name.substr(0, name.find('.')), device);
}

std::string safe_name(std::string_view given) {
  if (given.empty()) return "default";
  std::string name = as_utf8(given);
  if (name.size() > longest_name) {
    const std::size_t kept = cut_near(name, longest_name - 17);
    name = fmt::format("{}~{:016x}", name.substr(0, kept), hash(given));
  }
  static const RE2 forbidden(R"([\x00-\x1f\x7f-\x9f/\\:*?"<>|])");
  RE2::GlobalReplace(&name, forbidden, "_");
  // The name must not be "..", be hidden, or look like an option. Windows drops a final dot or
  // space.
  if (name.front() == '.' || name.front() == '-') name.front() = '_';
  if (name.back() == '.' || name.back() == ' ') name.back() = '_';
  // The name must not look like that of a rotated file, or the file could be deleted as an old one.
  while (const auto at = find_stamp(name)) name[*at + stamp_shape.find('_')] = '-';
  if (name.ends_with(".zst")) name[name.size() - 4] = '_';
  return is_windows_device(name) ? '_' + name : name;
}

std::string plain_name(std::string_view given) {
  std::string name = safe_name(given).substr(0, longest_name - 8);
  std::erase_if(name, [](unsigned char byte) { return !absl::ascii_isalnum(byte); });
  return fmt::format("{}{:08x}", name, hash(given) >> 32);
}

std::string with_names(const std::string& path, const std::string& logger,
                       const std::string& process) {
  return absl::StrReplaceAll(path, {{"{logger}", logger}, {"{process}", process}});
}

void each_at_depth(const std::string& folder, std::size_t depth,
                   const std::function<void(const std::string&)>& visit) {
  each_in_folder(to_path(folder), [&](const std::string& path) {
    depth == 0 ? visit(path) : each_at_depth(path, depth - 1, visit);
  });
}

}  // namespace

path_template::path_template(const file_options& options)
    : path_(to_utf8(to_path(options.path).make_preferred())),
      avoided_(options.avoided),
      has_logger_(path_.find("{logger}") != std::string::npos),
      has_process_(path_.find("{process}") != std::string::npos),
      glob_(with_names(absl::StrReplaceAll(path_, {{"[", "[[]"}, {"*", "[*]"}, {"?", "[?]"}}), "*",
                       "*")) {
  std::filesystem::path folder = to_path(path_).parent_path();
  for (; with_names(to_utf8(folder), "", "") != to_utf8(folder); folder = folder.parent_path()) {
    ++depth_;
  }
  folder_ = to_utf8(folder);
}

std::string path_template::path_for(std::string_view logger, std::string_view process) const {
  if (!varies()) return path_;
  for (std::string mark; mark.size() < 4; mark += '_') {
    const auto marked = [&](std::string_view name) {
      return fmt::format("{0}{1}{0}", mark, safe_name(name));
    };
    std::string path = with_names(path_, marked(logger), marked(process));
    if (!matches_any(avoided_, path)) return path;
  }
  // Even with underscores added, the path matches another output's template, as the name "db.pool"
  // matches {process}.{logger}. So use only the name's letters and digits, and a hash.
  return with_names(path_, plain_name(logger), plain_name(process));
}

bool path_template::owns(const std::string& live_path) const {
  return varies() ? matches_glob(glob_, live_path) && !matches_any(avoided_, live_path)
                  : live_path == path_;
}

void path_template::each_in_its_folders(
    const std::function<void(const std::string&)>& visit) const {
  each_at_depth(folder_, depth_, visit);
}

std::optional<rotated_name> rotated_name::parse(const std::string& path) {
  std::filesystem::path place = to_path(path);
  const std::string name = to_utf8(place.filename());
  for (const form shape : {form::marker, form::draft, form::compressed, form::plain}) {
    const auto [before, after] = affixes[static_cast<std::size_t>(shape)];
    if (!name.starts_with(before) || !name.ends_with(after)) continue;
    std::string plain = name.substr(before.size(), name.size() - before.size() - after.size());
    const std::size_t at = find_stamp(plain).value_or(0);
    absl::Time time;
    if (at == 0 ||
        !absl::ParseTime(stamp_format, plain.substr(at, stamp_shape.size()), &time, nullptr)) {
      return {};
    }
    place.replace_filename(to_path(plain.erase(at - 1, stamp_shape.size() + 1)));
    rotated_name found{to_utf8(place), absl::ToUnixMillis(time), shape};
    return found.path() == path ? std::optional(found) : std::nullopt;
  }
  return {};
}

std::string rotated_name::path(form wanted) const {
  const auto [before, after] = affixes[static_cast<std::size_t>(wanted)];
  std::filesystem::path place = to_path(live_path);
  const std::string name =
      fmt::format("{}{}.{}{}{}", before, to_utf8(place.stem()),
                  absl::FormatTime(stamp_format, absl::FromUnixMillis(stamp), absl::UTCTimeZone()),
                  to_utf8(place.extension()), after);
  return to_utf8(place.replace_filename(to_path(name)));
}

void check_not_link(const std::string& path) {
  if (std::error_code unknown; std::filesystem::is_symlink(os_path(path), unknown)) {
    throw error(path + " is a symbolic link, which cannot be rotated; name the file itself");
  }
}

}  // namespace logchute
