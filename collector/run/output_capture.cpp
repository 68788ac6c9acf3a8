#include "collector/run/output_capture.h"

#include <absl/time/clock.h>

#include <thread>

#include "collector/base/line_splitter.h"
#include "collector/base/report.h"
#include "collector/input/record_writer.h"
#include "collector/platform/capture_pipe.h"
#include "collector/platform/mutex.h"
#include "collector/platform/output_file.h"

namespace logchute {

using platform::standard_stream;

class output_capture::stream {
 public:
  stream(const collector_options& options, standard_stream which)
      : which_(which),
        pipe_(which),
        writer_(std::in_place, options.name, options.queue),
        lines_([this](std::string_view line) ABSL_NO_THREAD_SAFETY_ANALYSIS { log(line); },
               [this]()
                   ABSL_NO_THREAD_SAFETY_ANALYSIS { return writer_->longest_message(logger()); }),
        // `--file -` already prints each line. A copy would repeat it, and split other records.
        copies_(!is_output() || std::ranges::count(options.files, "-", &file_options::path) == 0) {}

  [[nodiscard]] std::intptr_t writing_end() const { return pipe_.writing_end(); }
  [[nodiscard]] bool is_running() const { return running_; }

  void prepare(const platform::child_process& child) {
    const platform::mutex_lock lock(mutex_);
    writer_->set_process(child.name(), child.id());
    pipe_.close_writing_end();
    running_ = true;
  }

  // The body of the thread.
  void run() {
    try {
      while (log_and_copy()) pipe_.wait();
    } catch (const platform::no_listener&) {
      flush();  // the command's next write will fail, as it would without the capture
    }
    const platform::mutex_lock lock(mutex_);
    pipe_.close();
    ended_ = true;
    running_ = false;
  }

  void flush() {
    const platform::mutex_lock lock(mutex_);
    log_waiting_bytes();
  }

  void stop() {
    const platform::mutex_lock lock(mutex_);
    log_waiting_bytes();
    writer_.reset();
  }

 private:
  static constexpr std::size_t read_size = 64 * KiB;

  [[nodiscard]] bool is_output() const { return which_ == standard_stream::output; }
  [[nodiscard]] std::string_view logger() const { return is_output() ? "stdout" : "stderr"; }

  void log(std::string_view line) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    writer_->write({read_at_ns_, is_output() ? level::info : level::warning, logger(), line});
  }

  // Reads from the pipe, and logs the complete lines. Returns the number of bytes read.
  std::size_t read_and_log() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!writer_ || ended_) return 0;
    std::array<char, read_size> buffer;
    const std::optional<std::size_t> size = pipe_.read(buffer);
    ended_ = !size;
    const std::string_view bytes(buffer.data(), size.value_or(0));
    if (!bytes.empty()) read_at_ns_ = absl::GetCurrentTimeNanos();
    lines_.add(bytes);
    if (ended_) lines_.finish();
    to_copy_ += bytes;
    return bytes.size();
  }

  // Logs only the bytes that are in the pipe now, since another process may keep writing for ever.
  void log_waiting_bytes() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!writer_ || ended_) return;
    const std::size_t waiting = pipe_.waiting_bytes();
    for (std::size_t done = 0, size = 1; done <= waiting && size != 0; done += size) {
      size = read_and_log();  // the last read finds the end of the pipe, if it has ended
    }
    lines_.finish();
  }

  // Reads once, logs the lines, and copies the bytes to our own stream. Returns false at the end.
  bool log_and_copy() {
    platform::mutex_lock lock(mutex_);
    read_and_log();
    const std::string bytes = std::exchange(to_copy_, {});
    const bool ended = ended_;
    const bool stopped = !writer_;
    lock.unlock();

    copy(bytes);
    if (stopped && !ended && !pipe_.leave_to_relay()) {
      report(std::string("the processes that the command left running can no longer write to ") +
             (is_output() ? "standard output" : "standard error"));
    }
    return !stopped && !ended;
  }

  void copy(std::string_view bytes) try {
    if (!copies_ || bytes.empty()) return;
    if (!target_) {
      target_.emplace(is_output() ? platform::output_file::standard_output()
                                  : platform::output_file::standard_error());
    }
    target_->append(bytes);
    copy_problem_.set("");
  } catch (const platform::no_listener&) {
    throw;
  } catch (const error& failure) {
    copy_problem_.set(failure.what());
  }

  const standard_stream which_;
  platform::capture_pipe pipe_;  // read under the mutex
  std::atomic<bool> running_ = false;

  platform::mutex mutex_;
  std::optional<record_writer> writer_ ABSL_GUARDED_BY(mutex_);  // empty after stop()
  std::int64_t read_at_ns_ ABSL_GUARDED_BY(mutex_) = 0;
  line_splitter lines_ ABSL_GUARDED_BY(mutex_);
  std::string to_copy_ ABSL_GUARDED_BY(mutex_);
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;  // the pipe will give nothing more

  // Only the stream's own thread uses the members from here to the end of the class.
  const bool copies_;
  std::optional<platform::output_file> target_;
  reported_problem copy_problem_{"", "; the command's output is still logged"};
};

output_capture::output_capture(const collector_options& options)
    : streams_{std::make_shared<stream>(options, standard_stream::output),
               std::make_shared<stream>(options, standard_stream::error)} {}

output_capture::~output_capture() { stop(); }

platform::child_streams output_capture::streams_for_child() const {
  return {streams_[0]->writing_end(), streams_[1]->writing_end()};
}

// The threads are detached, since a write to a stalled stream cannot be interrupted.
void output_capture::start(const platform::child_process& child) {
  for (const auto& each : streams_) {
    each->prepare(child);
    std::thread([each] { each->run(); }).detach();
  }
}

void output_capture::flush() {
  for (const auto& each : streams_) each->flush();
}

void output_capture::stop() {
  for (const auto& each : streams_) each->stop();
}

bool output_capture::has_copied_all() const {
  return std::ranges::none_of(streams_, &stream::is_running);
}

}  // namespace logchute
