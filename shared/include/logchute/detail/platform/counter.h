// Reads the processor's time-stamp counter, which is several times cheaper than reading a clock.
#pragma once

#include <cstdint>

#if (defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(_M_IX86)) && \
    !defined(_M_ARM64EC)
#define LOGCHUTE_X86
#ifdef _MSC_VER
#include <intrin.h>
#endif
#endif

namespace logchute::platform {

// Whether the count goes up at one rate, whatever the processor's speed and sleep state.
bool counter_is_steady();

// Whether the system guarantees that all processors show the same count. If so, the counts can put
// the log calls of different threads in order.
bool counters_agree();

// Returns the current count, or 0 on a processor without such a counter.
inline std::uint64_t read_counter() {
#if defined(LOGCHUTE_X86) && defined(_MSC_VER)
  return __rdtsc();
#elif defined(LOGCHUTE_X86)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t count = 0;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
#else
  return 0;
#endif
}

// Reads the count after all earlier instructions have finished. With read_counter(), the processor
// may read the count before they finish.
inline std::uint64_t read_counter_in_order() {
#if defined(LOGCHUTE_X86) && defined(_MSC_VER)
  _mm_lfence();
#elif defined(LOGCHUTE_X86)
  __asm__ volatile("lfence" : : : "memory");
#endif
  return read_counter();
}

}  // namespace logchute::platform
