// Keeps a subscriber's cursor (how far it has read) in the file that --cursor-file names.
#pragma once

#include <chrono>
#include <string>

#include "collector/records/cursor.h"

namespace logchute {

class cursor_file {
 public:
  // Loads the file's cursor into `start` if `start` is empty. With no path, the class does nothing.
  cursor_file(std::string path, cursor& start);
  // Saves the committed cursor, in case `logchute tail` ends with an error.
  ~cursor_file();

  // Call this only after the records before `reached` are written out, so that none is lost if the
  // process is killed. It saves only a few times a second, so call it while idle too.
  void commit(const cursor& reached);
  // Saves the committed cursor at once.
  void save();

 private:
  std::string path_;
  cursor committed_;
  cursor saved_;
  std::chrono::steady_clock::time_point next_save_;
};

}  // namespace logchute
