// Shares the process's limit on open file descriptors between outputs and subscribers. Any thread
// may call these functions.
#pragma once

#include <cstdint>
#include <memory>

namespace logchute {

// Each listening socket may always accept this many connections, so that `stat` and health checks
// work even when descriptors are short.
constexpr std::size_t spare_connections = 32;

// Raises the limit so that `count` descriptors are free for outputs and spare connections, or as
// many as the system allows.
void reserve_descriptors(std::uint64_t count);

// Permission to open descriptors beyond the reserved ones, until its last copy is destroyed. It is
// null if the limit cannot be raised far enough.
using descriptor_lease = std::shared_ptr<void>;
descriptor_lease lease_for_connection();
// Throws logchute::error instead of returning null.
descriptor_lease lease_for_journal_reader();

}  // namespace logchute
