// Turns the queue name that a user types into the path of the queue's file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/util/printable.h"

namespace logchute {

struct queue_name {
  // An empty name means $LOGCHUTE_QUEUE, or "default" if that is not set. Throws logchute::error
  // for an invalid name.
  explicit queue_name(std::string_view typed);

  // Returns text such as `queue "shop"`, for the start of a message.
  [[nodiscard]] std::string label() const;
  // Returns text such as ` --queue shop`, quoted for a shell. It is empty for the default queue.
  [[nodiscard]] std::string option() const;
  // Returns a name that means this queue in any process, whatever that process's current folder.
  [[nodiscard]] const std::string& anywhere() const;
  // Returns text that is safe in a file's name: "shop" for both "shop" and "/var/shop.queue".
  [[nodiscard]] std::string stem() const;

  std::string name;
  std::string path;  // absolute
};

// The names of this user's queues in shared memory, sorted.
std::vector<std::string> list_queues();

// Returns `text`, quoted if a shell needs that to read it as one argument.
std::string shell_word(const std::string& text);

}  // namespace logchute
