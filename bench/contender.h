// One way to get records into a text file, in its best setting that drops nothing.
#pragma once

#include <memory>

#include "bench/harness.h"

namespace logchute::bench {

struct workload {
  enum class kind : std::uint8_t {
    plain,  // a string known only at run time
    four,   // a format with an int64_t, an int, a double and a short std::string
  } what = kind::plain;
  std::string text = std::string(100, 'x');
  std::string pattern;  // spdlog's default, if empty
  bool json = false;
};

class contender {
 public:
  virtual ~contender() = default;
  virtual void log(const workload& load, std::int64_t count) = 0;
  // Returns once the file is complete.
  virtual void finish() = 0;
};

struct entrant {
  std::string name;
  std::unique_ptr<contender> (*make)(const stage&, const workload&);
};

extern const entrant ours;
extern const entrant null_sink;
extern const entrant file_sink;
extern const entrant flushed_file_sink;
extern const entrant async_logger;
// Nothing where Quill is not installed.
std::vector<entrant> quill_if_installed();

}  // namespace logchute::bench
