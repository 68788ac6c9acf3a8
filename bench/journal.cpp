// Compares logging to the journal alone with Quill's logging to a text file. journal_bench.py has
// the journal's other benchmarks.
#include <fmt/format.h>

#include "bench/contender.h"
#include "bench/workloads.h"
#include "collector/journal/journal_index.h"
#include "logchute/logger.h"

namespace logchute::bench {
namespace {

constexpr std::int64_t journal_records = 4'000'000;

double rate_into_journal(const stage& on) {
  const std::string journal = on.folder / "journal";
  const test::process collector = on.start_collector_with({"--journal", journal});
  const auto to = std::make_shared<sink>(on.queue_name);
  logger log("bench", to);
  const std::string venue = "XNAS";
  warm_memory(on);

  const auto start = clock::now();
  for (std::int64_t i = 0; i < journal_records; ++i) log.info(FOUR_FORMAT, FOUR_ARGUMENTS);
  to->wait_for_files(std::chrono::minutes(1));
  const double seconds = seconds_since(start);
  if (journal_index(journal).end().ordinal != journal_records) {
    throw std::runtime_error("the journal lacks records: " + collector.err());
  }
  return journal_records / seconds / 1e6;
}

double rate_into_text(const entrant& who, const stage& on) {
  const auto log = who.make(on, four);
  warm_memory(on);
  const auto start = clock::now();
  log->log(four, journal_records);
  log->finish();
  const double seconds = seconds_since(start);
  on.expect_lines(journal_records);
  return journal_records / seconds / 1e6;
}

}  // namespace

void journal_four() {
  const std::string alone = "logchute logger, into a journal";
  std::vector<trial> trials = trials_of<trial>(with_quill({our_logger}), rate_into_text);
  trials.push_back({alone, rate_into_journal});
  auto rate = compare("End to end, four, into text or into a journal alone", "M/s", trials);
  if (rate.contains("Quill"))
    at_least("the journal: Quill's rate", rate[alone] / rate["Quill"], 10);
}

}  // namespace logchute::bench
