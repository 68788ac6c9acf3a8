// Chooses the fixed part of a new queue's header, and checks that part in an existing queue.
#pragma once

#include "logchute/queue.h"
#include "shared/queue/layout.h"
#include "shared/queue/name.h"

namespace logchute {

// The queue's size in bytes that the options or $LOGCHUTE_QUEUE_SIZE ask for, or 0.
std::uint64_t requested_limit(const queue_options& options);
// The group that the options or $LOGCHUTE_GROUP ask for, or nothing.
std::string requested_group(const queue_options& options);
// Returns how much memory this process may allocate for the queue. That is a quarter of its
// container's memory limit, or unlimited if the user has set the queue's size.
std::uint64_t memory_quota_for(const queue_options& options);

// The size of a file system, in bytes. A value that the system does not report is UINT64_MAX.
struct file_system_space {
  std::uint64_t capacity = UINT64_MAX;
  std::uint64_t available = UINT64_MAX;

  // The bytes that a queue of the default size leaves free. systemd needs 16 MiB in /run to reload.
  [[nodiscard]] std::uint64_t for_others() const {
    return std::min(std::clamp(capacity / 4, 16 * MiB, 64 * MiB), capacity / 2);
  }
};
file_system_space space_around(const std::string& path);

// Throws if the options are impossible. Unless the user has set the queue's size, the queue leaves
// room for other programs on its file system.
layout::geometry choose_geometry(const queue_options& options, file_system_space space = {});
layout::description describe(const queue_name& name, const layout::geometry& geometry,
                             bool checksums);

// Returns the block size and the block counts that the header part `fixed` holds. Throws if this
// release cannot use a queue with that header.
layout::geometry check_description(const queue_name& name, const layout::description& fixed);

}  // namespace logchute
