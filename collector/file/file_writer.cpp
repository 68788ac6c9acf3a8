#include "collector/file/file_writer.h"

#include "collector/records/gaps.h"
#include "logchute/detail/crash_point.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

// Looks in the folder of `path` for the file of an interrupted write, which has since been renamed.
// Returns nothing if the write added no bytes to that file.
std::optional<platform::output_file> find_renamed(const std::string& path,
                                                  const pending_write& sought) {
  std::optional<platform::output_file> found;
  each_in_folder(to_path(path).parent_path(), [&](const std::string& candidate) {
    const auto state = platform::inspect(candidate);
    if (found || !state || state->id != sought.file || state->size <= sought.offset) return;
    try {
      if (state->regular) found.emplace(candidate);
    } catch (const platform::file_in_use&) {
      return;  // the file was deleted, and another output's file has reused its id
    }
  });
  return found;
}

}  // namespace

std::uint64_t file_writer::portion::next_seq() const {
  return runs.empty() ? until_seq : first_seq_in(runs.front(), until_seq);
}

file_writer::file_writer(const file_options& options, file_set& files, archive& store)
    : files_(files),
      text_(options),
      rotation_(options, text_, store),
      out_([this](std::string_view bytes) {
        pipe_ ? pipe_->append(bytes) : append_bytes(current_->handle(), bytes);
      }) {}

void file_writer::write(const record_batch& records, file_position& position) {
  std::string_view rest = entries_from(records.bytes.view(), position.at.next_seq);
  if (rest.empty()) return;
  if (records.first_seq > position.at.next_seq) write_loss_notice(records, position);
  while (first_seq_in(rest) < position.at.write.until_seq) {
    resume(rest, records.next_seq, false, position);
  }
  if (!rest.empty()) write_each_file(rest, records.next_seq, position);
}

void file_writer::write_loss_notice(const record_batch& records, file_position& position) {
  byte_buffer notice;
  append_loss(notice, position.at.next_seq,
              loss_before(records.bytes.view(), records.first_seq - position.at.next_seq),
              "they left the queue while this file could not be written");
  if (std::string_view rest = notice.view(); position.at.next_seq < position.at.write.until_seq) {
    resume(rest, records.first_seq, true, position);
  } else {
    write_each_file(rest, records.first_seq, position);
  }
}

void file_writer::write_each_file(std::string_view entries, std::uint64_t until_seq,
                                  file_position& position) {
  const std::vector<live_file*>& files = files_.distribute(entries);
  for (live_file* file : files) {
    append({*file, file->assigned, until_seq, files.size() == 1}, position.at.write, position);
  }
  if (std::exchange(position.at.next_seq, until_seq) != until_seq) position.save();
}

// Completes an interrupted write for the first run of `entries`, and removes that run from them. A
// run is consecutive entries that go to one file. After a restart, the records may be split into
// batches differently, so the missing records are written in record order, not file by file. Each
// such write is a "repair". It goes to one file only, so if it is interrupted too, another repair
// can finish it.
void file_writer::resume(std::string_view& entries, std::uint64_t until_seq, bool is_notice,
                         file_position& position) {
  checkpoint& at = position.at;
  const std::uint64_t first_seq = first_seq_in(entries, until_seq);
  pending_write& cut_short = first_seq < at.repair.until_seq ? at.repair : at.write;
  const bool early = first_seq < cut_short.from_seq;

  auto [file, run] = files_.first_run(entries, early ? cut_short.from_seq : cut_short.until_seq);
  entries.remove_prefix(run.size());
  const std::uint64_t run_end = first_seq_in(entries, until_seq);

  if (file != nullptr && file->order_key() == cut_short.order_key && !early) {
    skip_written(*file, run, cut_short);
    cut_short.from_seq = at.next_seq = first_seq_in(run, run_end);
    position.save();
  } else if (file == nullptr || (file->order_key() <= cut_short.order_key && !is_notice)) {
    run = {};
  }
  if (!run.empty()) append({*file, {&run, 1}, run_end, true}, at.repair, position);
  if (std::exchange(at.next_seq, run_end) != run_end) position.save();
}

// Removes from `run` the entries that the interrupted write had already put in the file. If the
// last of them is there only in part, appends the rest of it.
void file_writer::skip_written(live_file& file, std::string_view& run, pending_write& cut_short) {
  if (cut_short.file == platform::file_id{}) return;
  std::optional<platform::output_file> renamed =
      files_.open(file).id == cut_short.file ? std::nullopt : find_renamed(file.path(), cut_short);
  platform::output_file& target = renamed ? *renamed : file.handle();
  const platform::file_state state = target.state();

  std::uint64_t offset = cut_short.offset;
  bool same = state.id == cut_short.file && state.size >= offset;
  output compare([&](std::string_view bytes) {
    const std::string_view present = bytes.substr(0, state.size - std::min(state.size, offset));
    same = same && target.holds(offset, present);
    if (same) append_bytes(target, bytes.substr(present.size()));
    offset += bytes.size();
  });
  entries rest(run);
  for (; same && !rest.empty() && cut_short.offset + compare.size() < state.size; ++rest) {
    text_.render((*rest).bytes(), compare);
  }
  compare.flush();

  if (same) {
    run = rest.rest();
    cut_short.offset = offset;
    if (!renamed) file.known.line_end = offset;
  }
  // Clear the file's id, so that later bytes are never mistaken for part of the interrupted write.
  if (!same || offset >= state.size) cut_short.file = {};
}

void file_writer::append(portion rest, pending_write& note, file_position& position) {
  current_ = &rest.file;
  for (bool full = false; !rest.runs.empty(); full = true) {
    if (full) rotation_.rotate(rest.file);
    platform::file_state state = files_.open(rest.file);
    if (state.regular) {
      state.size += end_torn_line(rest.file, state, position.at);
    } else {
      end_torn_line_in_pipe(rest.file, position);
    }
    note = {rest.until_seq, rest.file.order_key(), rest.next_seq(), state.id, state.size};
    pipe_ = state.regular ? std::nullopt : writer_for_pipe(rest.file.handle(), note, position);
    if (pipe_) note.offset = pending_write::between_lines;
    position.save();

    const std::uint64_t before = out_.size();
    try {
      render_what_fits(rest, state);
      out_.flush();
    } catch (const platform::no_listener&) {
      // The next reader of a FIFO gets the unread bytes, but the next reader of a Windows pipe
      // starts at a new line.
      if (!pipe_) note.offset = pending_write::between_lines;
      position.save();
      throw;
    }
    if (pipe_) pipe_->finish();

    note.from_seq = rest.next_seq();
    rest.file.known.line_end = note.offset += out_.size() - before;
    if (rest.alone) position.at.next_seq = note.from_seq;
    position.save();
  }
}

// Ends a line that a power cut or another program left unfinished, so that the next record starts
// on its own line. Returns how many bytes it added.
std::uint64_t file_writer::end_torn_line(live_file& file, const platform::file_state& state,
                                         const checkpoint& at) {
  const auto ended_here = [&](const pending_write& last) {
    return last.file == state.id && last.offset == state.size;
  };
  if (state.size == 0 || state.size == file.known.line_end || ended_here(at.write) ||
      ended_here(at.repair) || file.handle().holds(state.size - 1, "\n")) {
    return 0;
  }
  append_bytes(file.handle(), "\n");
  return 1;
}

// A pipe cannot be read back, so only the checkpoint can tell that a write ended within a line.
void file_writer::end_torn_line_in_pipe(live_file& file, file_position& position) {
  for (pending_write* last : {&position.at.write, &position.at.repair}) {
    if (last->order_key != file.order_key() || !last->may_have_torn_line()) continue;
    // Standard output may be a file that the shell has just emptied.
    const platform::file_state state = file.handle().state();
    if (!state.regular || state.size != 0) append_bytes(file.handle(), "\n");
    last->offset = pending_write::between_lines;
    position.save();
  }
}

std::optional<pipe_writer> file_writer::writer_for_pipe(platform::output_file& file,
                                                        pending_write& note,
                                                        file_position& position) {
  const std::size_t atomic_size = file.atomic_size();
  if (atomic_size == 0) return {};
  return pipe_writer(
      atomic_size, [this, &file](std::string_view bytes) { append_bytes(file, bytes); },
      [&note, &position](bool within_line) {
        note.offset = within_line ? pending_write::within_line : pending_write::between_lines;
        position.save();
      });
}

void file_writer::render_what_fits(portion& rest, const platform::file_state& state) {
  const bool rotates = rotation_.applies_to(state);
  if (rotates) rotation_.read_clock();
  const std::uint64_t before = out_.size();
  for (; !rest.runs.empty(); rest.runs = rest.runs.subspan(1)) {
    std::string_view& run = rest.runs.front();
    if (!rotates) {
      text_.render(run, out_);
      continue;
    }
    for (const entry item : entries(run)) {
      if (!rotation_.admit(rest.file, item, state.size + out_.size() - before)) return;
      text_.render(item.bytes(), out_);
      run.remove_prefix(item.bytes().size());
    }
  }
}

void file_writer::append_bytes(platform::output_file& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, 4 * MiB);
    file.append(piece);
    LOGCHUTE_CRASH_POINT("file.written");
    bytes.remove_prefix(piece.size());
    files_.note_progress();
  }
}

}  // namespace logchute
