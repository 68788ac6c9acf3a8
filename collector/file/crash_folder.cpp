#include "collector/file/crash_folder.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <set>

#include "collector/pipeline/batch_join.h"
#include "collector/platform/files.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

// Returns a name such as "20270102T123000.123Z-shop-1234-88.txt", which ends in the pid and the
// record's sequence number. The names sort by time.
std::string file_name_for(const crash_report& report) {
  const record& item = report.item;
  std::string process(item.process.substr(0, 64));
  std::ranges::replace_if(
      process, [](char each) { return !absl::ascii_isalnum(each) && each != '-'; }, '_');
  return fmt::format("{}-{}-{}-{}{}.txt",
                     absl::FormatTime("%Y%m%dT%H%M%E3SZ", absl::FromUnixNanos(item.header.time_ns),
                                      absl::UTCTimeZone()),
                     process, item.header.pid, item.seq, report.is_death() ? "" : "-unclosed");
}

}  // namespace

void crash_folder::open() { platform::make_private_folder(path_); }

void crash_folder::write(std::span<const record_batch_ptr> batches, const mapped_queue& /*queue*/,
                         const std::function<void()>& note_progress) {
  const record_batch_ptr records = join_copies(batches);
  for (const entry each : entries(records->bytes.view())) {
    const std::optional<crash_report> report = crash_report::from(each);
    if (!report) continue;
    try {
      store(*report);
      delete_oldest();
      problem_.set("");
    } catch (const std::exception& failure) {
      problem_.set(failure.what());
    }
    note_progress();
  }
}

void crash_folder::store(const crash_report& report) const {
  platform::make_private_folder(path_);
  const std::string text = printed_by([&](output& out) { report.print(out); });
  const std::string path = to_utf8(to_path(path_) / file_name_for(report));
  platform::file draft = platform::file::draft(path, "");
  if (!draft.write_start(text.data(), text.size())) {
    throw error("cannot write " + path + "; its disk may be full");
  }
  draft.publish(path);
}

// Deletes only files that are named like our reports. Reports with an unknown cause are deleted
// first, since the process may only have been stopped with Ctrl-C.
void crash_folder::delete_oldest() const {
  const RE2 own_name(R"(\d{8}T\d{6}\.\d{3}Z-[\w-]*-\d+-\d+(-unclosed)?\.txt)");
  std::set<std::pair<bool, std::string>> reports;
  each_in_folder(to_path(path_), [&](const std::string& path) {
    if (RE2::FullMatch(to_utf8(to_path(path).filename()), own_name)) {
      reports.emplace(!path.ends_with("-unclosed.txt"), path);
    }
  });
  for (; reports.size() > most_files; reports.erase(reports.begin())) {
    std::filesystem::remove(os_path(reports.begin()->second));
  }
}

}  // namespace logchute
