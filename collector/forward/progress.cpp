#include "collector/forward/progress.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "collector/platform/files.h"
#include "collector/platform/output_file.h"
#include "shared/util/bytes.h"
#include "shared/util/hash.h"
#include "shared/util/number.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

// A line has these words: the version; the counts of sent, refused and lost records; the position
// `next`; the position of each large record; and a hash of the earlier words. A position that
// differs from the previous one only in its ordinal (record number) is written as just the ordinal.
constexpr std::uint64_t progress_version = 1;
constexpr std::size_t words_before_large = 5;
constexpr std::uint64_t start_anew_at = 256 * KiB;

// A line starts with a newline, so that an incomplete line before it cannot corrupt it.
std::string progress_line(const progress& reached) {
  std::string text = fmt::format("{} {} {} {} {}", progress_version, reached.sent,
                                 reached.set_aside, reached.lost, reached.next.text());
  journal_position before = reached.next;
  for (const journal_position& place : reached.large) {
    if (!reached.has_passed(place)) break;
    before.ordinal = place.ordinal;
    text += ' ' + (place == before ? std::to_string(place.ordinal) : place.text());
    before = place;
  }
  return fmt::format("\n{} {}", text, hash(text));
}

std::optional<progress> parse_progress(const std::string& line, const std::string& path) {
  const std::vector<std::string> words = absl::StrSplit(line, ' ');
  if (to_number(words.back()) != hash(line.substr(0, line.rfind(' ')))) return {};
  if (to_number(words[0]) != progress_version || words.size() <= words_before_large) {
    throw error(path +
                " is from a later release; upgrade logchute, or delete it to send all again");
  }
  const auto number = [&](std::size_t at) { return to_number(words[at]).value_or(0); };
  progress reached{.next = journal_position::parse(words[4]).value_or(journal_position()),
                   .sent = number(1),
                   .set_aside = number(2),
                   .lost = number(3)};
  journal_position place = reached.next;
  for (std::size_t i = words_before_large; i + 1 < words.size(); ++i) {
    place.ordinal = number(i);
    place = journal_position::parse(words[i]).value_or(place);
    reached.large.push_back(place);
  }
  return reached;
}

void append_line(const std::string& path, const std::string& line) {
  if (const auto state = platform::inspect(path); state && state->size < start_anew_at) {
    platform::output_file(path).append(line);
    return;
  }
  const std::string draft = path + ".new";
  platform::output_file file(draft);
  file.append(line);
  file.sync();
  platform::rename_file(draft, path);
}

// Writes the line over the file's last bytes. That needs no new space, so it works on a full disk.
// Returns false if the file is shorter than the line.
bool overwrite_end(const std::string& path, const std::string& line) {
  std::fstream file(os_path(path), std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(-std::ssize(line), std::ios::end);
  return static_cast<bool>(file << line << std::flush);
}

}  // namespace

std::optional<progress> load_progress(const std::string& path) {
  const auto file = platform::input_file::open(path);
  if (!file) return {};
  std::string text(static_cast<std::size_t>(std::min(file->size(), 2 * start_anew_at)), '\0');
  text.resize(file->read_at(0, text.data(), text.size()));
  std::vector<std::string> lines = absl::StrSplit(text, absl::ByAnyChar("\r\n"));
  for (; !lines.empty(); lines.pop_back()) {
    if (auto reached = parse_progress(lines.back(), path)) return reached;
  }
  return {};
}

void save_progress(const std::string& path, const progress& reached) {
  const std::string line = progress_line(reached);
  try {
    append_line(path, line);
  } catch (const platform::file_in_use&) {
    throw;
  } catch (const error&) {
    if (!overwrite_end(path, line)) throw;
  }
}

}  // namespace logchute
