#include <logchute/sink.h>

static_assert(sizeof(logchute::writer) != 0, "the queue's header comes with the sink's");

int main() {
  auto sink = std::make_shared<logchute::sink>();
  spdlog::logger log("orders", sink);
  log.info("order {} filled", 42);
  log.set_pattern("%l: %v");
  log.warn("C++{}", __cplusplus / 100 % 100);
}
