#include "collector/journal/entry_rebuilder.h"

namespace logchute {
namespace {

// Starts a definition (data that log calls share) of `size` bytes after `end`. Sets `at` to its
// offset from `base`, the start of the buffer. Returns where the definition's bytes go.
char* start_definition(const char* base, char* end, std::size_t size, std::size_t& at) {
  store(end, std::uint64_t{0});
  const auto used = static_cast<std::size_t>(end - base);
  at = round_up(used, 8);
  return store(end + (at - used), definition_header{static_cast<std::uint32_t>(size), 0});
}

}  // namespace

struct entry_rebuilder::record_parts {
  std::uint64_t seq;
  std::uint64_t time_ns;
  const stored_chunk::origin& origin;
  const record_template& shared;
  std::span<const value_column> columns;
  std::size_t row;
  std::size_t values_size;
};

entry_rebuilder::entry_rebuilder(stored_chunk& from, call_form form, record_batch& into)
    : from_(from),
      into_(into),
      left_(static_cast<std::size_t>(from.header().plain_size)),
      contexts_(from.sources().size()),
      sites_at_(from.templates().size()) {
  if (form == call_form::unformatted) return;
  formatter& borrowed = *formatter_.emplace();
  borrowed.calls.clear();
  ++borrowed.uses;
}

void entry_rebuilder::add(const stored_chunk::row& row) {
  const stored_chunk::origin& origin = from_.origins()[row.origin];
  record_parts parts{.seq = from_.seq_of(row.number),
                     .time_ns = from_.times()[row.number],
                     .origin = origin,
                     .shared = from_.templates()[origin.stored_template].shared,
                     .columns = from_.columns_of(origin.stored_template),
                     .row = row.in_template,
                     .values_size = 0};
  if (texts_.size() < parts.columns.size()) texts_.resize(parts.columns.size());
  for (std::size_t i = 0; i < parts.columns.size(); ++i) {
    parts.values_size += 8;
    if (stored_texts* const column = parts.columns[i].texts) {
      parts.values_size += (texts_[i] = column->at(parts.row)).size();
    }
  }

  const template_head head = parts.shared.head();
  if (head.is_call()) return add_call(parts);
  if (head.form == record_form::log) return add_log(parts);
  char* const start = room_in(into_.bytes, texts_[0].size());
  finish(into_.bytes, start, put(start + sizeof(entry_header), texts_[0]),
         {parts.seq, 0, static_cast<entry_kind>(head.detail), head.flags, 0});
}

void entry_rebuilder::add_log(const record_parts& parts) {
  const std::string_view source = from_.sources()[parts.origin.source];
  require_sound(source.size() >= sizeof(log_header));
  const std::string_view text = texts_[0];
  char* const start = room_in(into_.bytes, source.size() + parts.shared.room() + parts.values_size);
  char* const body = start + sizeof(entry_header);
  char* const extras = put(body, source);
  char* const extras_end = parts.shared.put_extras(extras, texts_.data() + 1, text.size());
  store(body, parts.time_ns);
  store(body + offsetof(log_header, level), parts.shared.head().detail);
  store(body + offsetof(log_header, extras_size), static_cast<std::uint16_t>(extras_end - extras));
  finish(into_.bytes, start, put(extras_end, text),
         {parts.seq, 0, entry_kind::log, parts.shared.head().flags, 0});
}

void entry_rebuilder::add_call(const record_parts& parts) {
  const record_template& shared = parts.shared;
  const std::string_view source = from_.sources()[parts.origin.source];
  byte_buffer& calls = formatter_ ? (*formatter_)->calls : into_.unformatted;
  const std::size_t entry_at = calls.size();
  char* const start = room_in(calls, sizeof(call_head) + parts.values_size + shared.room() +
                                         source.size() + shared.site().size() + 32);
  const char* const base = start - entry_at;
  char* const body = start + sizeof(entry_header);
  char* end = body + sizeof(call_head);
  const std::size_t arguments = shared.arguments();
  for (std::size_t i = 0; i < arguments; ++i) {
    const value_column& column = parts.columns[i];
    end = column.texts != nullptr
              ? put(store(end, static_cast<std::uint32_t>(texts_[i].size())), texts_[i])
              : store(end, column.bits_of(column.numbers->values()[parts.row]));
  }
  end = shared.put_field_list(end, texts_.data() + shared.values_before_parts());

  const auto can_refer_to = [&](std::size_t at) { return at != 0 && is_in_reach(at, entry_at); };
  written_context& context = contexts_[parts.origin.source];
  const std::string_view mdc =
      shared.head().form == record_form::call_with_mdc ? texts_[arguments] : "";
  if (!can_refer_to(context.at) || parts.time_ns - context.second_start_ns >= ns_per_second ||
      mdc != context.mdc) {
    require_sound(source.size() >= sizeof(detail::context_definition));
    const auto time = static_cast<std::int64_t>(parts.time_ns);
    const std::int64_t second = time / ns_per_second - (time % ns_per_second < 0 ? 1 : 0);
    context.second_start_ns = static_cast<std::uint64_t>(second) * ns_per_second;
    context.mdc = mdc;
    char* const definition = start_definition(base, end, source.size() + mdc.size(), context.at);
    end = put(put(definition, source), mdc);
    store(definition + offsetof(detail::context_definition, second), second);
  }
  std::size_t& site_at = sites_at_[parts.origin.stored_template];
  if (!can_refer_to(site_at)) {
    end = put(start_definition(base, end, shared.site().size(), site_at), shared.site());
  }

  store(body,
        call_head{definition_offset(context.at, entry_at), definition_offset(site_at, entry_at),
                  static_cast<std::uint32_t>(parts.time_ns - context.second_start_ns)});
  const auto flags = static_cast<std::uint8_t>(
      shared.head().flags | entry_flag::for_definitions(entry_flag::largest_definitions));
  const entry call = finish(calls, start, end, {parts.seq, 0, entry_kind::call, flags, 0});
  if (formatter_) (*formatter_)->expand(call, {base, 1, (*formatter_)->uses}, into_.bytes);
}

// Room for an entry whose body has at most this size.
char* entry_rebuilder::room_in(byte_buffer& out, std::size_t body_size) const {
  require_sound(body_size <= 4 * left_ + KiB);
  return out.room(sizeof(entry_header) + body_size + 8);
}

entry entry_rebuilder::finish(byte_buffer& out, char* start, char* end, entry_header header) {
  store(end, std::uint64_t{0});  // the padding
  header.size = static_cast<std::uint32_t>(end - start - sizeof header);
  put_header(start, header);
  const auto size = static_cast<std::size_t>(entry_size(header.size));
  require_sound(size <= left_);
  left_ -= size;
  out.end_at(start + size);
  return {header, {start + sizeof header, header.size}};
}

}  // namespace logchute
