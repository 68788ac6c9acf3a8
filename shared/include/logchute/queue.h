// A queue of records in shared memory: many writers in many processes, one reader, first in, first
// out. A record survives the death of any process from the moment that write() returns true.
//
// A queue's name is the `queue` argument. If that is empty, the name is $LOGCHUTE_QUEUE, or else
// "default". A plain name means one of this user's queues in shared memory. A name with a path
// separator is the path of the queue's file.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

// Qt defines `forever` as a macro, which would break reader::forever below.
#pragma push_macro("forever")
#undef forever

namespace logchute {

// Thrown when a queue cannot be opened. The text says what went wrong and how to fix it.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class open_mode {
  open_or_create,  // the first process to open the queue creates it
  create,          // fail if the queue exists
  open,            // fail if the queue does not exist
};

// What a write does when the queue has reached its limit. A refused record is counted as lost.
enum class when_full {
  wait,   // wait up to max_wait while a reader is attached, then refuse the record
  block,  // wait for as long as it takes, even if there is no reader
  drop,   // never wait, and refuse the record at once
};

struct queue_options {
  // The process that creates the queue decides these values. They cannot be changed later.
  std::uint64_t limit = 0;  // in bytes; 0 means $LOGCHUTE_QUEUE_SIZE, or else 512 MiB
  // A power of two from 1 KiB to 256 KiB. 0 means 64 KiB, or less in a small queue.
  std::uint32_t block_size = 0;
  bool checksums = false;  // a queue on a disk always has checksums

  // A group that may use the queue besides its owner. Empty means $LOGCHUTE_GROUP.
  std::string group;
  open_mode mode = open_mode::open_or_create;

  // For writers.
  logchute::when_full when_full = logchute::when_full::wait;
  std::chrono::milliseconds max_wait{5000};
};

// Any number of threads may share a writer, and it stays usable on both sides of a fork.
// A writer's records stay in the queue after the writer is destroyed.
class writer {
 public:
  explicit writer(std::string_view queue = {}, const queue_options& options = {});
  writer(writer&&) noexcept;
  writer& operator=(writer&&) noexcept;
  ~writer();

  // Returns false if the record is refused: the queue is full, or the record is larger than
  // max_record_size(). The reader then gets a notice with the number of refused records.
  bool write(const void* bytes, std::size_t size);
  bool write(std::string_view text) { return write(text.data(), text.size()); }

  // Returns the largest size that write() accepts, which is at most half the queue's limit.
  [[nodiscard]] std::size_t max_record_size() const noexcept;

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

// A record, or a loss notice, which takes the place of `lost` records that could not be kept.
struct message {
  std::uint64_t seq = 0;   // counts from 1, without gaps, for the life of the queue
  std::uint64_t lost = 0;  // if not 0, this is a notice and `data` says why in words
  std::string_view data;   // valid until the next call on the reader
};

// A record that read() has returned stays in the queue until the next call on the reader, or until
// the reader is destroyed. So if the reader's process is killed, the next reader gets at most that
// one record again.
class reader {
 public:
  static constexpr std::chrono::nanoseconds forever = (std::chrono::nanoseconds::max)();

  explicit reader(std::string_view queue = {}, const queue_options& options = {});
  reader(reader&&) noexcept;
  reader& operator=(reader&&) noexcept;
  ~reader();

  // Both functions sleep until there is a record, and return nothing once the timeout has passed.
  std::optional<message> read(std::chrono::nanoseconds timeout = forever);
  std::optional<std::size_t> next_size(std::chrono::nanoseconds timeout = forever);

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

// Visits the records that wait in the queue, in order, and leaves them there.
void dump(std::string_view queue, const std::function<void(const message&)>& visit,
          const queue_options& options = {});

// Deletes the queue. Unless `force` is set, this throws if it is in use or holds records.
void remove_queue(std::string_view queue, bool force = false, const queue_options& options = {});

}  // namespace logchute

#pragma pop_macro("forever")
