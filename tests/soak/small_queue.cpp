#include "tests/soak/small_queue.h"

#include "shared/queue/description.h"

namespace logchute::test {

mapped_queue make_queue(const std::string& name, bool checksums, const layout::geometry& geometry) {
  const queue_name resolved(name);
  const layout::description fixed = describe(resolved, geometry, checksums);
  platform::file draft = platform::file::draft(resolved.path, "");
  if (!draft.resize(geometry.file_size()) || !draft.write_start(&fixed, sizeof fixed) ||
      !draft.publish(resolved.path)) {
    throw error("cannot create " + resolved.path);
  }
  return {resolved, queue_options{}, mapped_queue::role::observer};
}

std::uint32_t blocks_in_use(const mapped_queue& queue) {
  std::uint32_t count = 0;
  for (std::uint32_t block = 0; block < queue.geometry().blocks; ++block) {
    if (!queue.word(block).unused() || queue.is_taken(block)) ++count;
  }
  return count;
}

}  // namespace logchute::test
