// Borrows an object that is costly to make, such as a buffer or a cache, from a pool that the whole
// process shares. So a journal reader holds no such memory while it waits between two reads.
#pragma once

#include <memory>
#include <vector>

#include "collector/platform/mutex.h"
#include "shared/util/bytes.h"

namespace logchute {

// The object is as its last user left it. T::memory() says how many bytes it holds.
template <class T>
class pooled {
 public:
  pooled() : object_(idle().take()) {}
  pooled(const pooled&) = delete;
  pooled& operator=(const pooled&) = delete;
  ~pooled() { idle().keep(object_); }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_.get(); }

 private:
  class pool {
   public:
    pool() { objects_.reserve(most_objects); }

    std::unique_ptr<T> take() {
      const platform::mutex_lock lock(mutex_);
      if (objects_.empty()) return std::make_unique<T>();
      std::unique_ptr<T> last = std::move(objects_.back());
      objects_.pop_back();
      return last;
    }
    void keep(std::unique_ptr<T>& object) {
      if (object->memory() > most_memory) return;
      const platform::mutex_lock lock(mutex_);
      if (objects_.size() < most_objects) objects_.push_back(std::move(object));
    }

   private:
    static constexpr std::size_t most_objects = 4;
    static constexpr std::size_t most_memory = 8 * MiB;

    platform::mutex mutex_;
    std::vector<std::unique_ptr<T>> objects_ ABSL_GUARDED_BY(mutex_);
  };

  // The pool is never destroyed, since another thread may still use it when the program exits.
  static pool& idle() {
    static pool* const only = new pool;
    return *only;
  }

  std::unique_ptr<T> object_;
};

}  // namespace logchute
