#include "collector/deferred/lazy_batch.h"

#include <atomic>

#include "shared/record/record.h"

namespace logchute {
namespace {

format_threshold level_of(const entry& call, const call_surroundings& block) {
  return peek_definition(call, block.start, &call_head::site_at,
                         offsetof(detail::site_definition, level), no_level);
}

// Copies the batch, and formats all its log calls. Enlarging a full buffer is costly, but
// batch::copy_size leaves out the formatted text. So the buffer is sized in advance, assuming that
// this batch grows by the same factor as this thread's previous batch did.
void copy_formatted(const mapped_queue& queue, const batch& records, expander& expand,
                    byte_buffer& out) {
  static thread_local double excess = 1;
  const auto estimate = static_cast<double>(std::min(records.copy_size, batch::target_size));
  if (excess > 1) out.room(static_cast<std::size_t>(estimate * (excess + 0.1)));
  copy_out(queue, records, out, std::ref(expand));
  if (records.copy_size == 0) return;
  excess = std::min(static_cast<double>(out.size()) / static_cast<double>(records.copy_size), 4.0);
}

void copy_batch(const mapped_queue& queue, const batch& records, format_threshold threshold,
                field_editor* editor, expander& expand, byte_buffer& formatted,
                byte_buffer& calls) {
  if (threshold == 0) return copy_formatted(queue, records, expand, formatted);
  kept_calls kept{calls};
  const std::uint64_t for_definitions = std::min(2 * records.copy_size, 32 * KiB);
  const auto format_or_keep = [&](const entry& item, const call_surroundings& block,
                                  byte_buffer& out) {
    // If the batch is damaged, format every call now, so that all outputs get the damage notices.
    if (item.header.kind != entry_kind::call || (out.empty() && threshold != no_level) ||
        records.damaged != 0 || block.queue_identity == 0 || level_of(item, block) >= threshold) {
      return expand(item, block, out);
    }
    if (calls.empty()) calls.room(records.size + for_definitions);
    if (editor == nullptr) return append_call(item, block, calls, &kept.definitions);
    if (!editor->try_append_call(item, block, expand, calls, kept.definitions)) {
      expand(item, block, out);
    }
  };
  copy_out(queue, records, formatted, format_or_keep, editor == nullptr ? &kept : nullptr);
}

}  // namespace

void copy_lazily(const mapped_queue& queue, const batch& records, format_threshold threshold,
                 const field_rules* rules, expander& expand, record_batch& into) {
  if (rules == nullptr)
    return copy_batch(queue, records, threshold, nullptr, expand, into.bytes, into.unformatted);
  field_editor editor(*rules);
  byte_buffer unedited;
  copy_batch(queue, records, threshold, &editor, expand, unedited, into.unformatted);
  editor.append_edited(unedited.view(), into.bytes);
}

record_batch_ptr format_all(record_batch_ptr records, expander& expand) {
  if (records->unformatted.empty()) return records;
  // The expander's cache is keyed by queue block, so give this buffer an id that no block has.
  static std::atomic<std::uint64_t> count = 0;
  const call_surroundings block{records->unformatted.view().data(), ~records->queue_identity | 1,
                                ++count};
  auto whole = new_batch(records->queue_identity, records->first_seq, records->next_seq);
  whole->bytes.room(records->bytes.capacity());
  entries formatted(records->bytes.view());
  for (const entry call : entries(records->unformatted.view())) {
    const std::string_view from = formatted.rest();
    // A damage notice shares the sequence number of the next record, and must come first.
    while (!formatted.empty() && (*formatted).seq() <= call.seq()) ++formatted;
    whole->bytes.append(from.substr(0, from.size() - formatted.rest().size()));
    expand(call, block, whole->bytes);
  }
  whole->bytes.append(formatted.rest());
  return whole;
}

std::int64_t first_time_in(const record_batch& records) {
  const entries formatted(records.bytes.view());
  const entries calls(records.unformatted.view());
  if (first_seq_in(formatted.rest()) <= first_seq_in(calls.rest())) {
    return formatted.empty() ? INT64_MAX : decode(*formatted).header.time_ns;
  }
  const entry call = *calls;
  if (call.body.size() < sizeof(call_head)) return 0;
  const auto head = load<call_head>(call.body.data());
  const auto context = find_definition(call, {calls.rest().data()}, head.context_at).value_or("");
  if (context.size() < sizeof(detail::context_definition)) return 0;
  const auto second = load<detail::context_definition>(context.data()).second;
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(second) * 1'000'000'000 +
                                   head.nanoseconds);
}

}  // namespace logchute
