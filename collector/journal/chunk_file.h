// Finds and reads the chunks (compressed groups of records) of a journal file, and skips damage.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "collector/journal/chunk.h"
#include "collector/journal/position.h"
#include "collector/platform/files.h"

namespace logchute {

// A valid header whose zstd frames are all in the file. The frames themselves may still be damaged.
struct chunk : chunk_header {
  std::uint64_t journal;
  std::uint64_t offset;

  [[nodiscard]] std::uint64_t end_offset() const {
    return offset + sizeof(chunk_header) + stored_size;
  }
  [[nodiscard]] journal_position start() const { return {journal, generation, ordinal}; }
  [[nodiscard]] journal_position end() const { return {journal, generation, next_ordinal}; }
  [[nodiscard]] journal_position range_start() const {
    return {journal, generation, range_ordinal};
  }
};

// Reads only the file's first `size` bytes. Every function throws logchute::error if the file
// cannot be read, or has a newer format. Any thread may read the frames of a chunk.
class chunk_file {
 public:
  using condition = std::function<bool(const chunk&)>;

  chunk_file(std::string path, platform::input_file file, std::uint64_t size, std::uint64_t journal)
      : path_(std::move(path)), file_(std::move(file)), size_(size), journal_(journal) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Extends size() to include what has been appended.
  void refresh() { size_ = file_.size(); }

  [[nodiscard]] std::optional<chunk> at(std::uint64_t offset) const;
  // The first and the last chunk that start within [from, to).
  [[nodiscard]] std::optional<chunk> first_in(std::uint64_t from, std::uint64_t to) const;
  [[nodiscard]] std::optional<chunk> last_in(std::uint64_t from, std::uint64_t to) const;

  // Binary search among the chunks that start within [from, to). `holds` must be false up to some
  // chunk and true from then on. The result has the last false chunk and the first true one.
  struct border {
    std::optional<chunk> before;
    std::optional<chunk> after;
  };
  [[nodiscard]] border bisect(std::uint64_t from, std::uint64_t to, const condition& holds) const;

  // The chunk's records, or null if they are damaged.
  [[nodiscard]] record_batch_ptr read(const chunk& which,
                                      call_form form = call_form::formatted) const;
  [[nodiscard]] record_batch_ptr read_unformatted(const chunk& which) const {
    return read(which, call_form::unformatted);
  }
  // Appends `size` bytes from `offset` within the chunk's frames, or fewer if they are not there.
  void read_frames(const chunk& which, std::uint64_t offset, std::uint64_t size,
                   byte_buffer& into) const;

 private:
  [[nodiscard]] std::optional<chunk> scan(std::uint64_t from, std::uint64_t to, bool last) const;
  [[nodiscard]] std::optional<chunk> recognise(std::string_view bytes, std::uint64_t offset) const;

  std::string path_;
  platform::input_file file_;
  std::uint64_t size_;
  std::uint64_t journal_;
};

}  // namespace logchute
