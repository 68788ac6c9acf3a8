#include "collector/journal/stored_chunk.h"

namespace logchute {
namespace {

std::size_t plain_size_of(const chunk_header& header) {
  require_sound(header.plain_size <= chunk_header::largest_with_columns);
  return static_cast<std::size_t>(header.plain_size);
}

record read_source(std::string_view source, const record_template& used_with) {
  if (used_with.head().is_call()) {
    const auto call = detail::defined_call::read(source, used_with.site());
    if (!call) throw damaged_columns();
    return {.header = {.thread = call->context.thread, .pid = call->context.pid},
            .process = call->process,
            .logger = call->logger};
  }
  const auto header = load<log_header>(take_bytes(source, sizeof(log_header)).data());
  const std::string_view process = take_bytes(source, header.process_size);
  return {.header = header, .process = process, .logger = take_bytes(source, header.logger_size)};
}

}  // namespace

stored_chunk::stored_chunk(const chunk_header& header, frame_source frames)
    : header_(header), in_(std::move(frames), header.directory_size, plain_size_of(header)) {
  const std::size_t most_records = plain_size_of(header) / sizeof(entry_header);
  sources_ = in_.allocate<std::string_view>(in_.count(2 * most_records));
  for (std::string_view& each : sources_) each = in_.name();
  for (std::size_t left = in_.count(2 * most_records); left != 0; --left) {
    templates_.push_back({record_template(in_.name())});
  }
  require_sound(!sources_.empty() && !templates_.empty());
  origins_ = in_.allocate<origin>(in_.count(2 * most_records));
  for (origin& each : origins_) {
    each = {in_.count(sources_.size() - 1), in_.count(templates_.size() - 1),
            in_.count(most_records - records_)};
    records_ += each.records;
    templates_[each.stored_template].count += each.records;
  }
  for (std::size_t i = 1; i < templates_.size(); ++i) {
    templates_[i].first = templates_[i - 1].first + templates_[i - 1].count;
  }
}

record stored_chunk::source_of(const origin& which) {
  if (read_sources_.empty()) read_sources_ = in_.allocate<std::optional<record>>(sources_.size());
  std::optional<record>& known = read_sources_[which.source];
  if (!known) known = read_source(sources_[which.source], templates_[which.stored_template].shared);
  return *known;
}

std::span<const std::uint32_t> stored_chunk::rows_of(function_ref<bool(std::size_t)> has_rows) {
  const auto is_chosen = in_.allocate<std::uint8_t>(origins_.size());
  std::ranges::transform(origins_, is_chosen.begin(), has_rows, &origin::stored_template);
  const auto numbers = rows().origins->values();
  const auto chosen = in_.allocate<std::uint32_t>(numbers.size());
  std::size_t count = 0;
  for (std::uint32_t i = 0; i < numbers.size(); ++i) {
    require_sound(numbers[i] < is_chosen.size());
    chosen[count] = i;
    count += is_chosen[static_cast<std::size_t>(numbers[i])];  // a branch here would be slow
  }
  return chosen.first(count);
}

const stored_chunk::row_columns& stored_chunk::rows() {
  if (rows_) return *rows_;
  const auto jumps = in_.allocate<seq_jump>(in_.count(records_));
  std::uint64_t total = 0;
  for (seq_jump& each : jumps) each = {in_.signed_number(), total += in_.signed_number()};
  require_sound(std::ranges::is_sorted(jumps, {}, &seq_jump::row));
  return rows_.emplace(
      row_columns{jumps, &read_numbers(records_, in_), &read_numbers(records_, in_)});
}

std::span<const value_column> stored_chunk::columns_of(std::size_t stored_template) {
  while (columns_.size() <= stored_template) {
    rows();
    const template_rows& next = templates_[columns_.size()];
    const auto columns = columns_.emplace_back(in_.allocate<value_column>(next.shared.values()));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns[i] = {next.shared.type_of(i), next.count, in_};
    }
  }
  return columns_[stored_template];
}

std::uint64_t stored_chunk::seq_of(std::size_t row_number) {
  const auto jumps = rows().jumps;
  const auto later = std::ranges::upper_bound(jumps, row_number, {}, &seq_jump::row);
  return header_.first_seq + row_number + (later == jumps.begin() ? 0 : later[-1].total);
}

}  // namespace logchute
