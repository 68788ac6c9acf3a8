#include "shared/record/definition.h"

#include "logchute/detail/platform/cpu.h"
#include "shared/util/hash.h"

namespace logchute {

std::uint32_t definition_check(std::string_view bytes, std::uint64_t seed) {
  return static_cast<std::uint32_t>(hash(bytes, seed)) | 1;
}

std::optional<std::string_view> find_definition(const entry& call, const call_surroundings& block,
                                                std::int16_t at) {
  const std::string_view known(block.start, call.body.data() + call.body.size());
  const std::ptrdiff_t offset = call.bytes().data() - block.start + 8 * std::ptrdiff_t{at};
  if (offset < 0 || static_cast<std::size_t>(offset) + sizeof(definition_header) > known.size()) {
    return {};
  }
  const auto header = load<definition_header>(block.start + offset);
  const std::string_view bytes = known.substr(offset + sizeof header, header.size);
  if (header.size == 0 || bytes.size() != header.size ||
      header.size > entry_flag::definitions_bound(call.header.flags) ||
      (header.check != 0 && header.check != definition_check(bytes, block.checksum_seed))) {
    return {};
  }
  return bytes;
}

void append_call(const entry& call, const call_surroundings& block, byte_buffer& out,
                 copied_definitions* known, const call_body* new_body) {
  const std::size_t entry_at = out.size();
  const std::size_t largest = entry_flag::definitions_bound(call.header.flags);
  char* const start =
      out.room(call.bytes().size() + (new_body != nullptr ? 4 + new_body->fields.size() : 0) +
               2 * (sizeof(definition_header) + largest + 8));
  char* const body = start + sizeof(entry_header);
  entry_header header = call.header;
  char* end = put(body, new_body != nullptr ? new_body->arguments : call.body);
  if (new_body != nullptr) {
    header.flags &=
        static_cast<std::uint8_t>(~(entry_flag::has_fields | entry_flag::ticket_was_read));
    if (const std::string_view fields = new_body->fields; !fields.empty()) {
      header.flags |= entry_flag::has_fields;
      end = put(store(end, static_cast<std::uint32_t>(fields.size())), fields);
    }
  }
  const auto pad = [&] {
    store(end, std::uint64_t{0});
    return start + round_up(static_cast<std::size_t>(end - start), 8);
  };

  const auto copy = [&](std::int16_t at) {
    const char* const from = call.bytes().data() + 8 * std::ptrdiff_t{at};
    copied_definitions::place unused;
    auto& place = known != nullptr ? known->place_of(from) : unused;
    if (!place.serves(from, entry_at)) {
      const std::string_view bytes = find_definition(call, block, at).value_or("");
      // A definition's checksum is valid only in the queue block that it was written to. So the
      // copy gets the checksum 0, which means "do not check".
      const definition_header unchecked{static_cast<std::uint32_t>(bytes.size()), 0};
      const bool is_within_call =
          new_body == nullptr && !bytes.empty() && from >= call.body.data() + sizeof(call_head);
      char* const to = is_within_call ? start + 8 * std::ptrdiff_t{at} : pad();
      store(to, unchecked);
      if (!is_within_call) end = put(to + sizeof unchecked, bytes);
      place = {from, entry_at + static_cast<std::size_t>(to - start)};
    }
    return definition_offset(place.to, entry_at);
  };
  if (call.body.size() >= sizeof(call_head)) {
    const auto head = load<call_head>(body);
    char* const site_at = store(body, copy(head.context_at));
    store(site_at, copy(head.site_at));
  }
  header.size = static_cast<std::uint32_t>(end - body);
  put_header(start, header);
  out.end_at(pad());
}

}  // namespace logchute
