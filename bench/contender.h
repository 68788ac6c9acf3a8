// One way to get records into a text file, in its best setting that drops nothing.
#pragma once

#include <memory>

#include "bench/harness.h"

namespace logchute::bench {

struct workload {
  enum class kind : std::uint8_t {
    plain,          // a string known only at run time
    four,           // a format with an int64_t, an int, a double and a short std::string
    own_type,       // like `four`, but a type with its own formatter replaces the double
    library_types,  // an enumeration, a duration and a join of three numbers
    many_sites,     // like `four`, but from a thousand call sites in random order
    many_loggers,   // like `four`, but through a hundred loggers in turn
  } what = kind::plain;
  std::string text = std::string(100, 'x');
  std::string pattern;  // spdlog's default, if empty
  bool json = false;
};

inline const workload plain;
inline const workload four{.what = workload::kind::four};
inline const std::string usual_pattern = "%Y-%m-%dT%H:%M:%S.%f %-5l [%t] %n: %v";
inline const workload patterned{.pattern = usual_pattern};

class contender {
 public:
  virtual ~contender() = default;
  virtual void log(const workload& load, std::int64_t count) = 0;
  // Returns once the file is complete.
  virtual void finish() = 0;
  // The CPU time that another process, such as the collector, has used for this contender.
  [[nodiscard]] virtual double other_cpu_seconds() const { return 0; }
};

struct entrant {
  std::string name;
  std::unique_ptr<contender> (*make)(const stage&, const workload&);
  bool queue_on_disk = false;
};

extern const entrant ours;  // logchute::sink
extern const entrant our_logger;
// As programs write it: the default spdlog::logger, a pattern, and a console sink at `warn`.
extern const entrant ordinary_macros;
extern const entrant ordinary_functions;
extern const entrant ordinary_in_library;  // the macros, in a shared library with hidden symbols
extern const entrant null_sink;
extern const entrant file_sink;
extern const entrant flushed_file_sink;
extern const entrant async_logger;
// Returns the contenders that use the Quill library, or none if Quill is not installed.
std::vector<entrant> quill_if_installed();

inline std::vector<entrant> with_quill(std::vector<entrant> entrants) {
  for (const entrant& quill : quill_if_installed()) entrants.push_back(quill);
  return entrants;
}

inline entrant with_queue_on_disk(const entrant& who) {
  return {who.name + ", on disk", who.make, true};
}

template <class Trial, class Measure>
std::vector<Trial> trials_of(const std::vector<entrant>& entrants, Measure measure) {
  std::vector<Trial> trials;
  trials.reserve(entrants.size());
  for (const entrant& each : entrants) {
    const auto run = [=](const stage& on) { return measure(each, on); };
    trials.push_back({each.name, run, each.queue_on_disk});
  }
  return trials;
}

}  // namespace logchute::bench
