// A batch says where some consecutive records lie in the queue. It holds no copy of them, so an
// output that falls behind costs almost no memory.
//
// Each record gets a "ticket", an order number from a counter that all writers share. A record is
// "refused" if the queue has no room for it. A "loss notice" is a record that says how many records
// were lost. A "call entry" is a log call that is not formatted yet. It refers to "definitions":
// the constant data, such as the format and the logger's name, that the calls in a block share.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "shared/queue/block_cursor.h"

namespace logchute {

struct batch {
  // A batch ends before it would grow past this size, but always holds at least one record.
  static constexpr std::uint64_t target_size = MiB;

  struct block_range {
    std::uint32_t block;
    bool readable;
    block_position begin;
    block_position end;
  };
  // A record that is too large for one block. `links` lists its blocks, which were all intact when
  // the batch was taken.
  struct chain {
    layout::chain_body body;
    std::vector<std::uint32_t> links;

    template <class Visit>
    void each_piece(const mapped_queue& queue, Visit visit) const {
      std::uint32_t left = body.size;
      for (const std::uint32_t link : links) {
        const std::uint32_t piece = std::min(left, queue.geometry().block_size);
        visit(std::string_view(queue.data(link), piece));
        left -= piece;
      }
    }
  };

  std::uint64_t first_seq = 0;
  std::uint64_t next_seq = 0;
  std::uint64_t size = 0;       // roughly the bytes that the batch takes in the queue
  std::uint64_t copy_size = 0;  // roughly the bytes that a copy of the batch takes
  std::uint64_t damaged = 0;    // records lost to damage
  std::uint64_t reported = 0;   // how many refused records were reported before this batch
  std::uint64_t parts = 1;      // how many batches were joined to make this batch
  // A value of the ticket counter. When this batch has been delivered, every record that was
  // written before the counter reached that value has been delivered too.
  std::optional<std::uint64_t> completes;
  // Like `completes`, with one more promise: every record that was refused before that counter
  // value has had its loss notice delivered. This can become true later than `completes`, because a
  // full queue has no room for the notices.
  std::optional<std::uint64_t> flushes;
  std::vector<block_range> ranges;
  std::vector<chain> chains;
};

// The cause that a loss notice gives for refused records.
constexpr std::string_view no_room = "the queue had no room";

// A function that formats a log call (an entry of the kind `call` or `deferred`), and appends the
// resulting log entry to `out`. The entry's body is still in the queue, where a faulty writer could
// change it at any time.
using expand_function =
    std::function<void(const entry& unformatted, const call_surroundings& block, byte_buffer& out)>;

// A buffer to which an expand_function may copy call entries without formatting them. After one
// call has been copied there, copy_out() itself copies the later calls that have the same
// definitions. That is faster than calling the expand_function for each.
struct kept_calls {
  byte_buffer& bytes;
  copied_definitions definitions;
};

// Appends the batch's records to `out`, as entries that no longer depend on the queue. Any thread
// may call this until the reader releases the batch's space. Without `expand`, each call entry gets
// its own copy of its definitions.
void copy_out(const mapped_queue& queue, const batch& records, byte_buffer& out,
              const expand_function& expand = {}, kept_calls* kept = nullptr);

}  // namespace logchute
