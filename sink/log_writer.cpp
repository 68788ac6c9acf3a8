#include "logchute/detail/log_writer.h"

#include <ctime>
#include <list>
#include <optional>
#include <random>
#include <thread>

#include "shared/platform/collector_copy.h"
#include "shared/queue/observer.h"
#include "shared/util/errno_keeper.h"
#include "sink/collector_starter.h"
#include "sink/joined_fields.h"
#include "sink/log_pieces.h"
#include "sink/notices.h"

namespace logchute::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t ns_per_second = 1'000'000'000;
// The most patterns (line_style) that one sink can store. A stored pattern is never freed, since a
// log call may be using it.
constexpr std::size_t most_styles = 1024;

// Returns a clock that agrees with spdlog's, so that the times from both clocks are in the right
// order.
quick_clock<> clock_like(std::int64_t (*spdlog_time_ns)()) {
  for (int look = 0; look < 3; ++look) {
    const std::int64_t precise = real_time_source::system_ns();
    // If spdlog's clock lags, spdlog was built with SPDLOG_CLOCK_COARSE. Then use spdlog's clock.
    if (spdlog_time_ns() < precise) return quick_clock<>(spdlog_time_ns);
  }
  static constinit std::optional<quick_clock<>> calibrated;
  const platform::fork_guard guard;
  if (!calibrated) calibrated.emplace().calibrate();
  return *calibrated;
}

// Returns a new id for a line_style. The id is even and not 0. The ids start at a random value, so
// that different copies of this library in one process also give different ids.
std::uint64_t new_style_id() {
  static constinit std::uint64_t last = 0;
  if (last == 0) last = std::uint64_t{std::random_device()()} << 31 | 1ULL << 63;
  return last += 2;
}

class queue_log_writer final : public log_writer {
 public:
  queue_log_writer(std::string_view name, log_writer_options options)
      : connection_(queue_connection::open(queue_name(name), options.queue)),
        policy_(connection_->policy_for(options.queue)),
        identity_{platform::process_name().substr(0, 255),
                  options.crlf ? log_flag::crlf : std::uint8_t{0},
                  std::string(options.folder_separators)},
        clock_(clock_like(options.spdlog_time_ns)),
        notices_(std::move(options.on_notice)) {
    prepare_thread_writers();
    // Look up the time zone now. The lookup is not possible in a crash handler or during a fork,
    // and the first record may be written in either situation.
    zone_.store(no_second |
                static_cast<std::uint32_t>(platform::utc_offset(std::time(nullptr)) + offset_bias));
    if (!options.start_collector.empty()) {
      starter_.emplace(queue(), collector_command{std::move(options.start_collector)},
                       options.queue.group, notices_);
    }
    notices_.check(*connection_);
    connection_->report_bad_end();
  }

  ~queue_log_writer() override {
    try {
      notices_.stop_using_callback();
      see_to_waiting_records();
    } catch (const std::exception&) {
      return;  // out of memory, and a destructor has no error handler to call
    }
  }

  const line_style* style_for(const line_pattern& pattern) override {
    line_pattern stored = pattern;
    const bool crlf = (identity_.log_flags & log_flag::crlf) != 0;
    if (pattern == line_pattern{"%+", crlf ? "\r\n" : "\n"}) stored.pattern.clear();

    const platform::fork_guard guard;
    const auto known = std::ranges::find(styles_, stored, &line_style::pattern);
    if (known != styles_.end()) return &*known;
    if (styles_.size() == most_styles || stored.eol.size() > UINT8_MAX) return nullptr;
    return &styles_.emplace_back(line_style{new_style_id(), std::move(stored)});
  }

  bool write(thread_state& caller, const deferred_call& call) override {
    const bool may_be_dropped = (call.site.flags & call_site::only_for_report) != 0;
    const joined_fields fields(call.fields, caller.context, {});  // the collector adds the MDC
    const call_writer writer(call, may_be_dropped ? "" : fields.view(), identity_);
    const appender* const first = &*connection_->latest().out;
    if (!writer.fits(*first)) return false;
    if (may_be_dropped && !first->has_room_to_spare()) return true;
    bool fits = true;
    write_with(caller, call, [&](pooled_writer& own, appender& out, const call_time& when) {
      fits = &out == first || writer.fits(out);  // a new queue may have smaller blocks
      return !fits ||
             writer.write(own, out, may_be_dropped ? only_try_ : policy_, when.second,
                          when.nanoseconds, when.utc_offset) ||
             may_be_dropped;
    });
    return fits;
  }

  void write(thread_state& caller, const log_call& call, std::string_view message,
             const formatted_line* line, std::string_view mdc) override {
    write_with(caller, call, [&](pooled_writer&, appender& out, const call_time& when) {
      out.join();
      const log_header header{.time_ns = when.second * ns_per_second + when.nanoseconds,
                              .thread = call.thread,
                              .pid = out.pid(),
                              .utc_offset = when.utc_offset,
                              .level = static_cast<level>(call.site.level),
                              .flags = identity_.log_flags,
                              .process_size = static_cast<std::uint16_t>(identity_.process.size()),
                              .logger_size = static_cast<std::uint16_t>(
                                  std::min(call.logger.size(), longest_logger_name))};
      const joined_fields fields(call.fields, caller.context, mdc, out.max_record_size() / 4);
      const log_pieces pieces(header, out.id(), identity_.process, call.logger,
                              {call.site, identity_}, {call.site.format, fields.view()}, message,
                              line, out.max_record_size());
      return out.append(envelope_for(call, entry_kind::log), policy_, pieces.view());
    });
  }

  void write_crash(std::size_t thread, std::uint32_t cause,
                   std::string_view text) noexcept override {
    appender& out = *connection_->latest().out;
    out.skip_joining();  // taking a writer id would allocate memory in a new forked child
    const crash_extra mark(out.member().mark_crash(cause) ? 0 : cause);
    const writer_extra writer(out.id());
    const log_header header{.time_ns = real_time_source::system_ns(),
                            .thread = thread,
                            .pid = platform::process_id(),
                            .utc_offset = offset_in(zone_.load(relaxed)),
                            .level = level::critical,
                            .flags = identity_.log_flags,
                            .process_size = static_cast<std::uint16_t>(identity_.process.size()),
                            .logger_size = own_logger.size(),
                            .extras_size = sizeof mark + sizeof writer};
    const std::size_t room = std::min<std::size_t>(longest_crash_text, out.max_record_size() / 2);
    const std::string_view pieces[] = {bytes_of(header), identity_.process, own_logger,
                                       bytes_of(writer), bytes_of(mark),    text.substr(0, room)};
    wait_policy policy;
    policy.when_full = when_full::wait;
    policy.max_wait = 1s;
    out.append({.kind = entry_kind::log, .urgent = true}, policy, pieces);
  }

  bool wait_for_files(std::chrono::nanoseconds timeout) override {
    const auto start = std::chrono::steady_clock::now();
    const auto left = [&] { return timeout - (std::chrono::steady_clock::now() - start); };
    // Start the wait again if the queue's file is deleted, or its collector ends, in the meantime.
    do {
      connection_->check(policy_);
      const std::vector<const mapped_queue*> all = connection_->queues();
      const auto is_delivered = [&](const mapped_queue* each) {
        const auto unchanged = [&] {
          return each == all.back() ? each->still_at_path() || each->is_watched()
                                    : each->is_watched();
        };
        const bool finished = !has_waiting(*each) || each->header().reader_pid.load() == 0;
        return (each != all.back() && finished) || wait_until_delivered(*each, left(), unchanged);
      };
      if (std::ranges::all_of(all, is_delivered)) return true;
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(left(), 10ms));
    } while (left() > 0ns);
    return false;
  }

  const mapped_queue& queue() override { return connection_->current(policy_).queue; }
  void check_queue() override { connection_->check(policy_); }
  [[nodiscard]] std::uint64_t refused() const noexcept override { return notices_.refused(); }

 private:
  struct call_time {
    std::int64_t second;
    std::uint32_t nanoseconds;
    std::int32_t utc_offset;
  };

  // Gets this thread's writer and the call's time, and passes them to `append`, which writes the
  // record. append(pooled_writer&, appender&, call_time) returns false if the record was refused.
  template <class Append>
  LOGCHUTE_ALWAYS_INLINE void write_with(thread_state& caller, const log_call& call,
                                         const Append& append) {
    std::optional<borrowed_writer> own;
    queue_connection::attachment* file = nullptr;
    const auto borrow = [&] {
      file = &connection_->current(policy_);
      own.emplace(caller, connection_, *file, clock_);
    };
    borrow();
    if (call.time_ns) (*own)->clock.forget_anchor();
    const std::int64_t time_ns = call.time_ns ? *call.time_ns : (*own)->clock.now();
    const std::int64_t second = time_ns / ns_per_second - (time_ns % ns_per_second < 0 ? 1 : 0);

    std::uint64_t zone = zone_.load(relaxed);
    if (zone >> offset_bits != (static_cast<std::uint64_t>(second) << offset_bits) >> offset_bits)
        [[unlikely]] {
      // Return the borrowed writer first. start_second() may move to a new queue file, or call
      // on_notice, which may log.
      own.reset();
      zone = start_second(second);
      borrow();
    }
    const call_time when{second, static_cast<std::uint32_t>(time_ns - second * ns_per_second),
                         offset_in(zone)};
    bool kept = false;
    for (;;) {
      try {
        kept = append(**own, *file->out, when);
        break;
      } catch (const queue_moved&) {
        own.reset();
        borrow();
      }
    }

    ++(*own)->calls[static_cast<std::size_t>(call.site.reason)];
    if ((*own)->calls_before_report <= 1) {
      (*own)->report_calls(*file->out);
    } else {
      --(*own)->calls_before_report;
    }
    own.reset();
    if (!kept) {
      notices_.note_refusal(file->queue);
    } else if (file->queue.marked_deleted() && connection_->is_stranded()) [[unlikely]] {
      notices_.note_stranded_record(*connection_);
    }
  }

  // Does the work that is needed once a second, such as looking up the time zone, as spdlog does.
  LOGCHUTE_NEVER_INLINE std::uint64_t start_second(std::int64_t second) {
    const errno_keeper keeper;
    const std::uint64_t zone =
        static_cast<std::uint64_t>(second) << offset_bits |
        static_cast<std::uint32_t>(platform::utc_offset(second) + offset_bias);
    zone_.store(zone, relaxed);
    connection_->check_once_in(second, policy_);
    notices_.check(*connection_);
    if (collector_starter* const found = starter()) found->watch(queue(), second, notices_);
    return zone;
  }

  // Returns null if nothing in this process starts a collector for the queue.
  collector_starter* starter() {
    return starter_ ? &*starter_
                    : collector_starter::of_process(connection_->latest().queue.name());
  }

  void see_to_waiting_records() {
    const bool is_last = connection_.use_count() == 1;
    collector_starter* const found = starter();
    if (!is_last && found == nullptr) return;
    if (std::ranges::none_of(connection_->queues(),
                             [](const mapped_queue* each) { return has_waiting(*each); })) {
      return;
    }
    connection_->check(policy_);
    notices_.check(*connection_);
    if (is_last) notices_.check_left_behind(*connection_);
    // Only the process that opened the sink starts a collector, or warns that records are waiting
    // in the queue. A forked child does neither.
    if (opener_ != platform::process_id() || queue().has_reader()) return;
    found != nullptr ? found->restart(queue(), notices_) : notices_.say_that_records_wait(queue());
  }

  static std::int32_t offset_in(std::uint64_t zone) {
    return static_cast<std::int32_t>(zone % (1 << offset_bits)) - offset_bias;
  }

  static constexpr std::uint64_t no_second = std::uint64_t{1} << 63;
  static constexpr int offset_bits = 20;
  static constexpr std::int32_t offset_bias = 1 << (offset_bits - 1);

  std::shared_ptr<queue_connection> connection_;
  wait_policy policy_;
  const wait_policy only_try_ = wait_policy::only_try();
  writer_identity identity_;
  quick_clock<> clock_;  // each thread takes a copy
  // Caches the time zone. The high bits hold a time in seconds. The low `offset_bits` bits hold the
  // offset from UTC at that time, plus `offset_bias`.
  std::atomic<std::uint64_t> zone_;
  std::list<line_style> styles_;  // the stored patterns; changed only under a fork_guard
  std::uint32_t opener_ = platform::process_id();
  notices notices_;
  std::optional<collector_starter> starter_;
};

// A program can start a second copy of itself as its collector, and its static initialisers then
// run again in that copy. This writer discards the records that the copy logs. They would be
// duplicates, and a collector that also wrote to its queue would never exit.
class discarding_log_writer final : public log_writer {
 public:
  const line_style* style_for(const line_pattern&) override { return nullptr; }
  bool write(thread_state&, const deferred_call&) override { return true; }
  void write(thread_state&, const log_call&, std::string_view, const formatted_line*,
             std::string_view) override {}
  void write_crash(std::size_t, std::uint32_t, std::string_view text) noexcept override {
    // While the collector starts, the application reads its standard error and reports this text.
    platform::print_error(text);
  }
  bool wait_for_files(std::chrono::nanoseconds) override { return true; }
  [[nodiscard]] std::uint64_t refused() const noexcept override { return 0; }
  const mapped_queue& queue() override { throw error("a sink has no queue in a collector"); }
  void check_queue() override {}
};

}  // namespace

std::unique_ptr<log_writer> log_writer::open(std::string_view queue, log_writer_options options,
                                             std::string& failure) {
  try {
    if (platform::is_collector_copy()) return std::make_unique<discarding_log_writer>();
    return std::make_unique<queue_log_writer>(queue, std::move(options));
  } catch (const std::exception& thrown) {
    failure = thrown.what();
    return nullptr;
  }
}

std::uint32_t log_writer::fork_count() noexcept { return platform::forks.load(relaxed); }

}  // namespace logchute::detail
