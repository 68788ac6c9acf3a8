// The output that writes to the journal. It needs no checkpoint file, because each chunk says which
// records it holds.
#pragma once

#include "collector/journal/journal_writer.h"
#include "collector/pipeline/destination.h"
#include "collector/pipeline/per_queue.h"

namespace logchute {

class journal_destination : public destination {
 public:
  journal_destination(journal_options options, std::shared_ptr<journal_progress> progress)
      : options_(std::move(options)), progress_(std::move(progress)) {}
  ~journal_destination() override;

  void open() override;
  std::uint64_t attach(const mapped_queue& queue, std::uint64_t first_seq) override;
  void detach(const mapped_queue& queue) override { queues_.erase(queue); }
  void write(std::span<const record_batch_ptr> batches, const mapped_queue& queue,
             const std::function<void()>& note_progress) override;
  clock::time_point poll() override;
  [[nodiscard]] bool takes_unformatted_calls() const override { return true; }
  // A large chunk compresses both better and faster than several small ones.
  [[nodiscard]] std::uint64_t best_write_size() const override { return 4 * MiB; }

 private:
  struct queue_state {
    std::uint64_t first_seq;                // where to start if the journal has none of its records
    std::optional<std::uint64_t> next_seq;  // the next record to store, once it is known
  };

  void lock_folder();
  [[noreturn]] void fail();
  void open_writer();
  [[nodiscard]] std::uint64_t next_seq_on_disk(std::uint64_t queue, std::uint64_t otherwise) const;
  void append(const record_batch& records, std::uint64_t& next_seq);

  const journal_options options_;
  const std::shared_ptr<journal_progress> progress_;
  std::function<void()> note_progress_;
  std::optional<platform::output_file> lock_;
  std::unique_ptr<journal_writer> writer_;
  clock::time_point next_disk_check_;
  per_queue<queue_state> queues_;
};

}  // namespace logchute
