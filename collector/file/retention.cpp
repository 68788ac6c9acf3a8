#include "collector/file/retention.h"

#include <algorithm>
#include <map>

namespace logchute {
namespace {

// Calls `unwanted` exactly once for each file, in order, so `unwanted` may keep a running total.
template <class Test>
std::vector<rotated_file> take_if(std::vector<rotated_file>& files, Test unwanted) {
  std::vector<rotated_file> kept;
  std::vector<rotated_file> taken;
  for (rotated_file& file : files) (unwanted(file) ? taken : kept).push_back(std::move(file));
  files = std::move(kept);
  std::ranges::reverse(taken);
  return taken;
}

}  // namespace

std::vector<rotated_file> take_expired(std::vector<rotated_file>& files,
                                       const archive_options& limits) {
  std::map<std::string, std::uint64_t> counts;
  return take_if(files, [&](const rotated_file& file) {
    return (limits.keep_for.count() != 0 && file.age >= limits.keep_for) ||
           (limits.keep != 0 && ++counts[file.name.live_path] > limits.keep);
  });
}

std::vector<rotated_file> take_excess(std::vector<rotated_file>& files,
                                      const archive_options& limits) {
  std::uint64_t total = 0;
  return take_if(files, [&](const rotated_file& file) {
    return limits.keep_size != 0 && (total += file.size) > limits.keep_size;
  });
}

}  // namespace logchute
