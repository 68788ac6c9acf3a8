#include "collector/journal/folder.h"

#include "logchute/queue.h"
#include "shared/platform/platform.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

constexpr std::string_view segment_suffix = ".journal";

std::vector<segment> segments_in(const std::string& folder) {
  std::vector<segment> found;
  // each_in_folder() hides errors, and a failed listing would then look like lost records.
  std::error_code failed;
  for (const std::string& name : platform::names_in_folder(folder, failed)) {
    if (!name.ends_with(segment_suffix)) continue;
    if (const auto start =
            journal_position::parse(name.substr(0, name.size() - segment_suffix.size()))) {
      found.push_back({*start, path_in_journal(folder, name)});
    }
  }
  if (failed && failed != std::errc::no_such_file_or_directory) {
    throw error("cannot read the journal " + folder + ": " + failed.message());
  }
  std::ranges::sort(found, {}, &segment::start);
  if (!found.empty() && found.front().start.journal != found.back().start.journal) {
    throw error(folder + " holds two journals, whose segments' names start differently; move one " +
                "to a folder of its own");
  }
  return found;
}

}  // namespace

std::string path_in_journal(const std::string& folder, std::string_view name) {
  return to_utf8(to_path(folder) / to_path(name));
}

void require_journal(const std::string& folder) {
  if (!segments_in(folder).empty() || platform::identify(path_in_journal(folder, draft_name)))
    return;
  throw error("there is no journal in " + folder +
              "; name the folder that a collector was given with --journal");
}

segment segment::starting_at(const std::string& folder, const journal_position& start) {
  return {start, path_in_journal(folder, start.text() + std::string(segment_suffix))};
}

std::shared_ptr<chunk_file> segment::open() const {
  auto file = platform::input_file::open(path);
  if (!file) return nullptr;
  const std::uint64_t size = file->size();
  return std::make_shared<chunk_file>(path, std::move(*file), size, start.journal);
}

disk_space::disk_space(const std::string& folder) {
  std::error_code failed;
  const std::filesystem::space_info found = std::filesystem::space(to_path(folder), failed);
  if (failed || found.capacity == 0 || found.available > found.capacity) return;
  capacity = found.capacity;
  available = found.available;
}

// The writer copies the draft (the file of the newest records) to a segment before replacing it. So
// open the draft first, and then list the segments. In the other order, records could be missed.
journal_files::journal_files(const std::string& folder) {
  const std::string path = path_in_journal(folder, draft_name);
  auto file = platform::input_file::open(path);
  const std::uint64_t size = file ? file->size() : 0;
  segments = segments_in(folder);
  if (file && !segments.empty()) {
    draft = std::make_shared<chunk_file>(path, std::move(*file), size, segments[0].start.journal);
  }
}

}  // namespace logchute
