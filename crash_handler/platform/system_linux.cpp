// Registers, timers and modules on Linux. It uses system calls directly where the C library's
// function may allocate memory, or is missing from older releases.
#include <link.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>

#include "crash_handler/platform/posix.h"

namespace logchute::crash {
namespace {

constinit int thread_timer = 0;

// NOLINTBEGIN(performance-no-int-to-ptr): the system gives addresses as numbers
template <class T>
const T* at_address(std::uintptr_t address) {
  return reinterpret_cast<const T*>(address);
}
// NOLINTEND(performance-no-int-to-ptr)

void set_registers([[maybe_unused]] void* context, [[maybe_unused]] const registers& to) {
  [[maybe_unused]] auto& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  machine.gregs[REG_RIP] = static_cast<greg_t>(to.instruction);
  machine.gregs[REG_RSP] = static_cast<greg_t>(to.stack);
#elif defined(__i386__)
  machine.gregs[REG_EIP] = static_cast<greg_t>(to.instruction);
  machine.gregs[REG_ESP] = static_cast<greg_t>(to.stack);
#elif defined(__aarch64__)
  machine.pc = to.instruction;
  machine.sp = to.stack;
#endif
}

void find_build_id(const dl_phdr_info& loaded, module_info& into) {
  using namespace std::string_view_literals;
  for (const ElfW(Phdr) & segment : std::span(loaded.dlpi_phdr, loaded.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::uintptr_t alignment = segment.p_align == 8 ? 8 : 4;
    const std::uintptr_t start = loaded.dlpi_addr + segment.p_vaddr;
    for (std::uintptr_t at = start; at + sizeof(ElfW(Nhdr)) <= start + segment.p_memsz;) {
      const auto& note = *at_address<ElfW(Nhdr)>(at);
      const std::string_view owner(at_address<char>(at + sizeof note), note.n_namesz);
      at = static_cast<std::uintptr_t>(round_up(at + sizeof note + note.n_namesz, alignment));
      if (note.n_type == NT_GNU_BUILD_ID && owner == "GNU\0"sv) {
        return into.build_id.add_bytes({at_address<unsigned char>(at), note.n_descsz});
      }
      at = static_cast<std::uintptr_t>(round_up(at + note.n_descsz, alignment));
    }
  }
}

// The loader reports an empty path for the program itself, so this asks /proc.
void find_program_path(module_info& into) {
  std::array<char, decltype(into.path)::capacity> path{};
  const ssize_t size = ::readlink("/proc/self/exe", path.data(), path.size());
  into.path << (size > 0 ? std::string_view(path.data(), static_cast<std::size_t>(size))
                         : program_invocation_name);
}

}  // namespace

void find_thread_name(name_text& into) {
  std::array<char, 17> name{};
  ::prctl(PR_GET_NAME, name.data());
  into << name.data();
}

registers registers_of(const void* context) {
  [[maybe_unused]] const auto& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  return {static_cast<std::uintptr_t>(machine.gregs[REG_RIP]),
          static_cast<std::uintptr_t>(machine.gregs[REG_RSP])};
#elif defined(__i386__)
  return {static_cast<std::uintptr_t>(machine.gregs[REG_EIP]),
          static_cast<std::uintptr_t>(machine.gregs[REG_ESP])};
#elif defined(__aarch64__)
  return {machine.pc, machine.sp};
#else
  return {};
#endif
}

bool step_back_to_call(void* context) {
  const registers now = registers_of(context);
  if (now.stack == 0) return false;
#if defined(__aarch64__)
  constexpr int link_register = 30;
  set_registers(
      context, {static_cast<ucontext_t*>(context)->uc_mcontext.regs[link_register] - 4, now.stack});
#else
  set_registers(context,
                {*at_address<std::uintptr_t>(now.stack) - 1, now.stack + sizeof(std::uintptr_t)});
#endif
  return true;
}

void undo_step_back(void* context, const registers& original) { set_registers(context, original); }

bool start_thread_timer(std::chrono::seconds time) {
  // The kernel's own structures. C libraries differ in how they declare them.
  struct {
    void* value;
    int signal;
    int how;
    int thread;
    std::array<int, 12> padding;
  } event{nullptr, SIGALRM, SIGEV_THREAD_ID, static_cast<int>(thread_id()), {}};
  const std::array<long, 4> interval_and_time{0, 0, static_cast<long>(time.count()), 0};
  return ::syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &thread_timer) == 0 &&
         ::syscall(SYS_timer_settime, thread_timer, 0, interval_and_time.data(), nullptr) == 0;
}

void stop_thread_timer() { ::syscall(SYS_timer_delete, thread_timer); }

void send_again(int number, const siginfo_t& details) {
  if (::syscall(SYS_rt_tgsigqueueinfo, ::getpid(), thread_id(), number, &details) != 0) {
    ::raise(number);
  }
}

void find_module(std::uintptr_t address, module_info& into) {
  auto take_if_it_holds_address = [&](const dl_phdr_info& loaded) {
    const auto holds_address = [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD &&
             address - loaded.dlpi_addr - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::none_of(std::span(loaded.dlpi_phdr, loaded.dlpi_phnum), holds_address))
      return 0;
    into.base = loaded.dlpi_addr;
    into.path << loaded.dlpi_name;
    if (into.path.empty()) find_program_path(into);
    find_build_id(loaded, into);
    return 1;
  };
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* visit) {
        return (*static_cast<decltype(take_if_it_holds_address)*>(visit))(*loaded);
      },
      &take_if_it_holds_address);
}

}  // namespace logchute::crash
