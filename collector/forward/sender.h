// Sends records from the journal (on disk) to a log server, in batches, on a thread of its own.
//
// A forwarder has two senders, each with its own connection. The "usual" sender reads the whole
// journal, and sends all but the large records. It passes their positions to the "large" sender.
#pragma once

#include <thread>

#include "collector/forward/backoff.h"
#include "collector/forward/pacer.h"
#include "collector/forward/progress_tracker.h"
#include "collector/journal/journal_progress.h"
#include "collector/query/journal_source.h"

namespace logchute {

class sender {
 public:
  // A record is large if its body is over `large_size`. Throws logchute::error.
  sender(record_size kind, const forward_options& options, std::uint64_t large_size,
         progress_tracker& shared, pacer& pace);
  // Stop the pacer and the progress tracker first. The destructor does not wait for the backend.
  ~sender();

  void start(std::shared_ptr<const journal_progress> journal, const journal_position& from);

 private:
  struct pending_request {
    std::vector<record_batch_ptr> storage;
    std::vector<outgoing> records;
    std::size_t bytes = 0;
    unsettled held;
    bool closed = false;
    std::optional<receipt> result;
  };

  void seek(journal_position from);
  void run();
  void step();
  bool back_off(const retry_cause& cause);

  bool gather_usual();
  bool read_on();
  bool take(const read_step& run);
  bool send_early();
  void gather_large();

  void add(const record_batch_ptr& source, const std::vector<entry>& chosen);
  void add_notice(std::uint64_t queue, std::uint64_t seq, const loss_body& loss,
                  std::string_view cause);
  [[nodiscard]] bool full() const;

  const record_size kind_;
  const std::string name_;
  const std::uint64_t large_size_;
  const filter filter_;
  const std::unique_ptr<backend> backend_;
  progress_tracker& tracker_;
  pacer& pacer_;
  backoff backoff_{std::random_device()()};

  std::shared_ptr<const journal_progress> journal_;
  std::optional<journal_source> source_;
  std::optional<record_reader> reader_;  // only the usual sender reads with it
  pending_request batch_;                // a member, so that step() can continue after an exception
  std::thread thread_;
};

}  // namespace logchute
