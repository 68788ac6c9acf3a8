// `run --capture`: logs each line of the command's standard output and error, and copies the same
// bytes to this process's own streams.
//
// Each stream has a pipe and a thread. The thread logs what it reads, and then copies it. So a
// stream that nobody reads makes the command wait, as it would without the capture, and memory
// stays bounded.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "collector/config/configuration.h"
#include "collector/platform/child_process.h"

namespace logchute {

class output_capture {
 public:
  // Makes the pipes, and opens the queue as a writer. Throws logchute::error. Call it before making
  // a process_tree, which would count the helper processes started here as part of the command.
  explicit output_capture(const collector_options& options);
  output_capture(const output_capture&) = delete;
  output_capture& operator=(const output_capture&) = delete;
  // Calls stop(). It does not wait for output that nobody is reading.
  ~output_capture();

  // Start the command with these streams, and then call start().
  [[nodiscard]] platform::child_streams streams_for_child() const;
  void start(const platform::child_process& child);

  // Returns once all that the command has written so far is in the queue, even a line without its
  // line end. It never waits for this process's own streams, but like any log call it may wait for
  // room in the queue. Any thread may call it, at any time.
  void flush();
  // Flushes, logs nothing more, and closes the queue. The copying goes on.
  void stop();

  // Whether all output has been copied to this process's streams. Call it after stop().
  [[nodiscard]] bool has_copied_all() const;

 private:
  class stream;
  std::array<std::shared_ptr<stream>, 2> streams_;  // each shared with its thread
};

}  // namespace logchute
