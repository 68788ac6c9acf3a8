// Renames, compresses and deletes rotated files, in steps that are safe to interrupt anywhere.
#include "collector/file/archive.h"

#include <algorithm>

#include "collector/base/compression.h"
#include "collector/file/retention.h"
#include "collector/platform/files.h"
#include "collector/platform/output_file.h"
#include "collector/platform/program.h"
#include "logchute/detail/crash_point.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;
using form = rotated_name::form;

constexpr auto finishing_time = 10s;
// The longest time to compress before checking the retention limits again.
constexpr auto compressing_time = 1s;
constexpr auto time_to_retry = 5s;
// A scan reads every rotated file's name, size and time, which can be slow. The pause before the
// next scan is this many times as long as the last scan took.
constexpr int scan_delay_factor = 9;
constexpr auto longest_scan_delay = 5s;

std::vector<rotated_name> list_rotated(const path_template& names) {
  std::vector<rotated_name> found;
  names.each_in_its_folders([&](const std::string& path) {
    std::optional<rotated_name> name = rotated_name::parse(path);
    if (name && names.owns(name->live_path)) found.push_back(std::move(*name));
  });
  return found;
}

void clean_up_after_compressing(const rotated_name& name) {
  platform::remove_file(name.path(form::draft));
  if (platform::inspect(name.path(form::marker)) &&
      platform::inspect(name.path(form::compressed))) {
    platform::remove_file(name.path(form::plain));
    LOGCHUTE_CRASH_POINT("archive.replaced");
  }
  platform::remove_file(name.path(form::marker));
}

std::optional<rotated_file> describe(const rotated_name& name) {
  const fs::path path = os_path(name.path());
  std::error_code gone;
  if (!fs::is_regular_file(fs::symlink_status(path, gone))) return {};
  const std::uint64_t size = fs::file_size(path, gone);
  const auto written = gone ? fs::file_time_type() : fs::last_write_time(path, gone);
  if (gone) return {};
  const auto now = fs::file_time_type::clock::now();
  // A future time means that the clock was wrong. Reset the file's time, so that it can expire.
  if (std::error_code read_only; written > now + 1s) fs::last_write_time(path, now, read_only);
  const auto age = now - std::min(written, now);
  return rotated_file{name, size, std::chrono::duration_cast<std::chrono::nanoseconds>(age)};
}

// Lists the rotated files, newest first, and cleans up after any interrupted compression.
std::vector<rotated_file> scan(const path_template& names) {
  const std::vector<rotated_name> all = list_rotated(names);
  std::map<std::pair<std::int64_t, std::string_view>, int> forms;
  for (const rotated_name& name : all) {
    if (name.shape == form::draft || name.shape == form::marker) clean_up_after_compressing(name);
    ++forms[{name.stamp, name.live_path}];
  }
  std::vector<rotated_file> files;
  for (const rotated_name& name : all) {
    // If a file exists both compressed and uncompressed, a user has unpacked it, so keep both. If
    // we deleted the compressed file, the user's copy would look like an ordinary rotated file, and
    // would be deleted too.
    if (forms[{name.stamp, name.live_path}] > 1 && platform::inspect(name.path(form::plain)) &&
        platform::inspect(name.path(form::compressed)))
      continue;
    if (std::optional<rotated_file> file = describe(name)) files.push_back(std::move(*file));
  }
  std::ranges::sort(files, std::greater(),
                    [](const rotated_file& file) { return file.name.stamp; });
  return files;
}

// Compresses the file under a temporary name. False if told to stop, or if the file has gone.
bool write_draft(const rotated_name& name, const std::atomic<bool>& stopping) {
  const std::optional<platform::input_file> from = platform::input_file::open(name.path());
  if (!from) return false;
  const fs::path plain = os_path(name.path());
  const fs::path draft = os_path(name.path(form::draft));
  std::error_code unsupported;
  {
    platform::output_file to(name.path(form::draft));
    fs::permissions(draft, fs::status(plain).permissions(), unsupported);
    compressor zstd;
    std::string piece(256 * KiB, '\0');
    byte_buffer packed;
    for (std::uint64_t offset = 0, got = piece.size(); got == piece.size(); offset += got) {
      if (stopping.load()) return false;
      got = from->read_at(offset, piece.data(), piece.size());
      packed.clear();
      got == piece.size() ? zstd.add(piece, packed)
                          : zstd.finish({piece.data(), piece.data() + got}, packed);
      to.append(packed.view());
      LOGCHUTE_CRASH_POINT("archive.drafting");
    }
    to.sync();
  }
  fs::last_write_time(draft, fs::last_write_time(plain), unsupported);
  return true;
}

void compress_file(rotated_file& file, const std::atomic<bool>& stopping) {
  rotated_name& name = file.name;
  try {
    if (write_draft(name, stopping)) {
      static_cast<void>(platform::output_file(name.path(form::marker)));
      platform::rename_file(name.path(form::draft), name.path(form::compressed));
      platform::sync_folder(to_utf8(to_path(name.live_path).parent_path()));
      LOGCHUTE_CRASH_POINT("archive.published");
      name.shape = form::compressed;
      file.size = describe(name).value_or(file).size;
    }
  } catch (const std::exception&) {
    platform::remove_file(name.path(form::draft));  // frees space, in case the disk is full
    throw;
  }
  clean_up_after_compressing(name);
}

}  // namespace

archive::archive(const file_options& options) : names_(options), options_(options.archive) {}

archive::~archive() {
  if (!thread_.joinable()) return;
  {
    const platform::mutex_lock lock(mutex_);
    stopping_.store(true);
  }
  changed_.notify_all();
  thread_.join();
}

void archive::start() {
  if (!thread_.joinable() && options_ != archive_options{})
    thread_ = std::thread([this] { run(); });
}

bool archive::take(const std::string& live_path, std::int64_t end_ns) try {
  check_not_link(live_path);
  if (!newest_stamps_) {
    auto& stamps = newest_stamps_.emplace();
    for (const rotated_name& each : list_rotated(names_)) {
      stamps[each.live_path] = std::max(stamps[each.live_path], each.stamp);
    }
  }
  const std::int64_t local_ms =
      end_ns / 1'000'000 + std::int64_t{platform::utc_offset(end_ns / 1'000'000'000)} * 1000;
  std::int64_t& newest = (*newest_stamps_)[live_path];
  rotated_name name{live_path, std::max(local_ms, newest + 1)};
  while (platform::inspect(name.path()) || platform::inspect(name.path(form::compressed))) {
    ++name.stamp;
  }
  platform::rename_file(live_path, name.path());
  LOGCHUTE_CRASH_POINT("archive.renamed");
  newest = name.stamp;
  renaming_.set("");

  const platform::mutex_lock lock(mutex_);
  scan_needed_ = true;
  changed_.notify_all();
  return true;
} catch (const error& failure) {
  renaming_.set(std::string(failure.what()) + "; until it can be rotated, it grows");
  return false;
}

std::string archive::problem() const {
  const std::string first = renaming_.text();
  return first.empty() ? cleanup_.text() : first;
}

void archive::finish() {
  platform::mutex_lock lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
  if (thread_.joinable() &&
      !changed_.wait_for(lock, finishing_time, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return !scan_needed_ && !busy_;
      })) {
    report("leaving the rest of the rotated files in " + names_.folder() +
           " for the next collector to compress");
  }
}

void archive::run() {
  platform::run_in_background();
  platform::mutex_lock lock(mutex_);
  while (!stopping_.load()) {
    scan_needed_ = false;
    busy_ = true;
    lock.unlock();
    const clock::duration delay = work();
    lock.lock();
    busy_ = delay == 0s;
    changed_.notify_all();
    changed_.wait_for(lock, delay, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return scan_needed_ || stopping_.load();
    });
    changed_.wait_until(lock, next_scan_, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return finishing_ || stopping_.load();
    });
  }
}

archive::clock::duration archive::work() {
  // Scan at least hourly, since the system clock may jump, or the machine may be suspended.
  clock::duration delay = 1h;
  std::string failed;
  // One file that fails must not keep the others from being deleted.
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const std::exception& failure) {
      if (failed.empty()) failed = failure.what();
      delay = std::min<clock::duration>(delay, time_to_retry);
    }
  };
  const auto remove = [&](const std::vector<rotated_file>& oldest_first) {
    for (const rotated_file& file : oldest_first) {
      attempt([&] { platform::remove_file(file.name.path()); });
    }
  };

  std::vector<rotated_file> files;
  const clock::time_point start = clock::now();
  attempt([&] { files = scan(names_); });
  const clock::time_point scanned = clock::now();
  next_scan_ = scanned +
               std::min<clock::duration>(scan_delay_factor * (scanned - start), longest_scan_delay);
  remove(take_expired(files, options_));
  // Compress the newest files first, since they are the least likely to be deleted.
  const clock::time_point deadline = std::max(clock::now() + compressing_time, next_scan_);
  for (rotated_file& file : files) {
    if (!options_.compress || file.name.shape != form::plain) continue;
    attempt([&] { compress_file(file, stopping_); });
    if (clock::now() < deadline && !stopping_.load()) continue;
    if (failed.empty()) delay = 0s;
    break;
  }
  remove(take_excess(files, options_));

  for (const rotated_file& file : files) {
    if (options_.keep_for != 0s)
      delay = std::min<clock::duration>(delay, options_.keep_for - file.age);
  }
  cleanup_.set(failed.empty() ? "" : failed + "; the rotated file stays as it is for now");
  return delay;
}

}  // namespace logchute
