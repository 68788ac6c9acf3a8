// The destination for --crash-dir. It writes each crash report to a file of its own.
#pragma once

#include "collector/base/report.h"
#include "collector/crash/crash_options.h"
#include "collector/crash/crash_report.h"
#include "collector/pipeline/destination.h"

namespace logchute {

// A crash_folder does not need to store how far it has got. A report's file name comes from its
// record, so if a record is delivered again, its file exists already.
class crash_folder : public destination {
 public:
  static constexpr std::size_t most_files = 100;

  explicit crash_folder(const crash_folder_options& options) : path_(options.path) {}

  void open() override;
  std::uint64_t attach(const mapped_queue&, std::uint64_t first_seq) override { return first_seq; }
  void detach(const mapped_queue&) override {}
  // A failure is reported, but not retried. The other outputs have the record, and must not be
  // delayed.
  void write(std::span<const record_batch_ptr> batches, const mapped_queue& queue,
             const std::function<void()>& note_progress) override;
  [[nodiscard]] level least_level() const override { return level::off; }
  [[nodiscard]] std::string problem() const override { return problem_.text(); }

 private:
  void store(const crash_report& report) const;
  void delete_oldest() const;

  std::string path_;
  reported_problem problem_{"writing crash reports to " + path_ + " again",
                            "; see that report with `logchute crashes`"};
};

}  // namespace logchute
