// Walks the stack, and finds modules and function names, on 64-bit Windows. It calls DbgHelp
// directly, and not through Abseil, because Abseil ends the process if DbgHelp cannot be
// initialised.
#include "shared/platform/win32.h"
// This header must be included after windows.h.
#include <dbghelp.h>

#include "crash_handler/exception_text.h"
#include "crash_handler/platform/system.h"

// NOLINTBEGIN(performance-no-int-to-ptr): the system gives addresses as numbers
namespace logchute::crash {
namespace {

// Finds the id of the module's debug information, as symbol servers write it: a GUID, then an age.
void find_debug_id(const char* image, module_info& into) {
  struct code_view {
    std::array<char, 4> signature;
    std::array<unsigned char, 16> guid;
    std::uint32_t age;
  };
  const auto headers = load<IMAGE_NT_HEADERS>(image + load<IMAGE_DOS_HEADER>(image).e_lfanew);
  const IMAGE_DATA_DIRECTORY list =
      headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
  for (std::size_t at = 0; at < list.Size; at += sizeof(IMAGE_DEBUG_DIRECTORY)) {
    const auto entry = load<IMAGE_DEBUG_DIRECTORY>(image + list.VirtualAddress + at);
    if (entry.Type != IMAGE_DEBUG_TYPE_CODEVIEW || entry.AddressOfRawData == 0) continue;
    auto found = load<code_view>(image + entry.AddressOfRawData);
    // A GUID starts with three little-endian numbers.
    unsigned char* const guid = found.guid.data();
    std::reverse(guid, guid + 4);
    std::reverse(guid + 4, guid + 6);
    std::reverse(guid + 6, guid + 8);
    into.build_id.add_bytes(found.guid);
    into.build_id << std::string_view(name_text() << hexadecimal{found.age}).substr(2);
    return;
  }
}

// Returns our own DbgHelp session, separate from any that the application uses. Null on failure.
HANDLE symbol_session() {
  static constinit HANDLE session = nullptr;
  if (session != nullptr) return session;
  const HANDLE self = ::GetCurrentProcess();
  ::DuplicateHandle(self, self, self, &session, 0, FALSE, DUPLICATE_SAME_ACCESS);
  ::SymSetOptions(::SymGetOptions() | SYMOPT_DEFERRED_LOADS | SYMOPT_UNDNAME);
  ::SymInitialize(session, nullptr, TRUE);
  return session;
}

}  // namespace

// The name stays empty on Windows, because asking for it would allocate memory.
void find_thread_name(name_text&) {}

void walk_stack(const stack_start& start, stack_trace& into) {
  CONTEXT context = *static_cast<const CONTEXT*>(start.context);
  into.add(context.Rip);
  do {
    DWORD64 base = 0;
    if (RUNTIME_FUNCTION* const function = ::RtlLookupFunctionEntry(context.Rip, &base, nullptr)) {
      void* handler_data = nullptr;
      DWORD64 frame = 0;
      ::RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, function, &context, &handler_data,
                         &frame, nullptr);
    } else {  // a function that uses no stack, or an address that holds no code
      context.Rip = *reinterpret_cast<const DWORD64*>(context.Rsp);
      context.Rsp += sizeof(DWORD64);
    }
  } while (context.Rip != 0 && into.add(context.Rip - 1));
}

void find_module(std::uintptr_t address, module_info& into) {
  MEMORY_BASIC_INFORMATION region{};
  ::VirtualQuery(reinterpret_cast<const void*>(address), &region, sizeof region);
  if (region.Type != MEM_IMAGE) return;
  into.base = reinterpret_cast<std::uintptr_t>(region.AllocationBase);

  std::array<wchar_t, decltype(into.path)::capacity> wide{};
  std::array<char, 3 * wide.size()> path{};
  ::GetModuleFileNameW(static_cast<HMODULE>(region.AllocationBase), wide.data(), wide.size() - 1);
  ::WideCharToMultiByte(CP_UTF8, 0, wide.data(), -1, path.data(), path.size(), nullptr, nullptr);
  into.path << path.data();
  find_debug_id(static_cast<const char*>(region.AllocationBase), into);
}

void find_function(std::uintptr_t address, name_text& into) {
  SYMBOL_INFO_PACKAGE found{};
  found.si.SizeOfStruct = sizeof found.si;
  found.si.MaxNameLen = MAX_SYM_NAME;
  // Without a PDB, DbgHelp gives the nearest export, which may be another function. So look up the
  // function's start address, and accept an export only if it is at exactly that address.
  DWORD64 base = 0;
  const RUNTIME_FUNCTION* const function = ::RtlLookupFunctionEntry(address, &base, nullptr);
  const DWORD64 start = function != nullptr ? base + function->BeginAddress : address;
  DWORD64 distance = 0;
  if (!::SymFromAddr(symbol_session(), start, &distance, &found.si)) return;
  if ((found.si.Flags & SYMFLAG_EXPORT) != 0 && distance != 0) return;
  const char* const name = found.si.Name;
  if (std::string_view(name).starts_with("_Z")) {  // DbgHelp knows only Microsoft's mangling
    into << demangled(name);
  } else {
    into << name;
  }
}

}  // namespace logchute::crash
// NOLINTEND(performance-no-int-to-ptr)
