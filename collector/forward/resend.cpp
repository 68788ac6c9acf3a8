// `logchute resend` first moves the refused records to a work file, so that a running forwarder can
// go on adding more. It puts back each line that it cannot send, and then deletes the work file.
#include "collector/forward/resend.h"

#include <thread>
#include <unordered_set>

#include "collector/forward/backoff.h"
#include "collector/forward/set_aside.h"
#include "collector/platform/files.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

constexpr int most_failures_in_a_row = 5;

// Waits for the file's lock. A running forwarder holds it only while it writes one batch.
platform::output_file open_when_free(const std::string& path) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      return platform::output_file(path);
    } catch (const platform::file_in_use&) {
      if (std::chrono::steady_clock::now() > deadline) throw;
    }
  }
}

void each_block_of(const std::string& path, const std::function<void(std::string_view)>& visit) {
  const auto file = platform::input_file::open(path);
  if (!file) return;
  std::string block(MiB, '\0');
  std::uint64_t offset = 0;
  while (const std::size_t size = file->read_at(offset, block.data(), block.size())) {
    visit({block.data(), size});
    offset += size;
  }
}

void move_lines(const std::string& path, platform::output_file& work) {
  const platform::output_file locked = open_when_free(path);
  for (const std::string& each : {older_set_aside(path), path}) {
    end_last_line(work);
    each_block_of(each, [&](std::string_view block) { work.append(block); });
  }
  end_last_line(work);
  work.sync();
  platform::remove_file(older_set_aside(path));
  // Empty the file instead of replacing it. If root runs `resend`, a new file would belong to root,
  // and the collector could not write to it.
  std::error_code failed;
  std::filesystem::resize_file(os_path(path), 0, failed);
  if (failed) throw error("cannot empty " + path + ": " + failed.message());
}

class resender {
 public:
  resender(const forward_options& options, std::string path, interruptible_wait wait)
      : backend_(make_backend(options)),
        limits_(backend_->limits()),
        path_(std::move(path)),
        wait_(std::move(wait)) {
    // OTLP does not say which record of a request was refused, so send one record per request.
    if (options.backend.kind == backend_kind::otlp) limits_.records = 1;
  }

  void add(std::string line) {
    auto parsed = set_aside_record::parse(line);
    if (!parsed) {
      ++result_.other_lines;
      return keep(line);
    }
    // A crash or a full disk can make a forwarder write a record twice.
    if (!seen_.insert(parsed->get().id()).second) return;
    batch_bytes_ += line.size();
    batch_.push_back({std::move(line), std::move(parsed)});
    if (batch_.size() >= limits_.records || batch_bytes_ >= limits_.bytes) send_batch();
  }

  resend_result finish() {
    send_batch();
    write_back();
    return result_;
  }

 private:
  struct waiting {
    std::string line;
    std::unique_ptr<set_aside_record> parsed;
  };

  void send_batch() {
    if (batch_.empty()) return;
    const std::optional<receipt> outcome = attempt();
    std::unordered_set<std::string> refused;
    if (outcome) {
      result_.sent_without_fields += outcome->sent_without_fields;
      for (const refusal& each : outcome->refusals) {
        refused.insert(each.first.id());
        result_.reason = each.reason;
      }
    }
    for (const waiting& each : batch_) {
      const bool sent = outcome && !refused.contains(each.parsed->get().id());
      ++(sent ? result_.sent : result_.kept);
      if (!sent) keep(each.line);
    }
    batch_.clear();
    batch_bytes_ = 0;
  }

  // Returns nothing once the backend has failed too often, or the user has asked to stop.
  std::optional<receipt> attempt() {
    if (!stopped_ && !wait_({})) {
      stopped_ = true;
      result_.reason = "it was interrupted";
    }
    if (stopped_) return {};
    std::vector<outgoing> records;
    records.reserve(batch_.size());
    for (const waiting& each : batch_) records.push_back(each.parsed->get());
    auto outcome = deliver(
        std::move(records), [&](std::span<const outgoing> some) { return backend_->send(some); },
        [&](const retry_cause& cause) {
          result_.reason = cause.reason;
          failures_ = cause.some_were_taken ? 0 : failures_ + 1;
          stopped_ =
              failures_ >= most_failures_in_a_row || !wait_(backoff_.next(cause.retry_after));
          return !stopped_;
        });
    if (outcome && !outcome->should_back_off) {
      failures_ = 0;
      backoff_.reset();
    }
    return outcome;
  }

  void keep(const std::string& line) {
    kept_lines_.append(line).append("\n");
    if (kept_lines_.size() >= MiB) write_back();
  }

  void write_back() {
    if (kept_lines_.empty()) return;
    platform::output_file file = open_when_free(path_);
    end_last_line(file);
    file.append(std::exchange(kept_lines_, {}));
    file.sync();
  }

  const std::unique_ptr<backend> backend_;
  batch_limits limits_;
  const std::string path_;
  const interruptible_wait wait_;
  backoff backoff_{std::random_device()()};
  int failures_ = 0;
  bool stopped_ = false;

  std::unordered_set<std::string> seen_;  // ids
  std::vector<waiting> batch_;
  std::size_t batch_bytes_ = 0;
  std::string kept_lines_;
  resend_result result_;
};

}  // namespace

resend_result resend_set_aside(const forward_options& options, const std::string& path,
                               const interruptible_wait& wait) {
  if (!has_set_aside(path)) return {};
  resender sending(options, path, wait);
  const std::string work_path = resending_set_aside(path);
  platform::output_file work(
      work_path, "another `logchute resend` is working on " + work_path + "; wait for it to end");
  move_lines(path, work);

  std::string line;
  each_block_of(work_path, [&](std::string_view block) {
    for (std::size_t end = block.find('\n'); end != block.npos; end = block.find('\n')) {
      line.append(block.substr(0, end));
      block.remove_prefix(end + 1);
      if (!line.empty()) sending.add(std::exchange(line, {}));
    }
    line.append(block);
  });
  resend_result result = sending.finish();
  platform::remove_file(work_path);
  return result;
}

}  // namespace logchute
