// Turns the frames that a client receives back into whole entries.
#pragma once

#include <functional>
#include <string_view>

#include "collector/protocol/frame.h"
#include "shared/util/byte_buffer.h"

namespace logchute {

// Use a new frame_reader for each connection.
class frame_reader {
 public:
  using entries_callback =
      std::function<void(std::uint64_t queue_identity, std::string_view plain_entries)>;

  // `reached` is moved on as entries are delivered.
  frame_reader(cursor& reached, entries_callback deliver)
      : reached_(reached), deliver_(std::move(deliver)) {}

  // Processes the complete frames at the start of `bytes`, and returns their size. Throws
  // logchute::error if they are not valid frames.
  std::size_t read(std::string_view bytes);

  [[nodiscard]] bool ended() const { return ended_; }

 private:
  void add_fragment(std::uint64_t queue_identity, std::string_view payload);

  cursor& reached_;
  entries_callback deliver_;
  byte_buffer large_;  // the fragments so far; only one record at a time is sent in fragments
  bool ended_ = false;
};

}  // namespace logchute
