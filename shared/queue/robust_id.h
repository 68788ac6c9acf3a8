// An owner id that a thread borrows for one write. Each block of the queue that a writer is using
// holds such an id, so that the block can be released if the writer dies.
//
// Usually, a writer shows that it is alive by holding a lock on the queue's file. Some writers
// cannot rely on that lock. A worker that was forked after setuid or chroot cannot open the file,
// and on overlayfs a lock ends when the application closes its descriptors. These writers borrow a
// "robust id", which is guarded by a robust_lock (a lock in shared memory that shows when its
// holder has died). If the holder dies, the next thread to take the lock first releases the blocks
// that are still owned by that id.
#pragma once

#include <optional>

#include "shared/queue/mapped_queue.h"

namespace logchute {

class robust_id {
 public:
  robust_id() = default;

  // Returns false if all robust ids are in use, or if this system has no robust locks.
  bool borrow(const mapped_queue& queue);
  [[nodiscard]] layout::owner_id id() const { return id_; }

  // The reader calls this to release the blocks that `id` owns, unless a write is using the id now.
  static void disown_if_unused(const mapped_queue& queue, layout::owner_id id);

 private:
  std::optional<platform::robust_lock> lock_;
  layout::owner_id id_ = 0;
};

}  // namespace logchute
