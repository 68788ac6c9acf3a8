#include "tests/portable/child.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

#include "shared/platform/platform.h"

namespace logchute::test {
namespace {

constexpr std::string_view role_option = "--role";
constexpr std::string_view marker_option = "--marker";

std::string this_program;
std::string marker;  // the file that hold_still() makes

auto& roles() {
  static std::map<std::string, std::function<void(const words&)>> all;
  return all;
}

// After the program: --role NAME [ARGUMENT...] [--marker PATH]
int play(words line) {
  if (line.end()[-2] == marker_option) {
    marker = line.back();
    line.resize(line.size() - 2);
  }
  try {
    roles().at(line[2])({line.begin() + 3, line.end()});
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s: %s\n", line[2].c_str(), failure.what());
    return 1;
  }
}

}  // namespace

role::role(std::string name, std::function<void(const words&)> play) : name_(std::move(name)) {
  roles().emplace(name_, std::move(play));
}

words role::command(const words& arguments) const {
  const std::string peer = platform::environment("LOGCHUTE_TEST_PEER");
  words line = os::launcher();
  line.insert(line.end(), {peer.empty() ? this_program : peer, std::string(role_option), name_});
  line.insert(line.end(), arguments.begin(), arguments.end());
  return line;
}

void hold_still() {
  write_file(marker, "");
  std::this_thread::sleep_for(3 * patience);  // only if the parent has died
  std::_Exit(1);
}

void require(bool condition) {
  if (!condition) throw std::runtime_error("a requirement was not met");
}

child::child(const role& part, const words& arguments) {
  words line = part.command(arguments);
  line.insert(line.end(), {std::string(marker_option), folder_ / "still"});
  process_ = os::start(line);
}

bool child::holds_still() const {
  return eventually([&] { return platform::identify(folder_ / "still").has_value(); });
}

bool child::succeeds() {
  if (!status_) status_ = os::wait(process_);
  return status_ == 0;
}

void child::kill() {
  if (status_) return;
  os::kill(process_);
  status_ = os::wait(process_);
}

std::string next_record(reader& from) {
  const std::optional<message> next = from.read(patience);
  return next ? std::string(next->data) : "(nothing came)";
}

}  // namespace logchute::test

int main(int argc, char** argv) {
  using namespace logchute::test;
  const words line = os::arguments(argc, argv);
  this_program = line.front();
  if (line.size() > 2 && line[1] == role_option) return play(line);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
