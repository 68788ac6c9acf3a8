// Defines every byte that the processes of a queue share. The bytes are the same on every platform.
// A faulty writer can overwrite any of them, so a value read from here is never trusted as an index
// or a size until it has been checked.
//
//   queue     one mapped file; many writers, one reader
//   block     a fixed-size piece of it, which holds entries or one link of a chain
//   entry     a record with a header that gives its order, size and kind (record/entry.h)
//   chain     the blocks (links) that hold a large record; its entry points at the first
//   lease     a writer's exclusive use of a block, for one write or, in a busy thread, for many
//   lane      a shared hint that says which block some threads are filling
//   ticket    a number from a shared counter, which orders the entries of all blocks
//   stamp     the gapless sequence number that the reader puts in the ticket's place
//   primary   the first blocks, whose storage is allocated when the queue is opened
//   spare     the first few primary blocks, which are kept for error records
//   reserve   the remaining blocks, which have no storage until they are needed
//
//   | header | notes | writers | taken bits | block table | spare, primary and reserve blocks |
//
// One word in the table (block_word.h) holds a block's whole state, so every step is one atomic
// operation. A process that dies or stops between two steps leaves nothing that others wait for.
//
//                 claim               start            commit             seal
//   unbacked, free -----> claimed ----------> leased <-------> open --------------> sealed
//          ^               |   ^                       lease     |                     |
//          +---------------+   +---------------------------------+---------------------+
//              give back                       the reader retires it, once read
//
// The word of a `claimed` or `leased` block holds its owner's id. The owner counts as alive exactly
// while a kernel lock on the file's byte lock_byte::owner(id) is held. A writer that cannot rely on
// such a lock borrows an id for each write instead, and a robust futex guards that id
// (robust_id.h). tests/model/queue.pml checks the protocol.
//
// Programs of different releases share a queue. So a new field must take the place of padding, and
// must work when an older release leaves it at 0.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "logchute/detail/block_word.h"
#include "shared/record/entry.h"
#include "shared/util/bytes.h"

namespace logchute::layout {

using atomic32 = std::atomic<std::uint32_t>;
using atomic64 = std::atomic<std::uint64_t>;
static_assert(atomic64::is_always_lock_free && sizeof(atomic64) == 8);
static_assert(alignof(atomic64) == 8);

constexpr std::uint64_t magic = 0x6574756863676f6c;  // "logchute"
constexpr std::uint32_t version = 1;

constexpr std::uint32_t min_block_size = 1 * KiB;
constexpr std::uint32_t max_block_size = 256 * KiB;
constexpr std::uint32_t min_blocks = 16;
constexpr std::uint32_t max_blocks = 1 << 18;
constexpr std::uint32_t max_record_size = 2 * GiB;
constexpr std::uint32_t max_lanes = 64;
constexpr std::uint32_t writer_slots = 2048;
constexpr std::uint32_t notes_size = 60 * KiB;
constexpr std::uint32_t no_block = UINT32_MAX;
// The largest page size, and the largest alignment that a mapping needs, on any platform.
constexpr std::uint64_t granule = 64 * KiB;

// Owners ---------------------------------------------------------------------------------------

// Writers' ids count up from 1. The count wraps after 2^30, and skips any id that is still locked.
constexpr owner_id reader_id = 0;
constexpr std::uint64_t owner_ids = 1 << 30;
// The highest ids are robust ids, which a writer borrows for one write at a time (robust_id.h).
constexpr std::uint32_t robust_ids = 256;
constexpr owner_id first_robust_id = owner_ids - robust_ids;

// Locks lie far past the end of the file, where they cannot hinder reading it.
namespace lock_byte {
constexpr std::uint64_t owner(owner_id id) { return (std::uint64_t{1} << 48) + id; }
// Observers, such as `logchute dump`, hold a shared lock on this byte. While that lock is held,
// none of the queue's storage is given back to the system.
constexpr std::uint64_t observers = owner(0) - 1;
// A `logchute run` that has created the queue locks this byte until it has cleaned up.
constexpr std::uint64_t run = observers - 1;
// A process locks one of these bytes for a moment, to test whether the file system keeps locks.
constexpr std::uint64_t test(std::uint32_t any) { return (std::uint64_t{1} << 49) + any; }
}  // namespace lock_byte

// Blocks ---------------------------------------------------------------------------------------

// A row of the block table. Each row has its own cache line, so that writers on different blocks do
// not slow each other down.
struct alignas(64) block {
  atomic64 word;    // a block_word
  atomic64 ticket;  // the ticket counter when the block was claimed; equal throughout a chain
  atomic32 next;    // the next block of the same large record
  // How many times the block has been freed. This count seeds the checksums, so that entries from
  // an earlier use of the block fail the check.
  atomic32 generation;
  // How many bytes at the block's start have been delivered; only for statistics.
  atomic32 released;
  // The remaining fields are not about this block. They belong to the whole queue, and are stored
  // here because the table's rows have spare bytes. Row N holds the Nth robust_id_lock and the Nth
  // permit. Only the first geometry::usable_robust_ids() locks and geometry::permits() permits are
  // used.
  atomic32 robust_id_lock;  // in row N, guards the id first_robust_id + N
  // Permits limit the space that idle threads hold: a thread may keep its lease on a block between
  // log calls only while a permit names that block. The value is the block's number plus 1. A
  // permit is free if the block that it names is not leased.
  atomic32 permit;
};
static_assert(sizeof(block) == 64);

// Entries in a block ---------------------------------------------------------------------------

constexpr bool is_stamp(std::uint64_t order) { return (order & ~number_mask) == stamp_tag; }
constexpr bool is_ticket(std::uint64_t order) { return (order & ~number_mask) == ticket_tag; }

// With checksums on, a checksum of this size follows each entry (checksum.h).
constexpr std::uint32_t checksum_size = 8;

struct chain_body {
  std::uint64_t ticket;    // equals block::ticket in each of the large record's blocks
  std::uint64_t checksum;  // the whole record's checksum, if checksums are on
  std::uint32_t first;
  std::uint32_t size;
};
static_assert(sizeof(chain_body) == 24);

// Header ---------------------------------------------------------------------------------------

// The fixed part of the header. It is written once, before the file gets its name.
struct description {
  std::uint64_t magic;
  std::uint32_t version;
  std::uint32_t checksums;  // 0 or 1
  std::uint64_t identity;   // a random number that tells queue files apart
  std::uint32_t block_size;
  std::uint32_t blocks;
  std::uint32_t primary_blocks;  // how many blocks get storage at the start; the rest, on demand
  std::uint32_t name_size;
  char name[464];
  std::uint64_t check;  // a hash of the fields above
};
static_assert(sizeof(description) == 512);

// Fields are grouped by who writes them and how often; 128 bytes is a pair of cache lines.
struct header {
  description fixed;

  alignas(128) atomic64 ticket;  // the only cache line that all writers change

  // Every write reads the next group of fields, and they rarely change.
  alignas(128) atomic64 refused;  // how many records were lost for lack of room
  atomic64 announced;             // how many of the `refused` records a loss entry has reported
  atomic64 largest_record;
  atomic32 primary_backed;  // 1 while all primary blocks have storage
  atomic64 deleted;         // not 0 once the file has been deleted; see queue_connection.h
  // Until the processor's time-stamp counter reaches this value, threads that keep their lease
  // between log calls (kept_block.h) read the ticket counter without incrementing it. This avoids
  // contention while many threads write.
  atomic64 read_tickets_until;

  alignas(128) atomic32 lanes[max_lanes];
  atomic32 spare_lane;  // the block that error records fill, once only spare blocks are left

  alignas(128) atomic32 wakeups;  // counts wake-up calls; the reader waits for it to change
  // The reader's pid, or 0 after a clean exit. It is only a hint: the reader's file lock shows
  // whether the reader is alive.
  atomic32 reader_pid;
  atomic64 last_owner;  // the counter from which writers take their ids
  atomic64 booking;     // how many blocks writers must leave for a large record (allocator.h)
  atomic64 boot;        // identifies the system boot in which the file was last used
  // The high bits say when a sink last started a collector. The lowest bit is set until that
  // collector has become the reader.
  atomic64 start_attempt;
  atomic64 shortages;      // goes up while writers lose records, or soon will, for lack of room
  atomic64 waits;          // goes up while writers wait for room; release 0.2.0 leaves it at 0
  atomic64 start_command;  // a hash of the command with which a sink started the collector, or 0
  // 1 while the collector polls rarely, so writers must wake it if many records wait.
  atomic32 reader_idle;
  atomic32 joins;  // goes up each time that a writer has filled in its writer_slot
  // A robust_lock, held while a deleted queue's records are copied to a new queue (carry_over.h).
  atomic32 carry_lock;

  // Only the reader writes the remaining fields.
  alignas(128) atomic64 released;  // all records with a stamp below this have been delivered
  atomic64 next_seq;       // the next stamp to be given out; it may lag behind by up to one batch
  atomic64 flushed;        // all records committed before this ticket have been delivered
  atomic64 reported;       // how many `refused` records the stamped loss entries report
  atomic64 damaged;        // records lost to damage
  atomic32 deferring_pid;  // equals reader_pid if the reader can format entry_kind::deferred
  atomic32 watching_pid;   // equals reader_pid if the reader is later than release 0.2.0
  // A robust_lock. A collector holds it while it watches the queue's file, to tell writers that it
  // will set `deleted` if the file is deleted.
  atomic32 watching_lock;
};
static_assert(offsetof(header, ticket) == 512 && offsetof(header, refused) == 640 &&
              offsetof(header, lanes) == 768 && offsetof(header, wakeups) == 1152 &&
              offsetof(header, released) == 1280 && sizeof(header) == 1408);

// What a writer's slot says about how its process ends. writer_end.h has the rules.
namespace writer_state {
constexpr std::uint8_t marks_clean_end = 1;  // the writer will clear this bit if it ends cleanly
constexpr std::uint8_t exiting = 2;  // the writer has called exit(), or returned from main()
constexpr std::uint8_t forked = 4;   // the writer is a forked child that inherited its sink
constexpr std::uint8_t watched = 8;  // a collector will ask the system how the writer ends
constexpr std::uint8_t cause_is_exit_code = 16;
// The writer has gone, and one other process is recording its end or changing its slot.
constexpr std::uint8_t reporting = 32;
}  // namespace writer_state

// Identifies a writing process, and says how it has ended. A writer that finds no free slot still
// logs, but no record will say how it ended. In release 0.2.0, `name` has 56 bytes, so a writer of
// that release may write a long name over the fields after `name`. Those fields are therefore valid
// only if the last byte of `name` is zero.
struct writer_slot {
  atomic32 id;  // 0 if the slot is free
  atomic32 pid;
  // A name under 27 bytes leaves room for platform::process_start_time() in bytes 27 to 30.
  // Comparing all 32 bytes then tells apart two processes that have had the same pid.
  char name[32];
  // How many log calls left formatting to the collector, and how many did not.
  atomic64 deferred_calls;
  atomic64 formatted_calls;
  atomic32 cause;                            // the signal or exit code that ended the process, or 0
  std::atomic<std::uint16_t> pid_namespace;  // platform::pid_namespace(), or 0 if it is not known
  std::atomic<std::uint8_t> state;           // bits from writer_state
  // The most common reason why the writer formats a call itself, as a detail::format_reason.
  std::atomic<std::uint8_t> format_reason;

  [[nodiscard]] bool has_all_fields() const { return name[sizeof name - 1] == '\0'; }
};
static_assert(sizeof(writer_slot) == 64);

// Where things are -----------------------------------------------------------------------------

struct geometry {
  std::uint32_t block_size = 0;
  std::uint32_t blocks = 0;
  std::uint32_t primary_blocks = 0;

  // The notes are an area for the reader's own use. The collector keeps its checkpoints there.
  static constexpr std::uint64_t notes_at = 4 * KiB;
  static constexpr std::uint64_t writers_at = notes_at + notes_size;
  // The taken bits, one for each block. A bit is set while its block is in use. It is clear if the
  // block is unused, or is just being claimed or given back.
  static constexpr std::uint64_t taken_at = writers_at + writer_slots * sizeof(writer_slot);

  [[nodiscard]] constexpr std::uint32_t taken_words() const { return (blocks + 63) / 64; }
  [[nodiscard]] constexpr std::uint64_t table_at() const {
    return round_up(taken_at + 8 * std::uint64_t{taken_words()}, 4 * KiB);
  }
  [[nodiscard]] constexpr std::uint64_t block_at(std::uint32_t index) const {
    return round_up(table_at() + blocks * sizeof(block), granule) +
           std::uint64_t{index} * block_size;
  }
  [[nodiscard]] constexpr std::uint64_t file_size() const { return block_at(blocks); }
  [[nodiscard]] constexpr std::uint64_t limit() const { return std::uint64_t{blocks} * block_size; }

  // The lanes' partly filled blocks take at most a sixteenth of the queue. The same limit applies
  // to the spare blocks, which are the first blocks and are kept for error records.
  [[nodiscard]] constexpr std::uint32_t lanes() const {
    return std::bit_floor(std::min(blocks / 16, max_lanes));
  }
  [[nodiscard]] constexpr std::uint32_t spare_blocks() const {
    return std::clamp(primary_blocks / 16, 1U, 64U);
  }
  [[nodiscard]] constexpr std::uint32_t usable_robust_ids() const {
    return std::min(blocks, robust_ids);
  }
  [[nodiscard]] constexpr std::uint32_t permits() const {
    return std::min({blocks / 16, primary_blocks / 4, robust_ids});
  }
  [[nodiscard]] constexpr std::uint32_t links_for(std::uint32_t size) const {
    return static_cast<std::uint32_t>((std::uint64_t{size} + block_size - 1) / block_size);
  }
};

}  // namespace logchute::layout
