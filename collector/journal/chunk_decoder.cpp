#include "collector/journal/chunk_decoder.h"

#include "collector/journal/argument_reader.h"
#include "collector/journal/chunk.h"
#include "collector/journal/chunk_directory.h"
#include "collector/journal/text_reader.h"

namespace logchute {
namespace {

// Where a definition was last written among the rebuilt calls.
class written_definition {
 public:
  [[nodiscard]] bool reaches(std::size_t entry_at) const {
    return at_ != 0 && entry_at - at_ <= 8 * std::size_t{INT16_MAX};
  }
  // As call_head has it.
  [[nodiscard]] std::int16_t offset_from(std::size_t entry_at) const {
    return static_cast<std::int16_t>(static_cast<std::ptrdiff_t>(at_ - entry_at) / 8);
  }
  // Starts a definition of `size` bytes after `end`, in the buffer that starts at `base`. Returns
  // where its bytes go.
  char* start(const char* base, char* end, std::size_t size) {
    store(end, std::uint64_t{0});
    const auto used = static_cast<std::size_t>(end - base);
    at_ = round_up(used, 8);
    return store(end + (at_ - used), definition_header{static_cast<std::uint32_t>(size), 0});
  }

 private:
  std::size_t at_ = 0;
};

// The columns of one template, and the next row to take from them.
struct template_rows {
  template_rows(const record_template& of, std::size_t rows, column_reader& in)
      : shared(of), count(rows) {
    const template_head head = shared.head();
    if (head.is_call()) {
      require_sound(shared.site().size() >= sizeof(detail::site_definition));
      const auto site = load<detail::site_definition>(shared.site().data());
      arguments = {stored_types(site), count, in};
    }
    const std::size_t own = head.form == record_form::call ? 0 : 1;
    for (std::size_t i = 0; i < own + shared.values_in_parts(); ++i) {
      values.push_back(read_texts(count, in));
    }
    of_parts = values.data() + own;
  }

  [[nodiscard]] std::size_t size_of_values(std::size_t row) const {
    std::size_t size = 0;
    for (const text_list& column : values) size += column[row].size();
    return size;
  }

  const record_template& shared;
  std::size_t count;
  std::size_t next = 0;
  stored_arguments arguments;
  std::vector<text_list> values;
  const text_list* of_parts;
  written_definition site_definition;
};

// A source, and the context definition that its last call used.
struct source_state {
  std::string_view stored;
  written_definition context;
  std::uint64_t second_start_ns = 0;
  std::string_view mdc;
};

class entry_rebuilder {
 public:
  entry_rebuilder(std::size_t chunk_size, record_batch& into) : left_(chunk_size), into_(into) {}

  void add(std::uint64_t seq, std::uint64_t time_ns, source_state& source, template_rows& rows) {
    require_sound(rows.next < rows.count);
    const std::size_t row = rows.next++;
    const template_head head = rows.shared.head();
    if (head.is_call()) return add_call(seq, time_ns, source, rows, row);
    if (head.form == record_form::log) return add_log(seq, time_ns, source.stored, rows, row);
    const std::string_view body = rows.values[0][row];
    char* const start = room_in(into_.bytes, body.size());
    finish(into_.bytes, start, put(start + sizeof(entry_header), body),
           {seq, 0, static_cast<entry_kind>(head.detail), head.flags, 0});
  }

 private:
  void add_log(std::uint64_t seq, std::uint64_t time_ns, std::string_view source,
               const template_rows& rows, std::size_t row) {
    require_sound(source.size() >= sizeof(log_header));
    const std::string_view text = rows.values[0][row];
    char* const start =
        room_in(into_.bytes, source.size() + rows.shared.room() + rows.size_of_values(row));
    char* const body = start + sizeof(entry_header);
    char* const extras = put(body, source);
    char* const extras_end = rows.shared.put_extras(extras, rows.of_parts, row, text.size());
    store(body, time_ns);
    store(body + offsetof(log_header, level), rows.shared.head().detail);
    store(body + offsetof(log_header, extras_size),
          static_cast<std::uint16_t>(extras_end - extras));
    finish(into_.bytes, start, put(extras_end, text),
           {seq, 0, entry_kind::log, rows.shared.head().flags, 0});
  }

  void add_call(std::uint64_t seq, std::uint64_t time_ns, source_state& source, template_rows& rows,
                std::size_t row) {
    const template_head head = rows.shared.head();
    const std::string_view site = rows.shared.site();
    const std::size_t entry_at = into_.unformatted.size();
    char* const start = room_in(
        into_.unformatted, sizeof(call_head) + rows.arguments.size_of(row) + rows.shared.room() +
                               rows.size_of_values(row) + source.stored.size() + site.size() + 32);
    const char* const base = start - entry_at;
    char* const body = start + sizeof(entry_header);
    char* end = rows.arguments.put_at(body + sizeof(call_head), row);
    end = rows.shared.put_field_list(end, rows.of_parts, row);

    const std::string_view mdc = head.form == record_form::call_with_mdc ? rows.values[0][row] : "";
    if (!source.context.reaches(entry_at) || time_ns - source.second_start_ns >= ns_per_second ||
        mdc != source.mdc) {
      require_sound(source.stored.size() >= sizeof(detail::context_definition));
      const auto time = static_cast<std::int64_t>(time_ns);
      const std::int64_t second = time / ns_per_second - (time % ns_per_second < 0 ? 1 : 0);
      source.second_start_ns = static_cast<std::uint64_t>(second) * ns_per_second;
      source.mdc = mdc;
      char* const context = source.context.start(base, end, source.stored.size() + mdc.size());
      end = put(put(context, source.stored), mdc);
      store(context + offsetof(detail::context_definition, second), second);
    }
    if (!rows.site_definition.reaches(entry_at)) {
      end = put(rows.site_definition.start(base, end, site.size()), site);
    }
    store(store(store(body, source.context.offset_from(entry_at)),
                rows.site_definition.offset_from(entry_at)),
          static_cast<std::uint32_t>(time_ns - source.second_start_ns));
    const auto flags = static_cast<std::uint8_t>(
        head.flags | entry_flag::for_definitions(entry_flag::largest_definitions));
    finish(into_.unformatted, start, end, {seq, 0, entry_kind::call, flags, 0});
  }

  // Room for an entry whose body has at most this size.
  char* room_in(byte_buffer& out, std::size_t body_size) const {
    require_sound(body_size <= 2 * left_ + KiB);
    return out.room(sizeof(entry_header) + body_size + 8);
  }

  void finish(byte_buffer& out, char* start, char* end, entry_header header) {
    store(end, std::uint64_t{0});  // the padding
    header.size = static_cast<std::uint32_t>(end - start - sizeof header);
    put_header(start, header);
    const auto size = static_cast<std::size_t>(entry_size(header.size));
    require_sound(size <= left_);
    left_ -= size;
    out.end_at(start + size);
  }

  std::size_t left_;
  record_batch& into_;
};

}  // namespace

void rebuild_records(column_reader& in, std::size_t chunk_size, record_batch& into) {
  const chunk_directory directory(in, chunk_size);
  number_list seq_jumps(2 * in.count(directory.records));
  for (std::uint64_t& each : seq_jumps) each = in.signed_number();
  const number_list origins = read_numbers(directory.records, in);
  const number_list times = read_numbers(directory.records, in);

  std::vector<std::size_t> counts(directory.templates.size());
  for (const auto& each : directory.origins) counts[each.stored_template] += each.records;
  std::vector<template_rows> templates;
  templates.reserve(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    templates.emplace_back(directory.templates[i], counts[i], in);
  }
  std::vector<source_state> sources;
  sources.reserve(directory.sources.size());
  for (const std::string_view each : directory.sources) sources.push_back({each});

  into.bytes.room(chunk_size);
  entry_rebuilder rebuilt(chunk_size, into);
  std::uint64_t seq = into.first_seq;
  for (std::size_t row = 0, jump = 0; row < directory.records; ++row, ++seq) {
    if (jump < seq_jumps.size() && seq_jumps[jump] == row) {
      seq += seq_jumps[jump + 1];
      jump += 2;
    }
    require_sound(origins[row] < directory.origins.size());
    const auto& origin = directory.origins[static_cast<std::size_t>(origins[row])];
    rebuilt.add(seq, times[row], sources[origin.source], templates[origin.stored_template]);
  }
}

}  // namespace logchute
