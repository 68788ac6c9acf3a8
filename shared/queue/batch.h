// A batch says where some consecutive records lie in the queue. It holds no copy of them, so an
// output that falls behind costs almost no memory.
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
  // The blocks of a large record, which were all intact when the batch was taken.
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
  // A value of the ticket counter. Once this batch is delivered, so is every record that was
  // committed before the counter reached that value.
  std::optional<std::uint64_t> completes;
  // Like `completes`, but the loss notices for all records refused before the ticket are delivered
  // too. Those notices can come later, because a full queue has no room for them.
  std::optional<std::uint64_t> flushes;
  std::vector<block_range> ranges;
  std::vector<chain> chains;
};

// The cause that a loss notice gives for refused records.
constexpr std::string_view no_room = "the queue had no room";

// A function that formats a deferred entry or a call entry, and appends the resulting log entry to
// `out`. The entry's body is still in the queue, where a faulty writer could change it at any time.
using expand_function =
    std::function<void(const entry& unformatted, const call_surroundings& block, byte_buffer& out)>;

// A buffer in which an expand_function keeps calls unformatted. When it has kept one call,
// copy_out() adds the later calls with the same definitions itself, which is faster.
struct kept_calls {
  byte_buffer& bytes;
  copied_definitions definitions;
};

// Appends the batch's records to `out` as plain entries. Any thread may call this until the batch
// is released. Without `expand`, each call entry gets its own copy of its definitions.
void copy_out(const mapped_queue& queue, const batch& records, byte_buffer& out,
              const expand_function& expand = {}, kept_calls* kept = nullptr);

}  // namespace logchute
