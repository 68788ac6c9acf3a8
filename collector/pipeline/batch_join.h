// Joins consecutive batches of a queue into one batch.
#pragma once

#include <span>

#include "collector/records/record_batch.h"
#include "shared/queue/batch.h"

namespace logchute {

// Adds `later` to `earlier`. Returns false, and changes neither, if they must stay apart.
bool join(batch& earlier, batch& later);

// Returns one record batch with the records of all `parts`, which must be consecutive.
record_batch_ptr join_copies(std::span<const record_batch_ptr> parts);

}  // namespace logchute
