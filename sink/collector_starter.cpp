#include "sink/collector_starter.h"

#include <cstdlib>
#include <thread>

#include "shared/queue/observer.h"
#include "shared/util/hash.h"
#include "shared/util/paths.h"
#include "shared/util/steady_ms.h"

namespace logchute::detail {
namespace {

using namespace std::chrono_literals;

// If a started collector has not become the queue's reader within this time, a sink tries to start
// another.
constexpr std::int64_t retry_seconds = 10;
// How long a sink waits to hear whether the collector has started. That usually takes 10 ms.
constexpr auto constructor_timeout = 2000ms;
constexpr auto log_call_timeout = 100ms;

// If `word` starts with an option that takes a path, removes that option from `word`, and returns
// the option's long name.
std::string_view take_path_option(std::string_view& word, bool may_be_short) {
  for (const std::string_view option : {"--file", "--large-file", "--journal", "--config"}) {
    if (word.starts_with(option) && (word == option || word[option.size()] == '=')) {
      word.remove_prefix(std::min(word.size(), option.size() + 1));
      return option;
    }
  }
  if (!may_be_short || !(word.starts_with("-f") || word.starts_with("-c"))) return {};
  const std::string_view option = word[1] == 'f' ? "--file" : "--config";
  word.remove_prefix(2);
  return option;
}

// Returns a hash that is equal for collector commands that write to the same places, wherever the
// collector's program is installed. The hash is never 0.
std::uint64_t hash_of(const std::vector<std::string>& command, const std::string& folder) {
  std::uint64_t result = 0;
  bool is_path = false;
  // Whether `collect` has been seen; earlier words may belong to a wrapper, such as `sh -c`.
  bool is_collect = false;
  bool names_output = false;
  for (std::string_view rest : std::span(command).subspan(1)) {
    if (!is_path) {
      is_collect |= rest == "collect";
      names_output |= rest == "--forward" || rest.starts_with("--forward=");
      if (const std::string_view option = take_path_option(rest, is_collect); !option.empty()) {
        result = hash(option, result);
        is_path = true;
        names_output |= option != "--large-file";
      }
    }
    if (rest.empty()) continue;
    result = std::exchange(is_path, false) && rest != "-"
                 ? hash(to_utf8((to_path(folder) / to_path(rest)).lexically_normal()), result)
                 : hash(rest, result);
  }
  if (is_collect && !names_output) result = hash(folder, result);  // QUEUE.log is written there
  return result | 1;
}

// Whether a collector has opened its outputs. A collector then takes the lock that watcher() tests.
// A collector of release 0.2.0 never takes that lock, so it counts as ready once it is the queue's
// reader.
bool is_served(const mapped_queue& queue) {
  using state = platform::robust_lock::state;
  const state watcher = queue.watcher();
  return watcher == state::held ||
         (watcher == state::unknown && queue.header().reader_pid.load() != 0 && queue.has_reader());
}

// Waits until the collector is ready or fails, or until `timeout`. If the collector fails, returns
// its error output.
std::optional<std::string> await_start(platform::detached_process& collector,
                                       const mapped_queue& queue,
                                       std::chrono::milliseconds timeout) {
  constexpr std::size_t longest_message = 2000;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::string words;
  while (!is_served(queue)) {
    const bool closed = !collector.read_errors(words);
    words.erase(0, words.size() - std::min(words.size(), longest_message));
    const bool late = std::chrono::steady_clock::now() > deadline;
    // A wrapper script may close the pipe without printing anything, and still start the collector.
    if (closed && (late || !words.empty())) {
      return is_served(queue) ? std::nullopt : std::optional(words);
    }
    if (late) break;
    std::this_thread::sleep_for(500us);
  }
  return {};
}

// A collector that belongs to the whole process, not to one sink. These objects form a list that
// only grows. They are never destroyed, because a static sink may still use them while the process
// exits.
struct process_collector {
  std::shared_ptr<queue_connection> connection;
  collector_starter starter;
  process_collector* next = nullptr;
  std::uint32_t pid = platform::process_id();
};
constinit std::atomic<process_collector*> process_collectors = nullptr;

// Runs at exit, and starts a collector again if it is not running and records wait in its queue. A
// sink's destructor does the same, but the sinks may never be destroyed.
void restart_process_collectors() try {
  for (process_collector* each = process_collectors.load(); each != nullptr; each = each->next) {
    const mapped_queue& queue = each->connection->latest().queue;
    if (each->pid == platform::process_id() && has_waiting(queue)) {
      each->starter.restart(queue, notices({}));
    }
  }
} catch (const std::exception&) {
  return;  // out of memory, and there is nobody to tell
}

}  // namespace

std::string current_folder() {
  std::error_code failed;
  return to_utf8(std::filesystem::current_path(failed));
}

void start_process_collector(std::string_view queue, const queue_options& options,
                             collector_command command, const notice_callback& on_notice) {
  const auto connection = queue_connection::open(queue_name(queue), options);
  queue_connection::attachment& file = connection->latest();
  auto* const added = new process_collector{
      connection, {file.queue, std::move(command), options.group, notices(on_notice)}};
  added->next = process_collectors.load();
  while (!process_collectors.compare_exchange_weak(added->next, added)) continue;
  if (added->next == nullptr) platform::on_exit(restart_process_collectors);

  // Wait until the collector watches this process, and so can report the process's death. A sink's
  // constructor normally does this wait, but sinks that exist already were made while no collector
  // was running.
  file.out->member().wait_until_watched(log_call_timeout);
}

collector_starter* collector_starter::of_process(const queue_name& queue) {
  for (process_collector* each = process_collectors.load(); each != nullptr; each = each->next) {
    if (each->connection->latest().queue.name().path == queue.path) return &each->starter;
  }
  return nullptr;
}

collector_starter::collector_starter(const mapped_queue& queue, collector_command command,
                                     const std::string& group, const notices& told)
    : command_(std::move(command)),
      folder_(current_folder()),
      command_hash_(hash_of(command_.words, folder_)) {
  std::vector<std::string>& words = command_.words;
  words.insert(words.end(), {"--transient", "--queue", queue.name().anywhere()});
  if (!group.empty()) words.insert(words.end(), {"--group", group});
  ensure(queue, constructor_timeout, told);
}

void collector_starter::ensure(const mapped_queue& queue, std::chrono::milliseconds timeout,
                               const notices& told) {
  const std::uint64_t now_ms = steady_ms();
  layout::header& header = queue.header();

  // start_attempt holds the time at which a sink last started a collector. Load it before looking
  // for a collector. If another sink then starts a collector, the compare-and-swap below fails, and
  // this sink starts none.
  std::uint64_t last = header.start_attempt.load();
  // A collector that hangs before it opens the queue never exits. So the time before the next
  // attempt doubles each time, to keep the number of hung processes low.
  const bool is_own_attempt = last != 0 && last == own_attempt_.load(relaxed);
  const std::uint64_t retry_ms = std::uint64_t{1000 * retry_seconds}
                                 << (is_own_attempt ? hung_starts_.load(relaxed) : 0);
  const bool on_its_way = (last & 1) != 0 && now_ms + retry_ms - (last >> 1) < 2 * retry_ms;
  if (on_its_way || queue.is_watched() || queue.has_reader() ||
      !header.start_attempt.compare_exchange_strong(last, now_ms << 1 | 1)) {
    const std::uint64_t running = header.start_command.load();
    if (running != 0 && running != command_hash_ && !told_of_other_command_.exchange(true)) {
      told.say(queue.name().label() + " already has a collector that was started with other " +
               "options, and this program's records go to that collector's files; give each " +
               "`start_collector` command a queue of its own");
    }
    failing_.store(false, relaxed);
    return;
  }

  header.start_command.store(command_hash_);
  own_attempt_.store(now_ms << 1 | 1, relaxed);
  if (!is_own_attempt) {
    hung_starts_.store(0, relaxed);
  } else if (hung_starts_.fetch_add(1, relaxed) == 0) {
    told.say(label() + " was started, but has not opened " + queue.name().label() +
             ", so records wait there; see with a debugger where its start hangs");
  }
  std::optional<std::string> words;
  try {
    platform::detached_process collector =
        command_.launch != nullptr ? command_.launch(command_.words, folder_)
                                   : platform::detached_process(command_.words, folder_);
    words = await_start(collector, queue, timeout);
  } catch (const error&) {
    header.start_attempt.fetch_and(~std::uint64_t{1});
    throw;
  }
  if (!words) return failing_.store(false, relaxed);

  header.start_attempt.fetch_and(~std::uint64_t{1});
  words->erase(words->find_last_not_of("\r\n") + 1);
  std::ranges::replace(*words, '\n', ' ');
  report_failure(label() + " did not start, so records wait in " + queue.name().label() + ": " +
                     (words->empty() ? "it gave no reason" : printable(*words)),
                 told);
}

std::string collector_starter::label() const {
  return "the collector " +
         (command_.launch != nullptr ? "inside this program" : printable(command_.words.front()));
}

void collector_starter::report_failure(const std::string& text, const notices& told) {
  if (!failing_.exchange(true, relaxed)) told.say(text);
}

void collector_starter::restart(const mapped_queue& queue, const notices& told) {
  try {
    ensure(queue, log_call_timeout, told);
  } catch (const error& failure) {
    report_failure(failure.what(), told);
  }
}

void collector_starter::watch(const mapped_queue& queue, std::int64_t second, const notices& told) {
  if (failing_.load(relaxed) && std::abs(second - last_try_.load(relaxed)) < retry_seconds) return;
  last_try_.store(second, relaxed);
  restart(queue, told);
}

}  // namespace logchute::detail
