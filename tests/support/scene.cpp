#include "tests/support/scene.h"

namespace logchute::test {

process scene::start(strings arguments, launch how) const {
  arguments.insert(arguments.begin(), program);
  how.environment.insert(how.environment.begin(), "LOGCHUTE_QUEUE=" + name);
  if (how.folder.empty()) how.folder = folder.path();
  return process(arguments, how);
}

outcome scene::logchute(strings arguments, launch how) const {
  process command = start(std::move(arguments), std::move(how));
  const int status = command.wait();
  return {status, command.out(), command.err()};
}

process scene::start_collector(const strings& more, launch how) const {
  strings arguments{"collect", "--file", file};
  arguments.insert(arguments.end(), more.begin(), more.end());
  process collector = start(arguments, std::move(how));
  await_collector(collector);
  return collector;
}

void scene::await_collector(process& collector) const {
  const bool serving = eventually([&] {
    return !collector.running() ||
           logchute({"stat", "--json"}).out.find(R"("files":[{)") != std::string::npos;
  });
  if (!serving || !collector.running())
    throw std::runtime_error("no collector: " + collector.err());
}

std::string scene::collect_all(const strings& more) const {
  process collector = start_collector(more);
  EXPECT_EQ(collector.stop_with(SIGINT), 0) << collector.err();
  return read_file(file);
}

std::string scene::flushed() const {
  const outcome flush = logchute({"flush", "--timeout", "100s"});
  EXPECT_EQ(flush.status, 0) << flush.err;
  return read_file(file);
}

}  // namespace logchute::test
