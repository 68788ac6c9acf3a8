// Writes that are cut short again and again, with the records in other record batches each time.
// Every logger says the same thing, so that only the checkpoint can tell one record from another.
#include <map>
#include <random>

#include "collector/file/file_destination.h"
#include "tests/files/file_scene.h"

namespace logchute::test {
namespace {

struct cut_short {};

class rough_ride {
 public:
  rough_ride(unsigned seed, const std::string& path) : random_(seed) {
    options_.path = folder_ / path;
    options_.style = format::message;
    options_.takes.excluded = {seed % 2 == 0 ? "c" : "none"};
    options_.rotation.size = seed % 3 == 0 ? 0 : 200;
    options_.most_open = 1 + seed % 4;
    for (std::uint64_t seq = 1; seq <= 120; ++seq) {
      const std::string logger(1, static_cast<char>('a' + random_() % 4));
      const std::string message = seed % 5 < 2 ? "the same" : std::to_string(seq) + " of them";
      records_.emplace_back(logger, message);
      if (logger == options_.takes.excluded[0]) continue;
      expected_[path == "all.log" ? "all" : logger] += message + '\n';
    }
  }

  void deliver_all(const mapped_queue& queue) {
    checkpoint_slot::keep_only(queue.notes(), {});
    std::optional<file_destination> output;
    for (std::uint64_t passed = 1; passed <= records_.size();) {
      if (!output) {
        output.emplace(options_).open();
        output->attach(queue, 1);
      }
      const record_batch_ptr next =
          std::make_shared<record_batch>(record_batch_of(passed, passed + 1 + random_() % 40));
      try {
        output->write({&next, 1}, queue, [&] { after_each_write(); });
        passed = next->next_seq;
      } catch (const cut_short&) {
        ++cuts;
        if (random_() % 3 == 0) continue;  // a failure, and not a death
        output.reset();
        passed -= std::min<std::uint64_t>(passed - 1, random_() % 10);
      }
    }
  }

  void expect_each_record_once() const {
    for (const auto& [stem, text] : expected_) EXPECT_EQ(text_in(folder_.path(), stem), text);
    for (const auto& [path, size] : sizes()) {
      EXPECT_TRUE(options_.rotation.size == 0 || size <= options_.rotation.size) << path;
    }
  }

  int cuts = 0;

 private:
  [[nodiscard]] record_batch record_batch_of(std::uint64_t first_seq,
                                             std::uint64_t next_seq) const {
    record_batch made{0, first_seq, std::min<std::uint64_t>(next_seq, records_.size() + 1)};
    for (std::uint64_t seq = first_seq; seq < made.next_seq; ++seq) {
      const auto& [logger, message] = records_[seq - 1];
      const std::string body =
          std::string(bytes_of(log_header{.logger_size = 1})).append(logger).append(message);
      put(append_entry(made.bytes, {seq, static_cast<std::uint32_t>(body.size()), entry_kind::log}),
          body);
    }
    return made;
  }

  // Of the live files.
  [[nodiscard]] std::map<std::string, std::uint64_t> sizes() const {
    std::map<std::string, std::uint64_t> found;
    for (const auto& [stem, text] : expected_) {
      const std::string path = folder_ / (stem + ".log");
      found[path] = platform::inspect(path).value_or(platform::file_state{}).size;
    }
    return found;
  }

  // Often takes back the end of what has just been written, or all of it.
  void after_each_write() {
    const auto before = std::exchange(sizes_, sizes());
    if (random_() % 3 != 0) return;
    for (auto& [path, size] : sizes_) {
      const std::uint64_t had = before.contains(path) ? before.at(path) : 0;
      if (size > had) fs::resize_file(to_path(path), size -= random_() % (size - had + 1));
    }
    throw cut_short();
  }

  std::minstd_rand random_;
  temp_folder folder_;
  file_options options_;
  std::vector<std::pair<std::string, std::string>> records_;
  std::map<std::string, std::string> expected_;  // by stem
  std::map<std::string, std::uint64_t> sizes_;
};

void recover_from_torn_writes(const std::string& path) {
  const temp_queue name;
  const mapped_queue queue(queue_name(name.name()), {.limit = MiB}, mapped_queue::role::reader);
  int cuts = 0;
  for (unsigned seed = 1; seed <= 120 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    rough_ride ride(seed, path);
    ride.deliver_all(queue);
    ride.expect_each_record_once();
    cuts += ride.cuts;
  }
  EXPECT_GT(cuts, 300);
}

TEST(torn_writes, leave_each_record_once_in_one_file) { recover_from_torn_writes("all.log"); }

TEST(torn_writes, leave_each_record_once_in_a_file_for_each_logger) {
  recover_from_torn_writes("{logger}.log");
}

}  // namespace
}  // namespace logchute::test
