#include "shared/record/record.h"

namespace logchute {

bool detail::apply_extras(record& into) {
  std::optional<line_extra> line;
  if (!check_extras(into.extras, into.message.size(), line)) return false;
  if (line) into.message = into.message.substr(line->message_at, line->message_size);
  into.has_line = line.has_value();
  return true;
}

record_details details_of(const record& decoded) {
  record_details details;
  // The extras are a record's optional parts. decode() has already checked the sizes and offsets in
  // the `source` and `line` parts, so they are safe to use here.
  detail::each_extra(decoded.extras, [&](extra_tag tag, std::string_view bytes) {
    if (tag == extra_tag::source) {
      const auto source = load<source_extra>(bytes.data());
      details.source_line = source.line;
      details.source_file = bytes.substr(sizeof source, source.file_size);
      details.short_source_file = details.source_file.substr(source.short_file_at);
      details.source_function = bytes.substr(sizeof source + source.file_size);
    } else if (tag == extra_tag::line) {
      const auto line = load<line_extra>(bytes.data());
      details.line = {decoded.extras.data() + decoded.extras.size(), line.line_size};
      details.color = details.line.substr(line.color_at, line.color_size);
    } else if (tag == extra_tag::writer && bytes.size() >= sizeof details.writer) {
      details.writer = load<std::uint32_t>(bytes.data());
    } else if (tag == extra_tag::crash && bytes.size() >= sizeof details.crash_cause) {
      details.from_crash_handler = true;
      details.crash_cause = load<std::uint32_t>(bytes.data());
    } else if (tag == extra_tag::death && bytes.size() >= sizeof(death_extra)) {
      details.death = load<death_extra>(bytes.data());
      details.last_records = bytes.substr(sizeof(death_extra));
    }
    return true;
  });
  return details;
}

record detail::decode_unusual(const entry& from) {
  record result;
  result.seq = from.seq();
  if (from.header.kind == entry_kind::bytes) {
    result.header.level = level::info;
    result.message = from.body;
    return result;
  }
  result.header.level = level::warning;
  result.logger = "logchute";
  if (from.header.kind == entry_kind::loss && from.body.size() >= sizeof(loss_body)) {
    const auto loss = load<loss_body>(from.body.data());
    result.lost = loss.count;
    result.header.time_ns = loss.time_ns;
    result.header.utc_offset = loss.utc_offset;
    result.message = from.body.substr(sizeof loss);
  } else {
    result.lost = 1;
    result.message = from.header.kind > entry_kind::call
                         ? "lost 1 record: its kind is unknown to this release; upgrade logchute"
                         : "lost 1 record: it was damaged";
  }
  return result;
}

}  // namespace logchute
