// Implements the public queue library (<logchute/queue.h>). The class `appender` writes the
// records, `drain` reads them, and observer.h inspects a queue without taking records from it.
#include "logchute/queue.h"

#include <thread>

#include "shared/platform/collector_copy.h"
#include "shared/queue/description.h"
#include "shared/queue/drain.h"
#include "shared/queue/observer.h"
#include "shared/queue/queue_connection.h"
#include "shared/util/steady_ms.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;
using clock = drain::clock;

// The reader polls this long before it sleeps. A record that comes meanwhile needs no system call.
constexpr auto poll_time = 50us;
// While records arrive steadily, the reader pauses this long between scans. Reading each record at
// once would keep taking cache lines away from the writer.
constexpr auto streaming_pause = 20us;

message to_message(const entry& item) {
  if (item.header.kind != entry_kind::loss) [[likely]] {
    return {item.seq(), 0, item.body};
  }
  return {item.seq(), load<loss_body>(item.body.data()).count, item.body.substr(sizeof(loss_body))};
}

mapped_queue open_existing(std::string_view name, queue_options options) {
  options.mode = open_mode::open;
  return {queue_name(name), options, mapped_queue::role::observer};
}

}  // namespace

struct writer::impl {
  impl(std::string_view name, const queue_options& options)
      : queue(queue_connection::open(queue_name(name), options)),
        policy(queue->policy_for(options)) {}

  LOGCHUTE_NEVER_INLINE bool write_slowly(std::string_view record) const {
    // A live reader still reads a deleted file, so check for a deletion only if the reader may be
    // gone.
    const mapped_queue& before = queue->current(policy).queue;
    if (before.header().reader_pid.load(relaxed) == 0 || before.locks_need_descriptor() ||
        before.watcher() == platform::robust_lock::state::abandoned) {
      queue->check_once_in(static_cast<std::int64_t>(steady_ms() / 1000), policy);
    }
    for (;;) {
      try {
        return queue->current(policy).out->append({entry_kind::bytes}, policy, {&record, 1});
      } catch (const queue_moved&) {
        continue;
      }
    }
  }

  std::shared_ptr<queue_connection> queue;
  wait_policy policy;
};

// A program can start a second copy of itself as its collector, and static initialisers then run in
// that copy too. A writer that is made in the copy has no `impl_`, and discards its records.
writer::writer(std::string_view queue, const queue_options& options)
    : impl_(platform::is_collector_copy() ? nullptr : std::make_unique<impl>(queue, options)) {}
writer::writer(writer&&) noexcept = default;
writer& writer::operator=(writer&&) noexcept = default;
writer::~writer() = default;

bool writer::write(const void* bytes, std::size_t size) {
  if (!impl_) [[unlikely]]
    return true;
  const std::string_view record(static_cast<const char*>(bytes), size);
  appender& out = *impl_->queue->current(impl_->policy).out;
  constexpr auto label = static_cast<detail::entry_label>(entry_kind::bytes);
  return (size <= out.max_inline_size() &&
          out.try_append(label, size, [record](char* to) { put(to, record); })) ||
         impl_->write_slowly(record);
}

std::size_t writer::max_record_size() const noexcept {
  return impl_ ? impl_->queue->latest().out->max_record_size() : MiB;
}

struct reader::impl {
  impl(std::string_view name, const queue_options& given)
      : options(given), queue(queue_name(name), given, mapped_queue::role::reader), in(queue) {}
  ~impl() { release_returned(); }

  // Returns whether a record is ready at the front of `self->unread`. If the queue's file has been
  // deleted and the writers have moved to a new file, `self` is replaced by a reader of that file.
  static bool ready(std::unique_ptr<impl>& self, std::chrono::nanoseconds timeout) {
    self->release_returned();
    if (!self->unread.empty()) [[likely]] {
      return true;
    }
    for (const auto start = clock::now(); !self->refill(timeout - (clock::now() - start));) {
      if (self->is_replaced()) {
        self->options.mode = open_mode::open_or_create;
        self = std::make_unique<impl>(self->queue.name().anywhere(), self->options);
      } else if (clock::now() - start >= timeout) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool is_replaced() {
    const auto now = clock::now();
    if (!queue.marked_deleted() && now < next_look) return false;
    next_look = now + 250ms;
    return !queue.still_at_path() && (queue.marked_deleted() || !queue.has_writers()) &&
           !has_waiting(queue) && platform::identify(queue.name().path);
  }

  void release_returned() {
    if (!current) return;
    if (!unread.empty()) [[likely]] {
      in.release_below((*unread).seq());
    } else {
      in.release(*current);
      streaming = current->next_seq - current->first_seq > 1;
      current.reset();
    }
  }

  // Copies the next batch into `unread`. Returns false after `timeout`, or 500 ms at most.
  bool refill(std::chrono::nanoseconds timeout) {
    timeout = std::min<std::chrono::nanoseconds>(timeout, 500ms);
    const auto start = clock::now();
    if (streaming && in.caught_up()) {
      while (clock::now() - start < std::min<clock::duration>(timeout, streaming_pause)) {
      }
    }
    for (;;) {
      if ((current = in.take())) {
        if (copy.capacity() > 4 * batch::target_size + 2 * current->size) copy = {};
        copy.clear();
        copy_out(queue, *current, copy);
        unread = entries(copy.view());
        if (!unread.empty()) return true;
        release_returned();
        continue;
      }
      auto waited = clock::now() - start;
      for (; waited < poll_time && waited < timeout && !in.has_news();
           waited = clock::now() - start) {
        std::this_thread::yield();
      }
      if (waited >= timeout) return false;
      if (waited >= poll_time) in.sleep(timeout - waited);
    }
  }

  queue_options options;
  clock::time_point next_look;  // when is_replaced() next checks the queue's path
  mapped_queue queue;
  drain in;
  std::optional<batch> current;  // the records that were taken from the queue into `copy`
  byte_buffer copy;
  entries unread;
  bool streaming = false;  // whether the last batch had several records; refill() then pauses
};

reader::reader(std::string_view queue, const queue_options& options)
    : impl_(std::make_unique<impl>(queue, options)) {}
reader::reader(reader&&) noexcept = default;
reader& reader::operator=(reader&&) noexcept = default;
reader::~reader() = default;

std::optional<message> reader::read(std::chrono::nanoseconds timeout) {
  if (!impl::ready(impl_, timeout)) return {};
  const message next = to_message(*impl_->unread);
  ++impl_->unread;
  return next;
}

std::optional<std::size_t> reader::next_size(std::chrono::nanoseconds timeout) {
  if (!impl::ready(impl_, timeout)) return {};
  return to_message(*impl_->unread).data.size();
}

void dump(std::string_view queue, const std::function<void(const message&)>& visit,
          const queue_options& options) {
  visit_waiting(open_existing(queue, options), [&](std::string_view bytes) {
    for (const entry item : entries(bytes)) visit(to_message(item));
  });
}

void remove_queue(std::string_view name, bool force, const queue_options& options) {
  if (force) {
    // The queue may be too damaged to map. Still check the magic number, so that a mistyped path
    // does not delete some other file.
    const queue_name resolved(name);
    const auto file = platform::file::open(resolved.path);
    if (std::uint64_t magic = 0;
        file && file->read_start(&magic, sizeof magic) && magic == layout::magic) {
      file->check_private(resolved.path, requested_group(options));
      return platform::remove_file(resolved.path);
    }
  }
  const mapped_queue queue = open_existing(name, options);
  // Each reader or writer must lock one byte of this range to use the queue. While we hold the
  // whole range, no process can start to use the queue between the checks below and the deletion.
  const auto alone = queue.lock(layout::lock_byte::owner(0), layout::owner_ids);
  if (!alone) {
    const queue_status status = status_of(queue);
    throw error(queue.name().label() + " is in use by " + (status.reader ? "a reader and " : "") +
                count_of(status.writers.size(), "writer") + "; stop them first, or use --force");
  }
  if (has_waiting(queue)) {
    throw error(queue.name().label() + " is not empty; take its records with `logchute collect" +
                queue.name().option() + "` first, or use --force");
  }
  platform::remove_file(queue.name().path);
}

}  // namespace logchute
