#include "collector/file/file_writer.h"

#include "shared/util/crash_point.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

// The entries with numbers below `seq`, which are cut from the front of `bytes`.
std::string_view take_below(std::string_view& bytes, std::uint64_t seq) {
  entries rest(bytes);
  while (!rest.empty() && (*rest).seq() < seq) ++rest;
  const std::string_view front = bytes.substr(0, bytes.size() - rest.rest().size());
  bytes = rest.rest();
  return front;
}

std::optional<platform::output_file> find_renamed(const std::string& path, platform::file_id id) {
  std::optional<platform::output_file> found;
  each_in_folder(to_path(path).parent_path(), [&](const std::string& candidate) {
    const auto state = platform::inspect(candidate);
    if (!found && state && state->regular && state->id == id) found.emplace(candidate);
  });
  return found;
}

}  // namespace

file_writer::file_writer(const file_options& options, std::function<void()> on_progress)
    : path_(options.path),
      text_(options),
      on_progress_(std::move(on_progress)),
      out_([this](std::string_view bytes) {
        append_bytes(*file_, bytes);
        written_ += bytes.size();
      }) {}

platform::file_state file_writer::open() {
  if (path_ == "-") {
    if (!file_) file_.emplace(platform::output_file::standard_output());
    return {};
  }
  if (const auto state = platform::inspect(path_); file_ && state && state->id == file_id_) {
    return *state;
  }
  file_.reset();
  const platform::file_state state = file_.emplace(path_).state();
  file_id_ = state.id;
  LOGCHUTE_CRASH_POINT("file.opened");
  return state;
}

void file_writer::write(const parcel& records, file_position& position) {
  std::string_view rest = records.bytes.view();
  take_below(rest, position.at.next_seq);
  if (rest.empty()) return;
  std::uint64_t missed = records.first_seq - std::min(records.first_seq, position.at.next_seq);

  if (position.at.in_flight()) {
    std::string_view after = rest;
    const run unsure{take_below(after, position.at.until_seq), missed,
                     std::min(position.at.until_seq, records.next_seq)};
    if (!unsure.entries.empty() && complete(unsure, position)) {
      rest = after;
      missed = 0;
    }
  }
  if (!rest.empty()) append({rest, missed, records.next_seq}, position);
}

void file_writer::render(const run& records, output& out) {
  if (records.missed != 0) {
    // Dated by the next record, so that it too renders the same way again.
    const record next = decode(*entries(records.entries));
    byte_buffer notice;
    append_loss(notice, next.seq - records.missed,
                {.count = records.missed,
                 .time_ns = next.header.time_ns,
                 .utc_offset = next.header.utc_offset},
                "they left the queue while this file could not be written");
    text_.render(notice.view(), out);
  }
  text_.render(records.entries, out);
  out.flush();
}

void file_writer::append(const run& records, file_position& position) {
  platform::file_state state = open();
  // A line that a power cut or another program left unfinished must not swallow our first.
  const bool as_we_left_it =
      !position.at.in_flight() && position.at.file == state.id && position.at.offset == state.size;
  if (state.regular && !as_we_left_it && state.size != 0 && !file_->holds(state.size - 1, "\n")) {
    append_bytes(*file_, "\n");
    ++state.size;
  }

  const platform::file_id id = state.regular ? state.id : platform::file_id{};
  position.save({position.at.next_seq, records.next_seq, id, state.size});
  written_ = 0;
  render(records, out_);
  position.save({records.next_seq, records.next_seq, id, state.size + written_});
}

// Finishes a write that was cut short. False if the file does not hold the start of it.
bool file_writer::complete(const run& records, file_position& position) {
  const checkpoint from = position.at;
  if (from.file == platform::file_id{}) return false;  // a pipe cannot be read back
  auto renamed = open().id == from.file ? std::nullopt : find_renamed(path_, from.file);
  platform::output_file& file = renamed ? *renamed : *file_;
  const platform::file_state state = file.state();
  // A deleted file's inode may be another's by now, so a renamed one must show some of our bytes.
  if (state.id != from.file || state.size < from.offset + (renamed ? 1 : 0)) return false;

  std::uint64_t offset = from.offset;
  bool same = true;
  output compare([&](std::string_view bytes) {
    const std::string_view present = bytes.substr(0, state.size - std::min(state.size, offset));
    same = same && file.holds(offset, present);
    if (same) append_bytes(file, bytes.substr(present.size()));
    offset += bytes.size();
  });
  render(records, compare);
  if (same) position.save({records.next_seq, from.until_seq, from.file, offset});
  return same;
}

void file_writer::append_bytes(platform::output_file& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, 4 * MiB);
    file.append(piece);
    LOGCHUTE_CRASH_POINT("file.written");
    bytes.remove_prefix(piece.size());
    on_progress_();
  }
}

}  // namespace logchute
