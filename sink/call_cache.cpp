#include "logchute/detail/call_cache.h"

#include "sink/call_format.h"

namespace logchute::detail {
namespace {

static_assert(known_call::format_at == sizeof(site_definition));
static_assert(has_fields == entry_flag::has_fields << 8);

// Writes a definition (data that many log calls share) into the block, at the first multiple of 8
// from `end`. Moves `end` past the definition, and returns the definition's offset.
LOGCHUTE_ALWAYS_INLINE std::uint32_t put_definition(const body_place& place, std::uint32_t& end,
                                                    std::string_view bytes) {
  const auto at = static_cast<std::uint32_t>(round_up(end, 8));
  const auto size = static_cast<std::uint32_t>(bytes.size());
  put(store(store(place.block + at, size),
            place.checksum_seed ? definition_check(bytes, *place.checksum_seed) : 0),
      bytes);
  end = at + std::uint32_t{sizeof(definition_header)} + size;
  return at;
}

}  // namespace

bool known_call::has_source_of(const call_site& site) const noexcept {
  const std::string_view source =
      std::string_view(bytes(), size).substr(format_at + format_size + names_size);
  return or_empty(site.file) == source.substr(0, file_size) &&
         or_empty(site.function) == source.substr(file_size);
}

std::size_t known_call::put_definitions(const body_place& place, std::uint32_t block_epoch,
                                        std::size_t body_size) noexcept {
  const std::uint32_t body_at = place.entry_at + sizeof(entry_header);
  auto end = static_cast<std::uint32_t>(body_at + body_size);
  if (std::exchange(context->epoch, block_epoch) != block_epoch) {
    context->at = put_definition(place, end, {context->bytes(), context->size});
  }
  if (std::exchange(epoch, block_epoch) != block_epoch) {
    site_at = put_definition(place, end, {bytes(), size});
  }
  definitions_at = places_of(context->at, site_at);
  second_start_ns = context->second_start_ns;
  return end - body_at;
}

std::size_t known_call::try_put_definitions(const kept_block& block, std::int64_t time_ns,
                                            std::size_t body_size) noexcept {
  const auto with = [&](std::size_t so_far, std::uint32_t in_epoch, std::size_t more) {
    return in_epoch == block.epoch() ? so_far
                                     : round_up(so_far, 8) + sizeof(definition_header) + more;
  };
  const std::uint64_t nanoseconds =
      static_cast<std::uint64_t>(time_ns) - static_cast<std::uint64_t>(context->second_start_ns);
  return nanoseconds < 1'000'000'000 &&
                 block.has_room(with(with(body_size, context->epoch, context->size), epoch, size))
             ? put_definitions(block.place(), block.epoch(), body_size)
             : 0;
}

template <class Known>
std::uint16_t call_cache::allocate(std::size_t size) {
  new (storage_ + used_) Known;
  const auto place = static_cast<std::uint16_t>(used_ / unit);
  used_ += round_up(sizeof(Known) + size, unit);
  return place;
}

void call_cache::clear() {
  used_ = 0;
  calls_.fill(allocate<known_call>(0));
  contexts_.fill(allocate<known_context>(0));
}

void call_cache::make_room(std::size_t size) {
  if (used_ + sizeof(known_call) + sizeof(known_context) + size + 2 * unit > sizeof storage_)
    clear();
}

known_call& call_cache::add(std::uint64_t key, std::size_t size) {
  std::uint16_t& first = calls_[key >> key_shift];
  std::uint16_t& second = calls_[(key >> key_shift) ^ 1];
  const std::uint64_t first_key = at<known_call>(first)->key;
  // Of the two slots, use the one whose call has the same key, or else the one with the older call.
  // An empty slot counts as oldest.
  std::uint16_t& chosen =
      first_key == key || (at<known_call>(second)->key != key && first <= second) ? first : second;
  chosen = allocate<known_call>(size);
  known_call& added = *at<known_call>(chosen);
  added.key = key;
  added.size = static_cast<std::uint16_t>(size);
  return added;
}

known_context& call_cache::add_context(std::uint64_t key, std::size_t size) {
  known_context& added =
      *at<known_context>(contexts_[key >> context_shift] = allocate<known_context>(size));
  added.size = static_cast<std::uint32_t>(size);
  return added;
}

}  // namespace logchute::detail
