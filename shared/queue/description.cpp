#include "shared/queue/description.h"

#include <random>

#include "shared/platform/platform.h"
#include "shared/util/hash.h"
#include "shared/util/paths.h"
#include "shared/util/units.h"

namespace logchute {
namespace {

constexpr std::uint64_t default_limit = 512 * MiB;
constexpr std::uint64_t default_block_size = 64 * KiB;
constexpr std::uint64_t primary_size = 32 * MiB;

bool is_block_size(std::uint64_t size) {
  return std::has_single_bit(size) && size >= layout::min_block_size &&
         size <= layout::max_block_size;
}

std::uint64_t check_of(const layout::description& fixed) {
  return hash(bytes_of(fixed).substr(0, offsetof(layout::description, check)));
}

}  // namespace

std::uint64_t requested_limit(const queue_options& options) {
  if (options.limit != 0) return options.limit;
  const std::string text = platform::environment("LOGCHUTE_QUEUE_SIZE");
  try {
    return text.empty() ? 0 : std::max<std::uint64_t>(parse_size(text), 1);
  } catch (const error& failure) {
    throw error("$LOGCHUTE_QUEUE_SIZE: " + printable(failure.what()));
  }
}

std::string requested_group(const queue_options& options) {
  return options.group.empty() ? platform::environment("LOGCHUTE_GROUP") : options.group;
}

std::uint64_t memory_quota_for(const queue_options& options) {
  if (requested_limit(options) != 0) return UINT64_MAX;
  return platform::memory_limit().value_or(UINT64_MAX) / 4;
}

file_system_space space_around(const std::string& path) {
  std::error_code failed;
  const auto space = std::filesystem::space(to_path(path).parent_path(), failed);
  if (failed || space.capacity == 0) return {};
  return {space.capacity, space.available};
}

layout::geometry choose_geometry(const queue_options& options, file_system_space space) {
  std::uint64_t limit = requested_limit(options);
  // The primary blocks are the first blocks of the queue, which get their storage when the queue is
  // created. That memory counts against the memory limit of the creating process's container, so it
  // must fit in that process's quota. Each writer limits its own use of the other blocks.
  std::uint64_t primary = memory_quota_for(options);
  if (limit == 0) {
    const std::uint64_t least =
        std::uint64_t{layout::min_blocks} * std::max(options.block_size, 4096U);
    limit = std::min(default_limit, std::max(space.capacity - space.for_others(), least));
    primary = std::min(primary, space.available - std::min(space.available, space.for_others()));
  }
  primary = std::clamp(primary, MiB, primary_size);

  std::uint64_t block_size = options.block_size;
  if (block_size == 0) {
    // A small queue still needs many blocks, and a huge queue must not have a huge block table.
    block_size = std::clamp(std::bit_floor(limit / 64), KiB, 16 * KiB);
    block_size =
        std::clamp(std::bit_floor(std::min(limit, primary) / 512), block_size, default_block_size);
    block_size =
        std::clamp<std::uint64_t>(std::bit_ceil(limit >> 16), block_size, layout::max_block_size);
  }
  if (!is_block_size(block_size)) {
    throw error("a block size of " + format_size(block_size) +
                " is not possible; choose a power of two from 1 KiB to 256 KiB");
  }
  const std::uint64_t blocks = limit / block_size;
  if (blocks < layout::min_blocks || blocks > layout::max_blocks) {
    throw error("a queue size of " + format_size(limit) + " is not possible with blocks of " +
                format_size(block_size) + "; choose from " +
                format_size(layout::min_blocks * block_size) + " to " +
                format_size(layout::max_blocks * block_size));
  }
  return {static_cast<std::uint32_t>(block_size), static_cast<std::uint32_t>(blocks),
          static_cast<std::uint32_t>(
              std::clamp<std::uint64_t>(primary / block_size, layout::min_blocks, blocks))};
}

layout::description describe(const queue_name& name, const layout::geometry& geometry,
                             bool checksums) {
  std::random_device entropy;
  layout::description fixed{.magic = layout::magic,
                            .version = layout::version,
                            .checksums = checksums ? 1U : 0U,
                            .identity = std::uniform_int_distribution<std::uint64_t>(1)(entropy),
                            .block_size = geometry.block_size,
                            .blocks = geometry.blocks,
                            .primary_blocks = geometry.primary_blocks};
  fixed.name_size = static_cast<std::uint32_t>(name.name.copy(fixed.name, sizeof fixed.name));
  fixed.check = check_of(fixed);
  return fixed;
}

layout::geometry check_description(const queue_name& name, const layout::description& fixed) {
  if (fixed.magic != layout::magic) {
    throw error(name.path + " is not a logchute queue; choose another name, or move the file away");
  }
  if (fixed.version != layout::version) {
    throw error(name.label() + " has format version " + std::to_string(fixed.version) +
                " and this release reads version " + std::to_string(layout::version) +
                "; use the release that made it, or a later one");
  }
  if (fixed.check != check_of(fixed) || !is_block_size(fixed.block_size) ||
      fixed.blocks > layout::max_blocks || fixed.primary_blocks > fixed.blocks ||
      fixed.primary_blocks < layout::min_blocks) {
    throw error(name.label() + " has a damaged header; move " + name.path + " away");
  }
  return {fixed.block_size, fixed.blocks, fixed.primary_blocks};
}

}  // namespace logchute
