// The reading side of a queue. The reader takes a batch of records, delivers it to the outputs, and
// then releases its space. Only one thread at a time may use a drain.
#pragma once

#include <chrono>
#include <optional>

#include "shared/queue/appender.h"
#include "shared/queue/reclaimer.h"
#include "shared/queue/scanner.h"

namespace logchute {

// Thrown when the queue already has a reader. The message names that reader's process.
class queue_busy : public error {
 public:
  using error::error;
};

class drain {
 public:
  using clock = std::chrono::steady_clock;

  // Becomes the queue's reader, or throws queue_busy.
  explicit drain(const mapped_queue& queue);
  // Reads a deleted queue, which cannot be locked. The caller ensures that it has no other reader.
  struct without_lock {};
  drain(const mapped_queue& queue, without_lock);
  // If the queue is empty and has no writers, gives nearly all of its storage back to the system.
  ~drain();

  [[nodiscard]] std::uint64_t next_seq() const { return scanner_.next_seq(); }
  // Gives new records sequence numbers from `seq` on. Call it if one of the collector's outputs has
  // already stored records with the lower numbers.
  void number_from(std::uint64_t seq) { scanner_.number_from(seq); }

  // Returns the next batch, or nothing if nothing new has arrived. The first batches repeat the
  // records that an earlier reader took and did not release, in the same order and with the same
  // numbers.
  std::optional<batch> take();
  // Whether take() has returned every entry that the latest scan of the queue found.
  [[nodiscard]] bool caught_up() const { return scanner_.round_over(); }

  // The addresses of all entries that the last take() examined, including entries that it left out
  // of the batch.
  [[nodiscard]] std::span<const char* const> passed() const { return scanner_.passed(); }
  // Returns the appender through which the reader adds its own records to the queue.
  [[nodiscard]] appender& own_appender() { return announcer_; }

  // Whether the last round (one scan of the queue) met a write in progress, whose record a later
  // round will take.
  [[nodiscard]] bool saw_lease() { return scanner_.blocks().saw_lease(); }
  // The value of the ticket counter when the last scan of the queue began. Writers take numbers
  // (tickets) from that counter to order their records.
  [[nodiscard]] std::uint64_t round_ticket() const { return scanner_.round_ticket(); }
  // Like round_ticket(), but for the last scan whose batches have all been taken.
  [[nodiscard]] std::uint64_t completed_ticket() const { return completed_.value_or(0); }

  // Frees a batch's blocks. Batches are released in the order taken.
  void release(const batch& delivered);
  // Marks the records below `seq` as delivered, before their whole batch is released.
  void release_below(std::uint64_t seq) {
    header_.released.store(layout::stamp_tag | seq, std::memory_order_release);
  }

  // Waits until the time has passed, or a writer is short of room. An ordinary write does not end
  // the wait.
  void pause(std::chrono::nanoseconds time);
  // Like pause(), but for long waits. A writer also ends this wait when the queue holds a few
  // megabytes of unread records.
  void pause_while_idle(std::chrono::nanoseconds time);
  // Waits for a record. Call it after take() has returned nothing. The next writer then makes a
  // system call to wake the reader.
  void sleep(std::chrono::nanoseconds timeout);
  // Whether a write has begun since the start of the last scan of the queue.
  [[nodiscard]] bool has_news() const;

 private:
  drain(const mapped_queue& queue, std::optional<platform::byte_lock> lock);
  void start_round();

  const mapped_queue& queue_;
  layout::header& header_;
  std::optional<platform::byte_lock> lock_;
  scanner scanner_;
  reclaimer reclaimer_;
  appender announcer_;  // writes the reader's own records, such as notices of lost records

  std::uint64_t outstanding_ = 0;   // batches taken and not released
  std::uint32_t wakeups_seen_ = 0;  // a wait ends when header::wakeups differs from this value
  // Whether, as the current scan began, the queue had a notice for every record that it had
  // refused.
  bool round_covers_losses_ = false;
  // The last values that take() has put in batch::completes and batch::flushes.
  std::optional<std::uint64_t> completed_;
  std::optional<std::uint64_t> flushed_;
  clock::time_point next_sweep_;
  // When sleep() first met a write in progress since the last batch. Later sleeps grow longer.
  clock::time_point last_news_;
};

}  // namespace logchute
