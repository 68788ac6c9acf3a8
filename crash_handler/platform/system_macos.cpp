// Registers and modules on macOS.
#include <dlfcn.h>
#include <mach-o/loader.h>
#include <pthread.h>
#include <sys/ucontext.h>

#include "crash_handler/platform/posix.h"

namespace logchute::crash {

void find_thread_name(name_text& into) {
  std::array<char, 64> name{};
  ::pthread_getname_np(::pthread_self(), name.data(), name.size());
  into << name.data();
}

registers registers_of(const void* context) {
  const auto& state = static_cast<const ucontext_t*>(context)->uc_mcontext->__ss;
#if defined(__aarch64__)
  return {__darwin_arm_thread_state64_get_pc(state), __darwin_arm_thread_state64_get_sp(state)};
#else
  return {state.__rip, state.__rsp};
#endif
}

bool step_back_to_call(void*) { return false; }
void undo_step_back(void*, const registers&) {}

bool start_thread_timer(std::chrono::seconds) { return false; }
void stop_thread_timer() {}

void send_again(int number, const siginfo_t&) { ::pthread_kill(::pthread_self(), number); }

void find_module(std::uintptr_t address, module_info& into) {
  Dl_info found{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (::dladdr(reinterpret_cast<const void*>(address), &found) == 0) return;
  into.base = reinterpret_cast<std::uintptr_t>(found.dli_fbase);
  into.path << found.dli_fname;

  const auto* const header = static_cast<const mach_header_64*>(found.dli_fbase);
  const char* at = reinterpret_cast<const char*>(header + 1);
  for (std::uint32_t i = 0; i < header->ncmds; ++i, at += load<load_command>(at).cmdsize) {
    if (load<load_command>(at).cmd == LC_UUID) into.build_id.add_bytes(load<uuid_command>(at).uuid);
  }
}

}  // namespace logchute::crash
