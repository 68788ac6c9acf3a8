// Changes bytes in a journal. Every record is then read or counted. With its headers signed again,
// so that they are believed, it can still be read to its end, searched and written.
#include <map>

#include "collector/deferred/lazy_batch.h"
#include "collector/journal/journal_index.h"
#include "collector/journal/journal_reader.h"
#include "collector/journal/journal_writer.h"
#include "collector/query/chunk_search.h"
#include "shared/util/paths.h"
#include "tests/fuzz/require.h"
#include "tests/support/files.h"

namespace logchute {
namespace {

constexpr std::uint64_t identity = 0xaa;

void append_records(journal_writer& writer, std::uint64_t queue, std::uint64_t first_seq,
                    std::uint64_t count) {
  byte_buffer plain;
  for (std::uint64_t seq = first_seq; seq < first_seq + count; ++seq) {
    const log_header header{.time_ns = static_cast<std::int64_t>(seq * seq)};
    store(append_entry(plain, {seq, sizeof header, entry_kind::log, 0, 0}), header);
  }
  writer.append({queue, first_seq, first_seq + count, plain.view()});
}

// A segment with chunks of two queues, and a draft. Returns each file's bytes.
std::map<std::string, std::string> make_files(const journal_options& options) {
  {
    journal_writer writer(options, {identity});
    append_records(writer, 7, 1, 100);
    append_records(writer, 7, 101, 2);
    append_records(writer, 8, 1, 2);
    append_records(writer, 8, 3, 2);
    writer.append_end_chunk();
  }
  std::map<std::string, std::string> files;
  each_in_folder(to_path(options.path),
                 [&](const std::string& path) { files[path] = test::read_file(path); });
  return files;
}
constexpr std::uint64_t records_made = 106;

void sign_again(std::string& bytes) {
  for (std::size_t at = 0; (at = bytes.find(chunk_header::signature, at)) != bytes.npos; ++at) {
    if (bytes.size() - at < sizeof(chunk_header)) return;
    auto header = load<chunk_header>(bytes.data() + at);
    header.checksum = checksum_of(header, identity, at);
    store(bytes.data() + at, header);
  }
}

// How many records are read or counted as lost.
std::uint64_t read_through(const std::string& folder) {
  std::uint64_t total = 0;
  for (journal_reader reader(folder); const auto run = reader.next();) {
    total += run->lost;
    for (const entry each : entries(run->records->bytes.view())) total += ordinals_of(decode(each));
  }
  return total;
}

void try_changes(bool believed, std::string_view changes) {
  static const test::temp_folder folder;
  static const journal_options options{folder.path()};
  static const auto sound = make_files(options);

  each_in_folder(to_path(folder.path()),
                 [](const std::string& path) { std::filesystem::remove(to_path(path)); });
  for (auto [path, bytes] : sound) {
    // Damage to the mark at the very end, and to all before it, can be counted by nobody.
    const bool marked = path.ends_with(draft_name) && !believed;
    const std::size_t open_to_change = marked ? bytes.rfind(chunk_header::signature) : bytes.size();
    for (std::size_t i = path.ends_with(draft_name) ? 3 : 0; i + 3 <= changes.size(); i += 6) {
      bytes[load<std::uint16_t>(changes.data() + i) % open_to_change] ^= changes[i + 2];
    }
    if (believed) sign_again(bytes);
    test::write_file(path, bytes);
  }

  try {
    require(read_through(folder.path()) == records_made || believed);
    {
      journal_writer writer(options, {});
      append_records(writer, 9, 1, 1);
    }
    require(read_through(folder.path()) == records_made + 1 || believed);
    const journal_index index(folder.path());
    journal_reader(folder.path(), index.place_of(7, 50).value_or(index.start())).next();
    journal_reader(folder.path(), index.place_of_newest(50).value_or(index.start())).next();
  } catch (const error& failure) {
    require(believed || std::string_view(failure.what()).find("damaged") != std::string::npos);
  }
}

// Calls with each kind of column, and with fields. There are so few that their columns are all in
// the directory.
record_batch make_calls() {
  using enum detail::argument_type;
  constexpr std::string_view format = "n={} {:.2f} {}";
  const detail::site_definition site{.types = std::uint64_t(signed_integer) |
                                              std::uint64_t(float64) << 4 |
                                              std::uint64_t(string) << 8,
                                     .format_size = format.size()};
  const auto defined = [](std::string bytes) {
    const definition_header header{static_cast<std::uint32_t>(bytes.size()), 0};
    bytes.resize(round_up(bytes.size(), 8));
    return std::string(bytes_of(header)) + bytes;
  };
  const auto sized = [](std::string_view bytes) {
    return std::string(bytes_of(static_cast<std::uint32_t>(bytes.size()))).append(bytes);
  };

  record_batch calls{7, 1, 41};
  for (std::uint64_t seq = 1; seq < calls.next_seq; ++seq) {
    field_list fields;
    fields.add({"id", field_type::integer, std::to_string(seq * seq * 12345)});
    std::string body(sizeof(call_head), '\0');
    body += bytes_of(seq * seq * 12345);
    body += bytes_of(std::bit_cast<std::uint64_t>(static_cast<double>(seq) / 3));
    body += sized("took " + std::to_string(seq % 30) + " ms at 0x" + std::to_string(seq % 3));
    body += sized(fields.finish());
    body.resize(round_up(body.size(), 8));
    const auto here = [&] { return static_cast<std::int16_t>(2 + body.size() / 8); };
    const std::int16_t context_at = here();
    body += defined(std::string(bytes_of(detail::context_definition{.thread = seq % 2})));
    store(body.data(), call_head{context_at, here(), static_cast<std::uint32_t>(seq * seq)});
    body += defined(std::string(bytes_of(site)).append(format));
    const std::uint8_t flags = seq % 2 == 0 ? entry_flag::has_fields : 0;
    put(append_entry(calls.unformatted,
                     {seq, static_cast<std::uint32_t>(body.size()), entry_kind::call, flags, 0}),
        body);
  }
  return calls;
}

chunk_header encode_one_chunk(const record_batch& records, byte_buffer& frames) {
  static chunk_builder builder;
  record_span rest = record_span::of(records, 0);
  rest.first_seq = records.first_seq;
  builder.take(rest, SIZE_MAX);
  return builder.encode(frames);
}

std::string text_of(record_batch records) {
  expander expand;
  return std::string(
      format_all(std::make_shared<record_batch>(std::move(records)), expand)->bytes.view());
}

// Any bytes, as the content of a chunk's only frame. zstd's checksum keeps the changes above from
// reaching the columns.
void try_content(chunk_header header, std::string_view content) {
  static compressor zstd;
  byte_buffer frame;
  zstd.finish(content, frame);
  if (header.version != 1) header.directory_size = static_cast<std::uint32_t>(frame.size());
  static const count_request counting{.keys = {"template", "qty"},
                                      .every = std::chrono::seconds(1)};
  static const chunk_search searches[] = {
      {filter({.pattern = "=1 |a.5", .pattern_covers_fields = true}), nullptr},
      {filter({.conditions = {"qty>1"}}), &counting}};
  for (const chunk_search& each : searches) static_cast<void>(each.read(header, frame.view()));
  if (record_batch records; decode_chunk(header, frame.view(), call_form::unformatted, records))
    text_of(std::move(records));
}

void try_changed_columns(std::string_view changes) {
  static byte_buffer frames;
  static const chunk_header header = encode_one_chunk(make_calls(), frames);
  byte_buffer directory;
  require(header.directory_size == frames.size() && decompress(frames.view(), MiB, directory));
  std::string content(directory.view());
  for (; changes.size() >= 3; changes.remove_prefix(3)) {
    content[load<std::uint16_t>(changes.data()) % content.size()] ^= changes[2];
  }
  try_content(header, content);
}

void try_version_1(std::string_view bytes) {
  if (bytes.size() < 2) return;
  try_content({.version = 1,
               .directory_size = load<std::uint8_t>(bytes.data()),
               .plain_size = load<std::uint8_t>(bytes.data() + 1) * std::uint64_t{8}},
              bytes.substr(2));
}

// However a writer has damaged its calls, they have the same text after the journal as before.
void try_changed_calls(std::string_view changes) {
  record_batch calls = make_calls();
  std::vector<std::string_view> bodies;
  for (const entry each : entries(calls.unformatted.view())) bodies.push_back(each.body);
  for (; changes.size() >= 3; changes.remove_prefix(3)) {
    const std::string_view body = bodies[load<std::uint8_t>(changes.data()) % bodies.size()];
    const_cast<char&>(body[load<std::uint8_t>(changes.data() + 1) % body.size()]) ^= changes[2];
  }
  byte_buffer frames;
  const chunk_header header = encode_one_chunk(calls, frames);
  record_batch again;
  require(decode_chunk(header, frames.view(), call_form::unformatted, again));
  require(text_of(std::move(again)) == text_of(std::move(calls)));
}

}  // namespace
}  // namespace logchute

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view rest(data + 1, size - 1);
  switch (const unsigned way = static_cast<unsigned char>(data[0]) % 5; way) {
    case 2:
      logchute::try_changed_columns(rest);
      break;
    case 3:
      logchute::try_version_1(rest);
      break;
    case 4:
      logchute::try_changed_calls(rest);
      break;
    default:
      logchute::try_changes(way == 1, rest);
  }
  return 0;
}
