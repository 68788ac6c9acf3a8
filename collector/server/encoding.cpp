#include "collector/server/encoding.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/render/json.h"
#include "shared/util/utf8.h"

namespace logchute {
namespace {

using piece_list = std::span<const std::string_view>;

// Calls visit(frame, its pieces) for each frame.
template <class Visit>
void each_frame(const frame_batch& from, Visit visit) {
  piece_list rest = from.pieces;
  for (const frame_batch::frame& frame : from.frames) {
    visit(frame, rest.first(frame.pieces));
    rest = rest.subspan(frame.pieces);
  }
}

// Each server thread has one json_writer for all its subscribers, since the buffers are large.
class json_writer {
 public:
  void write(const frame_batch& from, bool details, wire& out) {
    wire_ = &out;
    details_ = details;
    each_frame(from, [this](const auto& frame, piece_list pieces) { write_frame(frame, pieces); });
    output_.flush();
  }

 private:
  void write_frame(const frame_batch::frame& frame, piece_list pieces) {
    queue_ = frame.after.queue_identity;
    if (frame.kind == frame_kind::records) {
      for (const std::string_view piece : pieces) write_records(piece);
    } else if (frame.kind == frame_kind::fragment) {
      write_fragment(frame.whole, pieces[0]);
    } else if (frame.kind == frame_kind::cancel) {
      write_with(decode(*entries(pieces[0])), R"(,"cancelled":true)");
    } else if (frame.kind == frame_kind::heartbeat) {
      output_.append(" ");  // a heartbeat is a space, which JSON parsers ignore
    }
  }

  void write_records(std::string_view plain_entries) {
    if (!details_) return renderer_.render_all(plain_entries, output_);
    for (const entry each : entries(plain_entries)) {
      const record item = decode(each);
      write_with(item, "", fields_.of(item));
    }
  }

  // The offset of `place` in the message, moved to the edge of a character. It is 0 if `place` is
  // before the message, among the entry's other fields.
  static std::size_t offset_in(std::string_view message, const char* place) {
    return cut_near(message,
                    static_cast<std::size_t>(std::max(place, message.data()) - message.data()));
  }

  void write_fragment(std::string_view whole, std::string_view piece) {
    record item = decode(*entries(whole));
    const std::string_view message = item.message;
    const bool more = piece.end() != whole.end();
    if (item.lost != 0) {  // a damaged entry, which is written once, as a loss notice
      if (!more) write_with(item, "");
      return;
    }
    const std::size_t from = offset_in(message, piece.data());
    const std::size_t to = offset_in(message, piece.data() + piece.size());
    if (from == to && more) return;
    const std::span<const field> fields = from == 0 ? fields_.of(item) : std::span<const field>();
    item.message = message.substr(from, to - from);
    item.has_line = false;
    write_with(item, fmt::format(R"(,"offset":{},"size":{},"more":{})", from, message.size(), more),
               fields);
  }

  void write_with(const record& item, std::string_view more_keys,
                  std::span<const field> fields = {}) {
    output_.append("{");
    renderer_.render_json_members(item, fields, output_);
    if (details_) detailed_.write_details(queue_, item, output_);
    output_.append(more_keys);
    output_.append("}\n");
  }

  wire* wire_ = nullptr;
  bool details_ = false;
  std::uint64_t queue_ = 0;  // of the frame that is being written
  detailed_json detailed_;
  output output_{[this](std::string_view bytes) { wire_->copy(bytes); }};
  renderer renderer_{format::json};
  record_fields fields_;
};

}  // namespace

void encode_frames(const frame_batch& from, wire& out) {
  for (const record_batch_ptr& owner : from.owners) out.keep(owner);
  each_frame(from, [&](const frame_batch::frame& frame, piece_list pieces) {
    const bool fragment = frame.kind == frame_kind::fragment;
    std::size_t size = fragment ? sizeof(fragment_header) : 0;
    for (const std::string_view piece : pieces) size += piece.size();

    out.copy(bytes_of(frame_header{static_cast<std::uint32_t>(size), frame.kind, frame.after}));
    if (fragment) {
      const auto offset = static_cast<std::uint64_t>(pieces[0].data() - frame.whole.data());
      out.copy(bytes_of(fragment_header{offset, frame.whole.size()}));
    }
    for (const std::string_view piece : pieces) out.refer(piece);
  });
}

void encode_json(const frame_batch& from, bool details, wire& out) {
  thread_local json_writer writer;
  writer.write(from, details, out);
}

void detailed_json::write_details(std::uint64_t queue_identity, const record& item, output& out) {
  out.end_at(fmt::format_to(out.room(48), R"(,"queue":"{:x}","text":)", queue_identity));
  line_.clear();
  text_.render(item, line_output_);
  line_output_.flush();
  append_json_string(line_, out);
}

void detailed_json::write_cut(std::uint64_t queue_identity, record item, std::size_t most_bytes,
                              std::string_view queue_option, output& out) {
  const auto add_string = [&](std::string_view key, std::string_view value) {
    out.append(",");
    append_json_member({key, field_type::string, value}, out);
  };
  const std::span<const field> fields = fields_.of(item);
  const std::string_view format = template_of(item);
  const std::size_t size = item.message.size();
  if (size > most_bytes) {
    item.message = item.message.substr(0, cut_near(item.message, most_bytes));
    item.has_line = false;
  }
  out.append("{");
  json_.render_json_members(item, fields, out);
  write_details(queue_identity, item, out);
  if (!format.empty()) add_string("template", format);
  if (item.message.size() < size) {
    out.append(fmt::format(R"(,"size":{})", size));
    add_string("command", fmt::format("logchute show {}{}", item.seq, queue_option));
  }
  out.append("}");
}

}  // namespace logchute
