#include "collector/query/chunk_search.h"

#include "collector/journal/entry_rebuilder.h"
#include "collector/query/row_groups.h"
#include "collector/query/template_search.h"
#include "collector/records/append_record.h"

namespace logchute {

// Searches one chunk whose records are stored as rows in columns. A *template* is what the records
// of one log statement share. An *origin* is the rows with the same template, logger and thread.
// The functions may throw damaged_columns.
class chunk_search::scan {
 public:
  scan(const chunk_search& search, const chunk_header& header, frame_source frames)
      : search_(search), matching_(search.matching_), chunk_(header, std::move(frames)) {
    for (const auto& each : chunk_.templates()) templates_.push_back({&layouts_->of(each.shared)});
    for (const stored_chunk::origin& each : chunk_.origins()) {
      is_wanted_.push_back(may_have_match(each) ? 1 : 0);
    }
  }

  [[nodiscard]] bool found_any() const { return std::ranges::count(is_wanted_, 1) != 0; }

  chunk_records read() {
    const chunk_header& header = chunk_.header();
    auto records = new_batch(header.queue, header.first_seq, header.next_seq);
    chunk_records result{records};
    entry_rebuilder rebuilt(chunk_, call_form::formatted, *records);
    if (search_.intervals_) {
      for (const row_groups::group& each : group_rows()) {
        const stored_chunk::origin& origin = chunk_.origins()[each.first.origin];
        if (templates_[origin.stored_template].grouping.needs_no_values()) {
          record example = example_of(origin);
          example.header.time_ns = each.time_ns;
          append_record(records->bytes, example);
        } else {
          rebuilt.add(each.first);
        }
        result.weights.push_back(each.count);
      }
      return result;
    }
    std::vector<stored_chunk::row> rows;
    each_candidate([&](const stored_chunk::row& each) { rows.push_back(each); });
    if (rows.empty()) return result;
    records->bytes.room(
        static_cast<std::size_t>(header.plain_size * rows.size() / chunk_.records()));
    for (const stored_chunk::row& each : rows) {
      rebuilt.add(each);
      result.rows.push_back(each.number);
    }
    return result;
  }

 private:
  struct template_state {
    const template_layout* layout;
    // The rows that may match. Unset until a logger that uses this template passes the filter.
    std::optional<row_set> candidates;
    row_groups::rule grouping;

    [[nodiscard]] bool has_candidates() const { return candidates && !candidates->empty(); }
  };

  // A record with no message or fields, but with what all rows of `origin` share: the logger,
  // process, thread, level and source line.
  record example_of(const stored_chunk::origin& origin) {
    const template_layout& layout = *templates_[origin.stored_template].layout;
    record example = chunk_.source_of(origin);
    example.header.level = layout.record_level;
    example.extras = layout.extras;
    return example;
  }

  bool may_have_match(const stored_chunk::origin& origin) {
    template_state& state = templates_[origin.stored_template];
    if (origin.records == 0) return false;
    if (state.candidates && !state.has_candidates()) return false;
    if (state.candidates && matching_.admits_every_source() && matching_.conditions().empty()) {
      return true;
    }
    record example;
    if (state.layout->is_log) {
      example = example_of(origin);
      const auto fails = [&](const condition& each) {
        return !each.key().means_field_in(example) && !each.holds_for(example);
      };
      if (!matching_.admits_source(example) || std::ranges::any_of(matching_.conditions(), fails)) {
        return false;
      }
    }
    if (!state.candidates) {
      state.candidates = search_template(origin.stored_template, example);
      if (search_.intervals_ && !state.candidates->empty()) {
        state.grouping = grouping_for(origin.stored_template, example);
      }
    }
    return !state.candidates->empty();
  }

  row_set search_template(std::size_t index, const record& example) {
    const template_layout& layout = *templates_[index].layout;
    const template_head head = chunk_.templates()[index].shared.head();
    if (!layout.is_log && static_cast<entry_kind>(head.detail) != entry_kind::bytes) {
      return row_set::all();
    }
    template_search search(chunk_, index, layout);
    row_set rows = row_set::all();
    for (std::size_t i = 0; i < search_.in_fields_.size() && !rows.empty(); ++i) {
      const condition& each = matching_.conditions()[i];
      if (each.key().means_field_in(example))
        rows &= search.with_field(each, search_.in_fields_[i]);
    }
    if (const pattern* expression = matching_.search(); expression != nullptr && !rows.empty()) {
      rows &= search.with_texts(search_.in_messages_, expression->covers_fields());
    }
    return rows;
  }

  // Which of a template's values the filter or the counter can depend on.
  row_groups::rule grouping_for(std::size_t index, const record& example) {
    const template_layout& layout = *templates_[index].layout;
    row_groups::rule rule{.kind = row_groups::rule::by_values};
    const auto add = [&](std::size_t column, bool ignores_numbers = false) {
      rule.values.push_back({&chunk_.columns_of(index)[column], ignores_numbers});
    };
    if (const pattern* expression = matching_.search()) {
      const auto decides = [&](const auto& text) { return expression->found_in_any_with(text); };
      if (!std::ranges::any_of(layout.texts, decides)) return {};
      rule.kind = row_groups::rule::with_message;
    }
    for (const record_key& key : search_.keys_) {
      if (!key.means_field_in(example)) continue;
      for (const auto& each : layout.fields) {
        if (key.may_be(each.name_and_type.name)) add(each.value.column());
      }
      for (const auto& each : layout.packed) {
        add(each.column);
        if (each.values_are_in_text) add(0);
      }
    }
    if (search_.counts_templates_ && !layout.has_format && !layout.values.empty()) {
      add(0, !layout.line_column);
      if (layout.line_column) add(*layout.line_column);
    }
    return layout.is_log ? rule : row_groups::rule{};
  }

  [[nodiscard]] bool is_within_times() const {
    const chunk_summary& summary = chunk_.header().summary;
    return matching_.admits_time(summary.earliest_ns) && matching_.admits_time(summary.latest_ns);
  }

  template <class Visit>
  void each_candidate(Visit visit) {
    std::vector<char> is_candidate(chunk_.records());
    for (std::size_t i = 0; i < templates_.size(); ++i) {
      const stored_chunk::template_rows& rows = chunk_.templates()[i];
      if (const auto& found = templates_[i].candidates) {
        found->mark(is_candidate.data() + rows.first, rows.count);
      }
    }
    const auto has_candidates = [&](std::size_t index) {
      return templates_[index].has_candidates();
    };
    const bool checks_time = !is_within_times();
    chunk_.each_row(has_candidates, [&](const stored_chunk::row& row, std::size_t index) {
      if ((is_candidate[index] & is_wanted_[row.origin]) == 0) return;
      if (!checks_time || may_be_in_time(row)) visit(row);
    });
  }

  bool may_be_in_time(const stored_chunk::row& row) {
    return matching_.admits_time(static_cast<std::int64_t>(chunk_.times()[row.number])) ||
           !templates_[chunk_.origins()[row.origin].stored_template].layout->is_log;
  }

  std::vector<row_groups::group> group_rows() {
    const chunk_summary& summary = chunk_.header().summary;
    const time_intervals& intervals = *search_.intervals_;
    const bool has_one_time = is_within_times() && intervals.start_of(summary.earliest_ns) ==
                                                       intervals.start_of(summary.latest_ns);
    const auto needs_rows = [](const template_state& each) {
      return each.has_candidates() && !each.grouping.needs_no_values();
    };
    if (has_one_time && std::ranges::none_of(templates_, needs_rows)) return whole_origins();

    std::vector<const row_groups::rule*> rules;
    for (const auto& each : chunk_.origins()) {
      rules.push_back(&templates_[each.stored_template].grouping);
    }
    row_groups groups(std::move(rules), intervals);
    const std::uint64_t* const times = has_one_time ? nullptr : chunk_.times().data();
    each_candidate([&](const stored_chunk::row& row) {
      groups.add(row,
                 has_one_time ? summary.earliest_ns : static_cast<std::int64_t>(times[row.number]));
    });
    return std::move(groups).finish();
  }

  // Makes one group for each origin (the rows with the same template, logger and thread). The chunk
  // stores each origin's row count, so no column is read.
  [[nodiscard]] std::vector<row_groups::group> whole_origins() const {
    std::vector<row_groups::group> groups;
    for (std::uint32_t i = 0; i < is_wanted_.size(); ++i) {
      if (is_wanted_[i] == 0) continue;
      groups.push_back({{.origin = i},
                        static_cast<std::uint32_t>(chunk_.origins()[i].records),
                        chunk_.header().summary.earliest_ns});
    }
    return groups;
  }

  const chunk_search& search_;
  const filter& matching_;
  pooled<layout_cache> layouts_;
  stored_chunk chunk_;
  std::vector<template_state> templates_;
  std::vector<char> is_wanted_;  // whether each of chunk_.origins() may have a match
};

chunk_search::chunk_search(filter matching, const count_request* counting)
    : matching_(std::move(matching)) {
  const auto required_by = [](const pattern* search) {
    return search != nullptr ? required_texts_of(search->expression()) : required_texts();
  };
  in_messages_ = required_by(matching_.search());
  for (const condition& each : matching_.conditions()) {
    in_fields_.push_back(required_by(each.expression()));
    keys_.push_back(each.key());
  }
  if (counting == nullptr) return;
  intervals_ = {counting->every, counting->utc_offset};
  for (const std::string& key : counting->keys) {
    counts_templates_ |= key == "template";
    if (!record_counter::is_own_key(key)) keys_.emplace_back(key);
  }
}

bool chunk_search::may_hold_match(const chunk_summary& summary) const {
  // loss_bit is above the bits of all levels, so a chunk that reports a loss passes the level test.
  return summary.levels >> static_cast<int>(matching_.least_level()) != 0 &&
         summary.latest_ns >= matching_.since_ns() && summary.earliest_ns <= matching_.until_ns();
}

chunk_records chunk_search::read(const reached_chunk& which, bool all_or_none) const try {
  const chunk& found = which.found;
  if (!may_hold_match(found.summary)) return which.no_records();
  const bool can_narrow = !matching_.admits_every_source() || matching_.searches() || intervals_;
  if (can_narrow && found.version != 1 && found.directory_size != 0) {
    scan columns(*this, found, [&](std::uint64_t offset, std::size_t size, byte_buffer& into) {
      which.file->read_frames(found, offset, size, into);
    });
    if (!columns.found_any()) return which.no_records();
    if (!all_or_none) return columns.read();
  }
  return {which.file->read(found)};
} catch (const damaged_columns&) {
  return {};
}

chunk_records chunk_search::read(const chunk_header& header, std::string_view frames) const try {
  return scan(*this, header, frames_in(frames)).read();
} catch (const damaged_columns&) {
  return {};
}

}  // namespace logchute
