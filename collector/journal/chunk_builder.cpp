#include "collector/journal/chunk_builder.h"

#include "collector/journal/position.h"

namespace logchute {
namespace {

constexpr std::uint8_t stored_call_flags = entry_flag::low_priority | entry_flag::has_fields;
constexpr std::int64_t last_second = INT64_MAX / ns_per_second - 1;

// A column takes memory even if it has one short value, so it counts as this many bytes of records.
constexpr std::size_t size_of_column = 32;
constexpr std::size_t most_rules_size = 2 * MiB;
// Calls are added in steps of this many bytes, so that they are still in the processor's cache when
// their arguments are copied.
constexpr std::size_t largest_step = 256 * KiB;
// Readers accept up to 4 MiB of records in a chunk with columns. This limit is lower, to leave room
// for the last record's template.
constexpr std::size_t largest_size = 3 * MiB + 512 * KiB;
// Long records may not compress at all, and a reader that seeks must scan a chunk to find where to
// start. So a chunk ends earlier if it holds many long records.
constexpr std::size_t least_long_record = 256;
constexpr std::size_t most_long_size = 512 * KiB;
constexpr std::size_t largest_piece = 4 * MiB;

}  // namespace

record_span record_span::of(const record_batch& records, std::uint64_t seq) {
  return {.queue = records.queue_identity,
          .first_seq = seq,
          .next_seq = records.next_seq,
          .plain = entries_from(records.bytes.view(), seq),
          .calls = entries_from(records.unformatted.view(), seq),
          .definitions = records.unformatted.view().data()};
}

std::uint32_t chunk_builder::string_table::number_of(std::string_view text) {
  if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
  const auto number = static_cast<std::uint32_t>(texts_.size());
  numbers_.emplace(texts_.emplace_back(text), number);
  return number;
}

void chunk_builder::string_table::write(column_writer& out) const {
  out.number(texts_.size());
  for (const std::string& each : texts_) out.name(each);
}

// Taking records in order ------------------------------------------------------------------------

void chunk_builder::take(record_span& rest, std::size_t limit,
                         const std::function<void()>& on_progress) {
  if (empty()) {
    header_ = {.queue = rest.queue, .first_seq = rest.first_seq};
    expected_seq_ = rest.first_seq;
  }
  ++spans_;
  for (bool fits = true; fits && !rest.empty() && size_ < limit && !holds_large_record();) {
    if (long_size_ >= most_long_size && limit != SIZE_MAX) break;
    const std::size_t step_end = std::min(limit, size_ + largest_step);
    while (fits && !rest.empty() && size_ < step_end && !holds_large_record()) {
      const std::uint64_t plain_seq = first_seq_in(rest.plain);
      const bool is_call = entries(rest.plain).empty() || first_seq_in(rest.calls) < plain_seq;
      fits = is_call ? take_calls(rest, plain_seq, step_end) : take_plain(rest.plain);
    }
    for (argument_columns* each : with_added_) each->copy_added(*hints_);
    with_added_.clear();
    if (on_progress) on_progress();
  }
  rest.first_seq = header_.next_seq =
      rest.empty() ? rest.next_seq : std::min(first_seq_in(rest.plain), first_seq_in(rest.calls));
}

bool chunk_builder::take_calls(record_span& rest, std::uint64_t before_seq, std::size_t limit) {
  entries calls(rest.calls);
  bool fits = true;
  do {
    const entry call = *calls;
    platform::prefetch(call.body.data() + 1024);
    fits = add_call(call, rest.definitions) || take_as_text(call, rest.definitions);
    if (fits) ++calls;
  } while (fits && size_ < limit && !holds_large_record() && !calls.empty() &&
           (*calls).seq() < before_seq);
  rest.calls = calls.rest();
  return fits;
}

bool chunk_builder::take_as_text(const entry& call, const char* definitions) {
  formatted_.clear();
  expand_(call, {definitions}, formatted_);
  std::string_view text = formatted_.view();
  return take_plain(text);
}

// Takes all entries with the next sequence number, since a loss notice may share its number with
// the record after it.
bool chunk_builder::take_plain(std::string_view& rest) {
  entries after(rest);
  for (const std::uint64_t seq = (*after).seq(); !after.empty() && (*after).seq() == seq;) ++after;
  const std::string_view taken = rest.substr(0, rest.size() - after.rest().size());
  if (taken.size() <= largest_in_columns) {
    if (size_ + taken.size() > largest_size) return false;
    for (const entry each : entries(taken)) add_plain(each);
  } else if (empty()) {
    large_ = taken;
    for (const entry each : entries(taken)) note_plain(each, decode(each));
  } else {
    return false;
  }
  rest = after.rest();
  return true;
}

// Calls ------------------------------------------------------------------------------------------

// Returns false if the call must be stored as formatted text. That includes a damaged call, which
// formatting turns into a loss notice.
LOGCHUTE_ALWAYS_INLINE bool chunk_builder::add_call(const entry& call, const char* definitions) {
  if (call.body.size() < sizeof(call_head)) return false;
  const auto head = load<call_head>(call.body.data());
  const auto entry_at = static_cast<std::uint32_t>(call.bytes().data() - definitions) / 8;
  const std::uint64_t definitions_at =
      std::uint64_t{entry_at + head.context_at} << 32 | (entry_at + head.site_at);
  const std::uint64_t span_and_flags = spans_ << 8 | call.header.flags;
  located_call& located = located_calls_[mix_bits(definitions_at) >> (64 - 10)];
  if (located.definitions_at != definitions_at || located.span_and_flags != span_and_flags)
      [[unlikely]] {
    located = {definitions_at, span_and_flags, &find_call(call, definitions)};
  }
  const known_call& known = *located.known;

  const std::string_view rest = call.body.substr(sizeof head);
  const std::uint64_t size = known.layout.size_in(rest);
  if (call.body.size() > known.largest || size > rest.size() || head.nanoseconds >= ns_per_second) {
    return false;
  }
  const std::uint64_t time_ns = known.second_start_ns + head.nanoseconds;
  if (known.columns != nullptr) [[likely]] {
    add_arguments(*known.columns, rest.data());
    add_row(known.origin, time_ns);
  } else if (!add_call_with_values(known, time_ns, rest, rest.substr(size))) {
    return false;
  }
  note_seq(call.seq());
  const auto time = static_cast<std::int64_t>(time_ns);
  header_.summary.add({time, time, known.level_bit});
  size_ += call.bytes().size() + known.size;
  if (size >= least_long_record) long_size_ += static_cast<std::size_t>(size);
  ++ordinals_;
  return true;
}

// Finds or makes the known_call for a call. The key is the bytes of the call's context and site
// definitions, not their address, since each block of the queue has its own copy of them.
LOGCHUTE_NEVER_INLINE const chunk_builder::known_call& chunk_builder::find_call(
    const entry& call, const char* definitions) {
  const auto head = load<call_head>(call.body.data());
  const auto context = find_definition(call, {definitions}, head.context_at).value_or("");
  const auto site = find_definition(call, {definitions}, head.site_at).value_or("");
  const auto flags = static_cast<std::uint8_t>(call.header.flags & stored_call_flags);
  definitions_.assign(bytes_of(context.size() << 8 | flags)).append(context).append(site);
  const auto [found, is_new] = known_calls_.try_emplace(definitions_);
  if (is_new) {
    const std::string_view kept = std::string_view(found->first).substr(sizeof(std::size_t));
    found->second = learn_call(kept.substr(0, context.size()), kept.substr(context.size()), flags);
  }
  return found->second;
}

chunk_builder::known_call chunk_builder::learn_call(std::string_view context, std::string_view site,
                                                    std::uint8_t flags) {
  const auto defined = detail::defined_call::read(context, site);
  if (!defined || defined->context.second > last_second || defined->context.second < -last_second) {
    return {};
  }
  const argument_rules* const rules = find_rules(site, *defined);
  if (rules == nullptr) return {};
  known_call known{
      .second_start_ns = static_cast<std::uint64_t>(defined->context.second * ns_per_second),
      .largest = largest_call_with(*rules),
      .size = static_cast<std::uint32_t>(context.size() + site.size() + 32),
      .level_bit = 1U << static_cast<int>(defined->site.level),
      .layout = argument_layout(defined->site.stored_types()),
      .flags = flags,
      .rules = rules,
      .site = site,
      .mdc = defined->mdc};

  detail::context_definition constant = defined->context;
  constant.second = 0;
  constant.writer = constant.unused = 0;
  source_ = context.substr(0, context.size() - known.mdc.size());
  store(source_.data(), constant);
  known.source = sources_.number_of(source_);
  size_ += source_.size();  // it is stored even if the call proves to be damaged

  if (known.mdc.empty() && (flags & entry_flag::has_fields) == 0) {
    splitter_.start({record_form::call, flags}, site);
    known.origin = find_origin(known.source, *rules);
    known.columns = &columns_[origins_[known.origin].stored_template];
  }
  return known;
}

const argument_rules* chunk_builder::find_rules(std::string_view site,
                                                const detail::defined_call& call) {
  auto found = rules_.find(absl::string_view(site.data(), site.size()));
  if (found == rules_.end()) {
    found = rules_.emplace(std::string(site), rules_for(call)).first;
    rules_size_ += site.size() + 512;
  }
  const std::optional<argument_rules>& rules = found->second;
  return rules ? &*rules : nullptr;
}

bool chunk_builder::add_call_with_values(const known_call& known, std::uint64_t time_ns,
                                         std::string_view arguments,
                                         std::string_view after_arguments) {
  splitter_.start({known.mdc.empty() ? record_form::call : record_form::call_with_mdc, known.flags},
                  known.site);
  if (!known.mdc.empty()) splitter_.add_value(known.mdc);
  const auto list = read_field_list(known.flags, after_arguments);
  if (!list) return false;
  if ((known.flags & entry_flag::has_fields) != 0) splitter_.add_field_list(*list);
  add_split_record(known.source, *known.rules, time_ns, arguments.data());
  return true;
}

// Other records ----------------------------------------------------------------------------------

void chunk_builder::add_plain(const entry& item) {
  const record decoded = decode(item);
  note_plain(item, decoded);
  if (item.header.kind == entry_kind::log && decoded.lost == 0) {
    const char* const extras_end = decoded.extras.data() + decoded.extras.size();
    const std::string_view text(extras_end, item.body.data() + item.body.size());
    splitter_.start(
        {record_form::log, item.header.flags, static_cast<std::uint8_t>(decoded.header.level)});
    splitter_.add_value(text);
    if (splitter_.add_extras(decoded.extras, text.size())) {
      log_header constant = decoded.header;
      constant.time_ns = 0;
      constant.level = {};
      constant.extras_size = 0;
      source_.assign(bytes_of(constant)).append(decoded.process).append(decoded.logger);
      add_split_record(sources_.number_of(source_), {},
                       static_cast<std::uint64_t>(decoded.header.time_ns), nullptr);
      return note_seq(item.seq());
    }
  }
  splitter_.start(
      {record_form::other, item.header.flags, static_cast<std::uint8_t>(item.header.kind)});
  splitter_.add_value(item.body);
  // This entry has no time. Repeating the previous time compresses best.
  add_split_record(sources_.number_of(""), {}, row_times_.empty() ? 0 : row_times_.back(), nullptr);
  note_seq(item.seq());
}

void chunk_builder::note_plain(const entry& item, const record& decoded) {
  const std::uint32_t level_bit =
      decoded.lost != 0 ? chunk_summary::loss_bit : 1U << static_cast<int>(decoded.header.level);
  header_.summary.add(
      {decoded.header.time_ns, decoded.header.time_ns, level_bit, item.header.size});
  size_ += item.bytes().size();
  if (decoded.message.size() >= least_long_record) long_size_ += decoded.message.size();
  ordinals_ += ordinals_of(decoded);
}

// Rows -------------------------------------------------------------------------------------------

// Adds the record that is in splitter_.
void chunk_builder::add_split_record(std::uint32_t source, const argument_rules& rules,
                                     std::uint64_t time_ns, const char* arguments) {
  const std::uint32_t number = find_origin(source, rules);
  template_columns& columns = columns_[origins_[number].stored_template];
  if (arguments != nullptr) add_arguments(columns, arguments);
  for (std::size_t i = 0; i < columns.values.size(); ++i) {
    columns.values[i].add(splitter_.values()[i], *hints_);
  }
  add_row(number, time_ns);
}

// Finds or adds the origin (a pair of source and template) for `source` and splitter_'s template.
std::uint32_t chunk_builder::find_origin(std::uint32_t source, const argument_rules& rules) {
  const std::uint32_t stored_template = templates_.number_of(splitter_.stored_template());
  if (stored_template == columns_.size()) {
    const std::size_t values = splitter_.values().size();
    columns_.push_back({argument_columns(rules), std::vector<text_column>(values)});
    size_ += splitter_.stored_template().size() + size_of_column * (rules.size() + values);
  }
  const auto [found, is_new] = origin_numbers_.try_emplace(
      std::uint64_t{source} << 32 | stored_template, static_cast<std::uint32_t>(origins_.size()));
  if (is_new) origins_.push_back({source, stored_template, 0});
  return found->second;
}

LOGCHUTE_ALWAYS_INLINE void chunk_builder::add_arguments(template_columns& to,
                                                         const char* arguments) {
  if (!to.arguments.has_added()) with_added_.push_back(&to.arguments);
  to.arguments.add(arguments);
}

LOGCHUTE_ALWAYS_INLINE void chunk_builder::add_row(std::uint32_t origin_number,
                                                   std::uint64_t time_ns) {
  ++origins_[origin_number].records;
  const std::uint64_t number = origin_number;  // GCC inlines push_back() only for an lvalue
  row_origins_.push_back(number);
  row_times_.push_back(time_ns);
}

// Stores the sequence number of the row that was just added, if it is not the expected number.
LOGCHUTE_ALWAYS_INLINE void chunk_builder::note_seq(std::uint64_t seq) {
  if (seq != expected_seq_) [[unlikely]] {
    seq_jumps_.insert(seq_jumps_.end(), {row_times_.size() - 1, seq - expected_seq_});
  }
  expected_seq_ = seq + 1;
}

// Encoding ---------------------------------------------------------------------------------------

chunk_header chunk_builder::encode(byte_buffer& out, const std::function<void()>& on_progress) {
  const std::size_t start = out.size();
  chunk_header header = header_;
  if (empty() || holds_large_record()) {
    std::string_view rest = large_;
    while (rest.size() > largest_piece) {
      writer_.text_compressor().add(take_bytes(rest, largest_piece), out);
      if (on_progress) on_progress();
    }
    writer_.text_compressor().finish(rest, out);
    header.plain_size = large_.size();
  } else {
    header.directory_size = static_cast<std::uint32_t>(write_columns(out, on_progress));
    header.plain_size = size_;
  }
  header.stored_size = out.size() - start;
  clear();
  return header;
}

std::size_t chunk_builder::write_columns(byte_buffer& out,
                                         const std::function<void()>& on_progress) {
  sources_.write(writer_);
  templates_.write(writer_);
  writer_.number(origins_.size());
  for (const origin& each : origins_) {
    writer_.number(each.source);
    writer_.number(each.stored_template);
    writer_.number(each.records);
  }
  writer_.number(seq_jumps_.size() / 2);
  for (const std::uint64_t each : seq_jumps_) writer_.signed_number(each);
  write_numbers(row_origins_, writer_);
  write_numbers(row_times_, writer_);
  for (template_columns& each : columns_) {
    each.arguments.write(writer_, *hints_);
    for (const text_column& values : each.values) values.write(writer_, *hints_);
    if (on_progress) on_progress();
  }
  return writer_.finish(out);
}

void chunk_builder::clear() {
  size_ = long_size_ = 0;
  ordinals_ = 0;
  large_ = {};
  sources_ = {};
  templates_ = {};
  columns_.clear();
  origins_.clear();
  origin_numbers_.clear();
  row_origins_.clear();
  row_times_.clear();
  seq_jumps_.clear();
  known_calls_.clear();
  if (rules_size_ > most_rules_size) {
    rules_.clear();
    rules_size_ = 0;
  }
  if (formatted_.capacity() > largest_in_columns) formatted_ = {};
}

}  // namespace logchute
