// The destination for one --file option or [[file]] table. It connects these parts:
//
//   record_batch --> file_set --> file_writer --> live_file --> rotation --> archive
//                    which file   exactly once                  when         compresses, deletes
#pragma once

#include "collector/file/file_writer.h"
#include "collector/pipeline/destination.h"
#include "collector/pipeline/per_queue.h"

namespace logchute {

class file_destination : public destination {
 public:
  explicit file_destination(const file_options& options);
  ~file_destination() override;

  void open() override { files_.claim(); }
  std::uint64_t attach(const mapped_queue& queue, std::uint64_t first_seq) override;
  void detach(const mapped_queue& queue) override { positions_.erase(queue); }
  void write(std::span<const record_batch_ptr> batches, const mapped_queue& queue,
             const std::function<void()>& note_progress) override;
  [[nodiscard]] level least_level() const override { return options_.takes.least_level; }
  [[nodiscard]] std::uint64_t best_write_size() const override;
  clock::time_point poll() override;
  void finish() override;
  [[nodiscard]] std::string problem() const override { return archive_.problem(); }

 private:
  void sync_if_due();

  const file_options options_;
  clock::time_point next_sync_ = clock::time_point::max();
  file_set files_;  // before archive_, so the file locks are held until the archive's thread ends
  archive archive_;
  file_writer writer_;
  per_queue<file_position> positions_;
};

}  // namespace logchute
