// Times each stage between a log call and the file, alone and on one core. Use it to find which
// stage has made an end-to-end benchmark slower.
#include <benchmark/benchmark.h>

#include "collector/deferred/expander.h"
#include "collector/render/renderer.h"
#include "logchute/sink.h"
#include "shared/queue/drain.h"
#include "tests/support/files.h"

namespace logchute {
namespace {

// A queue that holds about a batch of records of the benchmark's size after each fill().
struct loaded_queue {
  explicit loaded_queue(benchmark::State& running)
      : state(running), text(static_cast<std::size_t>(state.range(0)), 'x') {}
  ~loaded_queue() {
    state.SetItemsProcessed(static_cast<std::int64_t>(state.iterations() * count));
    state.SetBytesProcessed(static_cast<std::int64_t>(state.iterations() * count * text.size()));
  }

  void fill() {
    const spdlog::details::log_msg message("bench", spdlog::level::info, text);
    for (std::size_t i = 0; i < count; ++i) to.log(message);
  }
  void empty() {
    copy.clear();
    while (const auto records = in.take()) {
      copy_out(queue, *records, copy, std::ref(expand));
      in.release(*records);
    }
  }
  void untimed(void (loaded_queue::*step)()) {
    state.PauseTiming();
    (this->*step)();
    state.ResumeTiming();
  }

  benchmark::State& state;
  std::string text;
  std::size_t count = batch::target_size / (text.size() + 100) + 1;
  test::temp_queue name;
  mapped_queue queue{queue_name(name.name()), queue_options(), mapped_queue::role::reader};
  drain in{queue};
  sink to{name.name()};
  byte_buffer copy;
  expander expand;
};

void append(benchmark::State& state) {
  loaded_queue queue(state);
  for ([[maybe_unused]] auto _ : state) {
    queue.fill();
    queue.untimed(&loaded_queue::empty);
  }
}

void take_copy_and_release(benchmark::State& state) {
  loaded_queue queue(state);
  for ([[maybe_unused]] auto _ : state) {
    queue.untimed(&loaded_queue::fill);
    queue.empty();
  }
}

void render(benchmark::State& state, format style) {
  loaded_queue queue(state);
  queue.fill();
  queue.empty();
  renderer text(style);
  output out([](std::string_view bytes) { benchmark::DoNotOptimize(bytes); });
  for ([[maybe_unused]] auto _ : state) {
    text.render_all(queue.copy.view(), out);
    out.flush();
  }
}

void sizes(benchmark::internal::Benchmark* added) {
  added->Arg(10)->Arg(100)->Arg(1000)->Arg(100'000);
}

BENCHMARK(append)->Apply(sizes);
BENCHMARK(take_copy_and_release)->Apply(sizes);
BENCHMARK_CAPTURE(render, text, format::text)->Apply(sizes);
BENCHMARK_CAPTURE(render, json, format::json)->Apply(sizes);

}  // namespace
}  // namespace logchute
