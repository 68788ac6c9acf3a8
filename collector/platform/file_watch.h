// Lets a thread sleep until a file may have been deleted or renamed, or closed by a writer.
#pragma once

#include <chrono>
#include <memory>
#include <string>

namespace logchute::platform {

class file_watch {
 public:
  explicit file_watch(const std::string& path);
  ~file_watch();

  // Returns after `timeout`, or sooner if the system reports a change. False after cancel().
  bool wait(std::chrono::milliseconds timeout);
  // Any thread may call this, once.
  void cancel();

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace logchute::platform
