// Writes a log call to the queue as an entry, which the collector formats later.
//
// The entry holds only what changes from call to call. The rest is in two "definitions": the
// context (process, thread and logger) and the site (the log statement). They are stored in the
// same block of the queue as the entry, and the block's later entries refer to them by offset. Each
// thread caches its definitions, so that a repeated call can take an inlined fast path.
#include "sink/call_writer.h"

namespace logchute::detail {
namespace {

std::uint16_t as_u16(std::size_t size) { return static_cast<std::uint16_t>(size); }

bool has_specs(const typed_format& format) {
  std::array<std::string_view, max_arguments> specs;
  bool found = false;
  for (std::size_t i = 0; type_at(format.types, i) != argument_type::none; ++i) {
    if (type_at(format.types, i) != argument_type::text) continue;
    if (!std::exchange(found, true)) find_specs(format, specs.data());
    if (specs[i].data() == nullptr || !specs[i].empty()) return true;
  }
  return false;
}

}  // namespace

log_source::log_source(const call_site& site, const writer_identity& writer)
    : line(site.line),
      file(or_empty(line != 0 ? site.file : nullptr)),
      function(or_empty(line != 0 ? site.function : nullptr)),
      separators(writer.folder_separators) {}

envelope envelope_for(const log_call& call, entry_kind kind) {
  const bool only_for_report = (call.site.flags & call_site::only_for_report) != 0;
  return {kind,
          static_cast<std::uint8_t>((call.low_priority ? entry_flag::low_priority : 0) |
                                    (only_for_report ? entry_flag::only_for_report : 0)),
          !only_for_report && call.site.level >= static_cast<std::uint8_t>(level::error)};
}

call_writer::call_writer(const deferred_call& call, std::string_view fields,
                         const writer_identity& writer)
    : call_(call),
      fields_(fields),
      writer_(writer),
      source_(call.site, writer),
      context_size_(sizeof(context_definition) + writer.process.size() + call.logger.size() +
                    call.style.pattern.pattern.size() + call.style.pattern.eol.size() +
                    call.mdc.size()),
      site_size_(sizeof(site_definition) + call.site.format.size() + call.names.size() +
                 source_.file.size() + source_.function.size()) {}

std::size_t call_writer::most_size() const {
  return sizeof(call_head) + call_.args.size + size_of(fields_) + context_size_ + site_size_ +
         2 * (7 + sizeof(definition_header));
}

bool call_writer::fits(const appender& out) const {
  // When the collector copies the entry out of the queue, it puts the definitions after the body.
  // The entry refers to them by 16-bit offsets in units of 8 bytes, which limits the body's size.
  constexpr std::size_t largest = 8 * INT16_MAX - 2 * entry_flag::largest_definitions;
  return call_.logger.size() <= log_writer::longest_logger_name &&
         context_size_ + site_size_ <= entry_flag::largest_definitions &&
         most_size() <= std::min<std::size_t>(out.max_inline_size(), largest);
}

known_context& call_writer::context_in(call_cache& cache, const appender& out) const {
  const std::uint64_t key = mix_bits(reinterpret_cast<std::uintptr_t>(call_.logger.data()) +
                                     call_.logger.size() + call_.thread + call_.style.id);
  if (known_context& known = cache.find_context(key);
      known.style == call_.style.id && known.size == context_size_) {
    const auto defined = load<context_definition>(known.bytes());
    if (defined.thread == call_.thread && defined.logger_size == call_.logger.size() &&
        same_bytes(known.bytes() + logger_at(), call_.logger) &&
        same_bytes(known.bytes() + context_size_ - call_.mdc.size(), call_.mdc)) {
      return known;
    }
  }
  known_context& added = cache.add_context(key, context_size_);
  added.style = call_.style.id;
  const line_pattern& pattern = call_.style.pattern;
  char* to =
      store(added.bytes(),
            context_definition{.thread = call_.thread,
                               .pid = out.pid(),
                               .writer = out.id(),
                               .log_flags = writer_.log_flags,
                               .pattern_flags = pattern.flags,
                               .process_size = static_cast<std::uint8_t>(writer_.process.size()),
                               .eol_size = static_cast<std::uint8_t>(pattern.eol.size()),
                               .logger_size = as_u16(call_.logger.size()),
                               .pattern_size = as_u16(pattern.pattern.size())});
  to = put(put(to, writer_.process), call_.logger);
  put(put(put(to, pattern.pattern), pattern.eol), call_.mdc);
  return added;
}

known_call& call_writer::site_in(call_cache& cache) const {
  const call_site& site = call_.site;
  const std::uint64_t key = call_key(site, call_.logger, call_.time_ns ? call_.thread : 0);
  if (known_call& known = cache.find(key);
      known.key == key && known.size != 0 && known.is_for(site, call_.types, call_.names)) {
    return known;
  }
  known_call& added = cache.add(key, site_size_);
  added.numbers = site.numbers();
  added.types = call_.types;
  added.file = site.file;
  added.function = site.function;
  added.format_size = site.format.size();
  added.names_size = as_u16(call_.names.size());
  added.file_size = as_u16(source_.file.size());
  added.has_specs = has_specs({site.format, call_.types, call_.names});
  const bool preformatted = (site.flags & call_site::preformatted) != 0;
  char* const to =
      store(reinterpret_cast<char*>(&added + 1),
            site_definition{call_.types, source_.line, as_u16(site.format.size()), added.names_size,
                            added.file_size, as_u16(source_.short_file_at()),
                            static_cast<level>(site.level), preformatted, 0});
  put(put(put(put(to, site.format), call_.names), source_.file), source_.function);
  return added;
}

known_call& call_writer::remember(pooled_writer& own, appender& out, std::int64_t second,
                                  std::int32_t utc_offset) const {
  out.join();
  const std::uint64_t process = std::uint64_t{out.pid()} << 32 | out.id();
  if (std::exchange(own.cached_process, process) != process) own.cache.clear();
  own.cache.make_room(context_size_ + site_size_);

  known_context& context = context_in(own.cache, out);
  if (auto defined = load<context_definition>(context.bytes());
      defined.second != second || defined.utc_offset != utc_offset) {
    defined.second = second;
    defined.utc_offset = utc_offset;
    store(context.bytes(), defined);
    context.second_start_ns = second * 1'000'000'000;
    context.epoch = 0;
  }

  known_call& known = site_in(own.cache);
  const bool repeatable = call_.same_verdict_each_time && call_.mdc.empty();
  known.settings =
      repeatable ? with_depth(settings_of(call_.style.id), call_.low_priority_depth) : 0;
  known.thread = call_.thread;
  known.context = &context;
  known.logger = context.bytes() + logger_at();
  known.logger_size = call_.logger.size();
  // The queue may refuse this write, and then the definitions are not stored in the block. So store
  // an impossible time. The next call on the fast path then sees that the time differs, and checks
  // whether the block has the definitions.
  known.second_start_ns = INT64_MIN;
  return known;
}

bool call_writer::write(pooled_writer& own, appender& out, const wait_policy& policy,
                        std::int64_t second, std::uint32_t nanoseconds,
                        std::int32_t utc_offset) const {
  envelope what = envelope_for(call_, entry_kind::call);
  // The flags tell the collector how much the entry may grow when it is copied. The format string
  // counts twice (`site_size_` includes it), because the copy holds both the format string itself
  // and the message that is made from it.
  what.flags |= entry_flag::for_definitions(static_cast<std::uint32_t>(std::min<std::size_t>(
      context_size_ + site_size_ + call_.site.format.size(), entry_flag::largest_definitions)));
  known_call& known = remember(own, out, second, utc_offset);
  known.label = as_u16(static_cast<int>(entry_kind::call) | what.flags << 8);
  if (!fields_.empty()) what.flags |= entry_flag::has_fields;

  const auto compose = [&](const body_place& place) {
    char* const body = place.block + place.entry_at + sizeof(entry_header);
    char* end = call_.args.put_at(body + sizeof(call_head));
    if (!fields_.empty()) end = put_argument(end, fields_);
    const std::size_t size = known.put_definitions(place, own.block.epoch(), end - body);
    store(body, known.head_at(place.entry_at, nanoseconds));
    return static_cast<std::uint32_t>(size);
  };
  return out.append(what, policy, own.block, static_cast<std::uint32_t>(most_size()), compose);
}

}  // namespace logchute::detail
