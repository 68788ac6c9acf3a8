// 100-byte messages from one process to another.
#include <boost/interprocess/ipc/message_queue.hpp>

#include "bench/harness.h"
#include "logchute/queue.h"

namespace logchute::bench {
namespace {

namespace ipc = boost::interprocess;

constexpr int messages = 4'000'000;
constexpr std::size_t size = 100;

// The clock runs from the first message received to the last.
template <class Receive>
double millions_per_second(const std::function<int()>& send, Receive receive) {
  test::process sender(send);
  std::size_t bytes = receive();
  const auto start = clock::now();
  for (int i = 1; i < messages; ++i) bytes += receive();
  const double seconds = seconds_since(start);
  if (bytes != messages * size || sender.wait() != 0)
    throw std::runtime_error("messages went missing");
  return messages / seconds / 1e6;
}

double through_logchute(const stage& on) {
  reader in(on.queue.name());
  const auto send = [&] {
    writer out(on.queue.name());
    const std::string message(size, 'x');
    for (int i = 0; i < messages; ++i) out.write(message);
    return 0;
  };
  return millions_per_second(send, [&] { return in.read()->data.size(); });
}

double through_boost(const stage& on) {
  ipc::message_queue queue(ipc::create_only, on.queue.name().c_str(), 65536, size);
  ipc::message_queue::remove(on.queue.name().c_str());
  std::string message(size, 'x');
  const auto send = [&] {
    for (int i = 0; i < messages; ++i) queue.send(message.data(), size, 0);
    return 0;
  };
  return millions_per_second(send, [&] {
    std::size_t received = 0;
    unsigned priority = 0;
    queue.receive(message.data(), size, received, priority);
    return received;
  });
}

}  // namespace

void bare_queue() {
  auto rate =
      compare("Bare queue, two processes, 100 bytes", "M/s",
              {{"logchute queue", through_logchute}, {"Boost message_queue", through_boost}});
  at_least("Boost's rate", rate["logchute queue"] / rate["Boost message_queue"], 3);
}

}  // namespace logchute::bench
