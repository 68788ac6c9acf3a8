// The writing side of a queue. It handles every write that the fast paths in kept_block.h and
// lane_writer.h cannot do.
//
// The queue consists of blocks. A write first "leases" a block, which gives it exclusive use of the
// block. A busy thread keeps its lease between writes. The record then gets a "ticket", its order
// number, from a shared counter. A record that finds no room is "refused", and a later "loss
// notice" says how many were refused. layout.h has the details.
//
// Any number of threads may share an appender.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "shared/queue/checksum.h"
#include "shared/queue/lane_writer.h"
#include "shared/queue/membership.h"
#include "shared/queue/quota_allocator.h"
#include "shared/queue/robust_id.h"
#include "shared/util/function_ref.h"

namespace logchute {

// What a write does when the queue has reached its limit. See queue_options.
struct wait_policy {
  wait_policy() = default;
  explicit wait_policy(const queue_options& options)
      : when_full(options.when_full),
        max_wait(std::min<std::chrono::milliseconds>(options.max_wait, std::chrono::years(1))) {}

  // Returns a policy that neither waits nor counts a refusal. Use it for an optional record, or if
  // the caller will try again.
  static wait_policy only_try() {
    wait_policy policy;
    policy.counts_refusal = false;
    return policy;
  }

  logchute::when_full when_full = logchute::when_full::drop;
  bool counts_refusal = true;
  std::chrono::nanoseconds max_wait{};
  // If set, a waiting write calls this function to learn whether the process has moved to a new
  // queue file. If so, the write throws queue_moved, without writing or counting its record.
  std::function<bool(const mapped_queue&)> has_left;
};
struct queue_moved : std::exception {};

// How a record is to be stored: its entry's kind and flags, and which blocks it may use.
struct envelope {
  entry_kind kind;
  std::uint8_t flags = 0;
  bool urgent = false;  // whether the record may use the blocks that are kept for errors
};

class appender : public detail::lane_writer {
 public:
  appender(const mapped_queue& queue, const queue_options& options);
  appender(const mapped_queue& queue, membership::as_reader);

  [[nodiscard]] std::uint32_t max_record_size() const { return max_record_; }
  [[nodiscard]] std::uint32_t max_inline_size() const { return max_inline_; }
  // In a forked child, takes a new writer id and updates pid(). Otherwise it does nothing.
  void join() {
    if (joined_at_.load(std::memory_order_acquire) != forks_.load(relaxed)) [[unlikely]] {
      join_anew(false);
    }
  }
  // Makes a forked child write with the writer id that it has inherited, instead of taking its own
  // id. Call this in a child that is about to end.
  void skip_joining();
  // This process holds a lock on the queue's file, to show other processes that it is alive. If the
  // application has closed the descriptor that kept the lock, this function takes a new lock.
  void renew_lock() {
    if (queue_.locks_need_descriptor()) join_anew(true);
  }

  // Appends a record to the block that the thread has kept (`own`), or else to a new block, which a
  // busy thread then keeps. compose(body_place) must write the body without throwing or blocking,
  // and return its size. That size may depend on which block was chosen, which own.epoch()
  // identifies. The size must not exceed `most`, and `most` must not exceed max_inline_size().
  // Returns false if the record was refused and counted as lost.
  template <class Compose>
  LOGCHUTE_ALWAYS_INLINE bool append(envelope what, const wait_policy& policy,
                                     detail::kept_block& own, std::uint32_t most,
                                     const Compose& compose) {
    const write_context write(*this, policy);
    lease held;
    if (!lease_for(write, own, footprint(most), what.urgent, held)) return false;
    const std::uint32_t size = compose(
        detail::body_place{held.data, held.word.used(),
                           checksum_size_ != 0 ? std::optional(own.checksum_seed_) : std::nullopt});
    note_size(size);
    const std::uint64_t ticket = put_entry(held, what, size, [](char*) {});
    keep_if_busy(write, own, held, size, ticket);
    commit(held, ticket);
    return true;
  }
  // Ends the thread's lease, if the thread has kept a block.
  static void release(detail::kept_block& own);

  [[nodiscard]] membership& member() { return member_; }
  // This process's id in the queue. Call join() first.
  [[nodiscard]] layout::owner_id id() const {
    return layout::block_word(leased_by_us_.load(relaxed)).owner();
  }
  // Whether the queue is empty enough for a record that only a crash report shows
  // (entry_flag::only_for_report). Such a record must not take space that ordinary records need.
  [[nodiscard]] bool has_room_to_spare() const;

  // Appends a record of any size, made of pieces. Returns false if the record was refused.
  bool append(envelope what, const wait_policy& policy, std::span<const std::string_view> pieces);

  // Counts records that could not be kept. Their loss notice is written before the next record.
  void count_refusals(std::uint64_t count = 1);
  // Appends a loss notice for the refused records that have no notice yet, if there is room now.
  void announce_loss();

 private:
  using clock = std::chrono::steady_clock;

  // Who owns the blocks of one write, and how long that write may wait.
  class write_context {
   public:
    LOGCHUTE_ALWAYS_INLINE write_context(appender& out, const wait_policy& how) : policy(how) {
      out.join();
      const bool borrowed = !out.has_own_id() && borrowed_.borrow(out.queue_);
      leased_by.store(borrowed
                          ? layout::block_word(layout::block_state::leased, borrowed_.id()).bits()
                          : out.leased_by_us_.load(relaxed),
                      relaxed);
    }
    [[nodiscard]] layout::owner_id owner() const {
      return layout::block_word(leased_by.load(relaxed)).owner();
    }

    const wait_policy& policy;
    atomic64 leased_by;  // the bits of a leased block_word that names this write's owner

   private:
    robust_id borrowed_;  // an owner id for this one write, if the process has no id of its own
  };

  template <class Fill>
  LOGCHUTE_ALWAYS_INLINE bool append(const write_context& write, envelope what, std::uint32_t size,
                                     Fill fill) {
    lease held;
    if (!lease_any(write, footprint(size), what.urgent, held)) return false;
    note_size(size);
    commit(held, put_entry(held, what, size, fill));
    return true;
  }

  // Leases a block with room for `bytes`. Returns false if there is none, so the record is refused.
  LOGCHUTE_ALWAYS_INLINE bool lease_any(const write_context& write, std::uint32_t bytes,
                                        bool urgent, lease& held) {
    if (!loss_pending() && lease_from(own_lane(), bytes, block_size_, write.leased_by, held))
        [[likely]] {
      return true;
    }
    const std::optional<lease> found = lease_slowly(write, bytes, urgent);
    if (found) held = *found;
    return found.has_value();
  }
  bool lease_for(const write_context& write, detail::kept_block& own, std::uint32_t bytes,
                 bool urgent, lease& held);
  void keep_if_busy(const write_context& write, detail::kept_block& own, lease& held,
                    std::uint32_t size, std::uint64_t ticket);
  bool take_permit(detail::kept_block& own);
  void wake_if_backlog(std::uint32_t claimed) const;

  [[nodiscard]] std::uint32_t footprint(std::uint32_t size) const {
    return static_cast<std::uint32_t>(entry_size(size)) + checksum_size_;
  }

  // Writes an entry into the leased block. Returns the ticket counter's value before the increment.
  template <class Fill>
  LOGCHUTE_ALWAYS_INLINE std::uint64_t put_entry(lease& held, envelope what, std::uint32_t size,
                                                 Fill fill) {
    const std::uint64_t ticket = take_ticket();
    const auto label =
        static_cast<detail::entry_label>(static_cast<int>(what.kind) | what.flags << 8);
    char* const body = start_entry(held, ticket, label, size, footprint(size));
    fill(body);
    if (checksum_size_ != 0) {
      char* const start = body - sizeof(entry_header);
      store(start + entry_size(size),
            entry_checksum(start, {.size = size, .kind = what.kind}, held.block,
                           queue_.block(held.block).generation.load(relaxed)));
    }
    return ticket;
  }

  void note_size(std::uint64_t size) {
    auto largest = header_.largest_record.load(std::memory_order_relaxed);
    while (size > largest && !header_.largest_record.compare_exchange_weak(
                                 largest, size, std::memory_order_relaxed)) {
    }
  }

  void write_as(layout::owner_id owner);
  void take_own_id();  // The caller must hold a fork_guard.
  void join_anew(bool if_lock_is_lost);
  std::optional<lease> lease_slowly(const write_context& write, std::uint32_t bytes, bool urgent);
  std::optional<lease> try_lease(const write_context& write, std::uint32_t bytes, reach how_far,
                                 std::uint32_t leave_unused);
  lease start_block(std::uint32_t block, layout::owner_id owner);
  void put_loss(lease& held, layout::owner_id owner);
  bool append_chain(const write_context& write, envelope what,
                    std::span<const std::string_view> pieces, std::uint32_t size);
  // A function that tries once to get the space. It must leave `leave_unused` blocks unused.
  using space_attempt = function_ref<bool(reach how_far, std::uint32_t leave_unused)>;
  // Calls `attempt` until it gets space, and waits in between if `policy` says so. Returns false if
  // the record must be refused.
  bool persist(const wait_policy& policy, std::uint32_t blocks, bool urgent,
               const space_attempt& attempt);
  // Whether the reader has recently freed space, so that a short wait is likely to succeed.
  bool reader_is_moving(clock::time_point now);

  layout::header& header_;
  std::uint32_t checksum_size_ = queue_.checksum_size();
  std::uint32_t max_inline_;
  membership member_;
  atomic32 joined_at_ = 0;  // the count of forks when this process last took a writer id

  quota_allocator allocator_;
  std::uint32_t max_record_;
  // The reader's progress (header::released) as a writer last saw it, and when that last changed.
  std::atomic<std::uint64_t> released_seen_ = UINT64_MAX;
  std::atomic<clock::time_point> released_seen_at_;
  // The value of header::released when a wait last timed out, and the length of that wait. Until
  // the reader frees more space, it is pointless to wait that long again.
  std::atomic<std::uint64_t> gave_up_at_ = UINT64_MAX;
  std::atomic<std::chrono::nanoseconds> gave_up_after_{};
};

}  // namespace logchute
