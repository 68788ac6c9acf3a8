#include "collector/crash/flight_recorder.h"

#include <algorithm>

#include "collector/records/append_record.h"
#include "shared/queue/checksum.h"
#include "shared/record/cut_marker.h"
#include "shared/record/fields.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

using process_key = flight_recorder::process_key;

// The memory for all processes' buffers together. It is exceeded only if there are so many
// processes that each buffer has its smallest size.
constexpr std::size_t usual_memory = 8 * MiB;
constexpr std::size_t smallest_buffer = 2 * KiB;
constexpr std::size_t largest_buffer = 32 * KiB;
// A record larger than this is shortened before it is kept.
constexpr std::size_t largest_kept_whole = 2 * KiB;
// How much of a large record is read: enough for its names, its extras (optional parts) and a whole
// record from a crash handler.
constexpr std::size_t start_of_chain = 20 * KiB;

// Returns the key of the process that logged the entry, or 0 if no writer logged it. A faulty
// writer may be changing the bytes, so every offset is checked.
LOGCHUTE_ALWAYS_INLINE process_key key_of(const entry& item, const char* block) {
  const std::string_view body = item.body;
  if (item.header.kind == entry_kind::call) {
    return peek_definition(item, block, &call_head::context_at,
                           offsetof(detail::context_definition, writer), layout::owner_id{0});
  }
  if ((item.header.kind != entry_kind::log && item.header.kind != entry_kind::deferred) ||
      body.size() < sizeof(log_header)) {
    return 0;
  }
  const auto header = load<log_header>(body.data());
  const std::size_t extras_at = sizeof header + header.process_size + header.logger_size;
  if (header.extras_size >= sizeof(writer_extra) &&
      extras_at + sizeof(writer_extra) <= body.size()) {
    const extra_tag first = load<extra_header>(body.data() + extras_at).tag;
    if (first == extra_tag::death) return 0;
    if (first == extra_tag::writer) {
      return load<std::uint32_t>(body.data() + extras_at + sizeof(extra_header));
    }
  }
  return flight_recorder::key_of_pid(header.pid);
}

// Appends a shortened log entry, which has only what a crash report shows of the record. `missing`
// is how many bytes at the end of its message have been left out already.
void append_brief(const record& item, std::uint64_t missing, byte_buffer& out) {
  std::string extras;
  bool is_crash = false;
  detail::each_extra(item.extras, [&](extra_tag tag, std::string_view bytes) {
    is_crash = is_crash || tag == extra_tag::crash;
    if (tag == extra_tag::crash || (tag == extra_tag::source && bytes.size() < KiB)) {
      append_extra(extras, tag, bytes);
    }
    return true;
  });
  std::string message(item.message.substr(0, start_of_chain));
  if (!is_crash && message.size() > flight_recorder::longest_message + longest_cut_marker) {
    message.resize(cut_near(message, flight_recorder::longest_message));
  }
  missing += item.message.size() - message.size();
  if (missing != 0) message += cut_marker(missing);

  record brief = item;
  brief.process = {};
  brief.extras = extras;
  brief.message = message;
  append_record(out, brief);
}

// A quick test that is true for every record from a crash handler, and also for some other records.
bool may_be_crash(const entry& item) {
  return item.header.kind == entry_kind::log &&
         ((item.header.flags & entry_flag::chained) != 0 ||
          load<log_header>(item.body.data()).level == level::critical);
}

const batch::chain* chain_of(const batch& records, const entry& item) {
  if (item.body.size() != sizeof(layout::chain_body)) return nullptr;
  const std::uint64_t ticket = load<layout::chain_body>(item.body.data()).ticket;
  const auto found = std::ranges::find(records.chains, ticket,
                                       [](const batch::chain& each) { return each.body.ticket; });
  return found == records.chains.end() ? nullptr : &*found;
}

// Returns the first bytes of a log entry that is stored in a chain of blocks. If the entry is cut,
// its extras (optional parts) are dropped, since their offsets may point past the returned bytes.
std::string start_of(const mapped_queue& queue, const batch::chain& chain) {
  std::string body;
  chain.each_piece(queue, [&](std::string_view piece) {
    body += piece.substr(0, start_of_chain - body.size());
  });
  if (body.size() == chain.body.size) return body;
  auto header = load<log_header>(body.data());
  const std::size_t extras_at = sizeof header + header.process_size + header.logger_size;
  body.erase(std::min(extras_at, body.size()), std::exchange(header.extras_size, 0));
  store(body.data(), header);
  return body;
}

}  // namespace

// A crash report needs only the newest records of each process. So this function goes through the
// batch backwards to choose those records, and copies no others.
void flight_recorder::note(const batch& records, std::span<const char* const> passed) {
  ++batch_number_;
  buffer_size_ = std::clamp(usual_memory / 2 / (logs_.size() + 1), smallest_buffer, largest_buffer);
  const char* const first_block = queue_.data(0);
  const std::uint32_t block_size = queue_.geometry().block_size;
  process_key last_key = 0;
  process_log* log = nullptr;
  for (auto each = passed.rbegin(); each != passed.rend(); ++each) {
    const char* const start = *each;
    const auto offset = static_cast<std::size_t>(start - first_block);
    const std::size_t in_block = offset & (block_size - 1);
    const auto header = load<entry_header>(start);
    if (in_block + entry_size(header.size) > block_size) continue;
    const entry item{header, {start + sizeof header, header.size}};

    process_key key = 0;
    if ((header.flags & entry_flag::chained) == 0) [[likely]] {
      key = key_of(item, start - in_block);
    } else if (const batch::chain* chain = chain_of(records, item);
               chain != nullptr && header.kind == entry_kind::log) {
      key = key_of(
          {header, {queue_.data(chain->links.front()), std::min(block_size, chain->body.size)}},
          nullptr);
    }
    if (key == 0) continue;
    if (std::exchange(last_key, key) != key) {
      log = &logs_[key];
      if (std::exchange(log->batch_number, batch_number_) != batch_number_) {
        log->chosen_count = log->chosen_size = 0;
      }
    }
    const bool has_enough = log->chosen_count >= most_records || log->chosen_size >= buffer_size_;
    if (has_enough && !may_be_crash(item)) continue;
    ++log->chosen_count;
    log->chosen_size += std::min<std::size_t>(header.size, largest_kept_whole);
    chosen_.push_back({item, static_cast<std::uint32_t>(offset / block_size), log});
  }
  for (; !chosen_.empty(); chosen_.pop_back()) keep(records, chosen_.back());
}

void flight_recorder::keep(const batch& records, const queued_entry& chosen) {
  process_log& log = *chosen.log;
  if (log.newer_count >= most_records || log.newer.size() >= buffer_size_) {
    std::swap(log.older, log.newer);
    if (log.newer.capacity() > 2 * buffer_size_) log.newer = {};
    log.newer.clear();
    log.newer_count = 0;
  }
  ++log.newer_count;
  entry item = chosen.item;
  item.header.order = ++arrivals_;
  const std::uint32_t generation = queue_.block(chosen.block).generation.load(relaxed);
  const call_surroundings block{queue_.data(chosen.block), 0,
                                checksum_seed(chosen.block, generation)};
  const bool chained = (item.header.flags & entry_flag::chained) != 0;
  if (!chained && item.body.size() <= largest_kept_whole && !may_be_crash(item)) {
    if (item.header.kind == entry_kind::call) return append_call(item, block, log.newer);
    put(append_entry(log.newer, item.header), item.body);
    return;
  }

  byte_buffer copy;
  std::uint64_t missing = 0;
  if (const batch::chain* chain = chained ? chain_of(records, item) : nullptr) {
    const std::string body = start_of(queue_, *chain);
    missing = chain->body.size - std::min<std::size_t>(chain->body.size, start_of_chain);
    item.header.size = static_cast<std::uint32_t>(body.size());
    put(append_entry(copy, item.header), body);
  } else if (item.header.kind == entry_kind::log) {
    put(append_entry(copy, item.header), item.body);
  } else {
    expand_(item, block, copy);
  }
  const record whole = decode(*entries(copy.view()));
  const record_details details = details_of(whole);
  const bool is_crash = details.from_crash_handler;
  // A record numbered below first_seq was already handled by an earlier collector.
  if (details.crash_cause != 0 && (chosen.item.seq() & layout::number_mask) >= records.first_seq) {
    ends_without_slot_.push_back({details.writer, whole.header.pid, std::string(whole.process),
                                  writer_end::kind_of_crash(details.crash_cause),
                                  details.crash_cause});
  }
  if (is_crash) log.crash.clear();
  append_brief(whole, missing, is_crash ? log.crash : log.newer);
}

std::string flight_recorder::last_records(std::span<const layout::owner_id> writers,
                                          std::uint32_t pid, std::size_t room) {
  std::vector<process_key> keys(writers.begin(), writers.end());
  keys.push_back(key_of_pid(pid));
  std::vector<entry> kept;
  std::string_view crash;
  for (const process_key key : keys) {
    const auto found = logs_.find(key);
    if (found == logs_.end()) continue;
    const process_log& log = found->second;
    for (const byte_buffer* buffer : {&log.older, &log.newer}) {
      for (const entry each : entries(buffer->view())) kept.push_back(each);
    }
    if (!log.crash.empty() && log.crash.size() <= room) crash = log.crash.view();
  }
  std::ranges::sort(kept, std::greater(), &entry::seq);
  kept.resize(std::min(kept.size(), most_records));

  std::string result;
  byte_buffer formatted;
  byte_buffer brief;
  for (const entry& each : kept) {
    formatted.clear();
    brief.clear();
    if (each.header.kind != entry_kind::log) expand_(each, {each.bytes().data()}, formatted);
    append_brief(decode(formatted.empty() ? each : *entries(formatted.view())), 0, brief);
    if (crash.size() + result.size() + brief.size() > room) break;
    result.insert(0, brief.view());
  }
  return result.append(crash);
}

void flight_recorder::keep_only(const std::set<process_key>& needed) {
  std::erase_if(logs_, [&](const auto& each) { return !needed.contains(each.first); });
}

}  // namespace logchute
