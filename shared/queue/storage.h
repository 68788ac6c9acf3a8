// Gives the storage of unused blocks back to the system.
#pragma once

#include <span>

#include "shared/queue/mapped_queue.h"

namespace logchute {

// Gives back the storage of each unused block in `blocks`, which must be in rising order. Writers
// may keep running: while a block loses its storage, it is marked as owned by `owner`, so no writer
// can take it.
void give_back_storage(const mapped_queue& queue, std::span<const std::uint32_t> blocks,
                       layout::owner_id owner);

// Gives back the storage of nearly all free blocks. This includes the queue's first (primary)
// blocks, which usually keep their storage. The next process to open the queue allocates it again.
// A few blocks keep their storage, in case the file system is full by then.
void give_back_all_storage(const mapped_queue& queue, layout::owner_id owner);

// The "reserve" is the blocks that have storage only while they are needed. The reader calls this
// to give back the storage of their rows in the table of block states. It does nothing, and returns
// false, if the reserve is in use or a writer may still use this file.
bool give_back_reserve_table(const mapped_queue& queue);

}  // namespace logchute
