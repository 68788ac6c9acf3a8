#include "collector/forward/sender.h"

#include "collector/records/gaps.h"
#include "logchute/queue.h"

namespace logchute {
namespace {

using namespace std::chrono_literals;

// While records arrive slowly, a batch starts this long after the previous batch.
constexpr auto batch_interval = 250ms;
constexpr auto early_interval = 20ms;
// Progress is saved after this many reads of the journal, even if no record has passed the filter.
constexpr int most_runs = 1024;
// The sender of normal-sized records does not decompress a record over this size. It leaves the
// record to the sender of large records, which also applies the filter.
constexpr std::uint64_t largest_unpacked = MiB;

std::vector<entry> entries_of(const record_batch& records) {
  std::vector<entry> all;
  for (const entry each : entries(records.bytes.view())) all.push_back(each);
  return all;
}

}  // namespace

sender::sender(record_size kind, const forward_options& options, std::uint64_t large_size,
               progress_tracker& shared, pacer& pace)
    : kind_(kind),
      name_(options.name),
      large_size_(large_size),
      filter_(options.takes),
      backend_(make_backend(options)),
      tracker_(shared),
      pacer_(pace) {}

sender::~sender() {
  if (!thread_.joinable()) return;
  backend_->interrupt();
  journal_->interrupt();
  thread_.join();
}

void sender::start(std::shared_ptr<const journal_progress> journal, const journal_position& from) {
  journal_ = std::move(journal);
  source_.emplace(journal_->folder());
  seek(from);
  thread_ = std::thread([this] { run(); });
}

void sender::seek(journal_position from) {
  reader_.emplace(*source_, filter_,
                  read_request{.place = from, .largest = std::max(large_size_, largest_unpacked)});
}

void sender::run() {
  while (!pacer_.stopped()) {
    try {
      step();
    } catch (const std::exception& failure) {
      back_off({failure.what()});
    }
  }
}

void sender::step() {
  bool caught_up = false;
  if (!batch_.closed && kind_ == record_size::usual) caught_up = gather_usual();
  if (!batch_.closed && kind_ == record_size::large) gather_large();
  batch_.closed = true;

  const auto next_batch = pacer::clock::now() + batch_interval;
  if (!batch_.result && pacer_.wait_for_backend()) {
    batch_.result = deliver(
        batch_.records, [&](std::span<const outgoing> some) { return backend_->send(some); },
        [&](const retry_cause& cause) { return back_off(cause) && pacer_.wait_for_backend(); });
  }
  if (!batch_.result) return;
  tracker_.settle(kind_, *batch_.result);
  journal_->note_sent(name_, tracker_.first_unsent());
  if (!batch_.result->should_back_off) backoff_.reset();
  batch_ = {};
  if (caught_up && backend_->limits().window == 0s) pacer_.gather_until(next_batch);
}

bool sender::back_off(const retry_cause& cause) {
  pacer_.delay_requests(cause.retry_after);
  tracker_.note(kind_, cause);
  // Seeking closes the journal's segment file. An open file keeps its disk space even if deleted.
  seek(source_->position());
  if (cause.some_were_taken) backoff_.reset();
  return pacer_.pause(backoff_.next(cause.retry_after));
}

// Collects the next batch. Returns true if it stopped because the journal has no more records.
bool sender::gather_usual() {
  tracker_.wait_for_room();
  const journal_position start = source_->position();
  std::optional<pacer::clock::time_point> closing;
  while (!pacer_.stopped()) {
    const journal_position end = journal_->now().end;
    if (!read_on()) return false;
    if (source_->position() == start && batch_.records.empty()) {
      journal_->wait_for_more(end, 1h, [&] { return pacer_.stopped(); });
      continue;
    }
    const auto now = pacer::clock::now();
    if (!closing) closing = now + backend_->limits().window;
    if (now >= *closing || pacer_.hurried() || !send_early()) break;
    pacer_.gather_until(now + early_interval);
    journal_->wait_for_more(end, *closing - now,
                            [&] { return pacer_.stopped() || pacer_.hurried(); });
  }
  return true;
}

// Reads from the journal into the batch. Returns true if it has reached the journal's end.
bool sender::read_on() {
  for (int runs = 0; runs < most_runs && !full() && !pacer_.stopped(); ++runs) {
    if (tracker_.is_past_end(source_->position())) return true;
    const std::optional<read_step> run = reader_->next();
    if (!run) return true;
    if (!take(*run)) break;
  }
  return false;
}

// Adds the records to the batch, but passes large ones to the sender of large records. Returns
// false if too many large records are already waiting.
bool sender::take(const read_step& run) {
  const record_batch& records = *run.records;
  if (run.lost != 0) {
    add_notice(records.queue_identity, records.first_seq,
               loss_before(records.bytes.view(), run.lost), run.cause);
  }
  std::vector<entry> usual;
  std::vector<journal_position> large;
  if (run.left_unread) large.push_back(run.start);
  each_match(run, filter_, [&](const entry& each, const record&, const journal_position& place) {
    if (each.body.size() > large_size_) {
      large.push_back(place);
    } else {
      usual.push_back(each);
    }
  });
  add(run.records, usual);
  batch_.held.end = run.end;
  tracker_.hold(kind_, batch_.held);
  return tracker_.add_large(large);
}

bool sender::send_early() try {
  backend_->send_early(batch_.records);
  return true;
} catch (const error& failure) {
  tracker_.note_error(failure.what());
  return false;
}

void sender::gather_large() {
  const std::vector<journal_position> waiting = tracker_.waiting_large();
  batch_ = {};
  // Read with no filter, to distinguish a deleted record from a record that filter_ rejects.
  const filter everything({});
  journal_source source(journal_->folder());
  std::optional<record_reader> reader;
  auto wanted = waiting.begin();
  std::size_t met = 0;
  while (wanted != waiting.end() && !full() && !pacer_.stopped()) {
    if (!reader || source.position() != *wanted) {
      reader.emplace(source, everything, read_request{.place = *wanted});
    }
    const std::optional<read_step> run = reader->next();
    if (!run || run->end.journal != wanted->journal) {
      ++wanted;
      continue;
    }
    const auto past_run =
        std::find_if(wanted + 1, waiting.end(), [&](const journal_position& place) {
          return place.journal != run->end.journal || place >= run->end;
        });
    std::vector<entry> found;
    each_match(*run, everything,
               [&](const entry& each, const record& item, const journal_position& place) {
                 if (!std::binary_search(wanted, past_run, place)) return;
                 ++met;
                 if (filter_.admits(item)) found.push_back(each);
               });
    add(run->records, found);
    wanted = past_run;
  }
  batch_.held.large_count = static_cast<std::size_t>(wanted - waiting.begin());
  if (const std::size_t missing = batch_.held.large_count - met; missing != 0) {
    add_notice(
        waiting[0].journal, waiting[0].ordinal, loss_now(missing),
        "at most that many, as they were large and had left the journal before their turn came");
  }
  tracker_.hold(kind_, batch_.held);
}

void sender::add(const record_batch_ptr& source, const std::vector<entry>& chosen) {
  if (chosen.empty()) return;
  std::size_t bytes = 0;
  for (const entry& each : chosen) bytes += each.bytes().size();
  if (bytes < source->bytes.size() / 2) {  // copy them, so that the rest can be freed
    const auto copy = new_batch(source->queue_identity);
    copy->bytes.room(bytes);
    for (const entry& each : chosen) copy->bytes.append(each.bytes());
    return add(copy, entries_of(*copy));
  }
  batch_.storage.push_back(source);
  batch_.bytes += bytes;
  for (const entry& each : chosen) batch_.records.push_back({source->queue_identity, decode(each)});
  if (batch_.held.oldest_ns == 0) batch_.held.oldest_ns = batch_.records.front().time_ns();
}

void sender::add_notice(std::uint64_t queue, std::uint64_t seq, const loss_body& loss,
                        std::string_view cause) {
  const auto notice = new_batch(queue);
  append_loss(notice->bytes, seq, loss, cause);
  add(notice, entries_of(*notice));
  batch_.held.lost += loss.count;
}

bool sender::full() const {
  const batch_limits most = backend_->limits();
  return batch_.bytes >= most.bytes || batch_.records.size() >= most.records;
}

}  // namespace logchute
