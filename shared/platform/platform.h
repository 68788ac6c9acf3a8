// All that the queue needs from the operating system. The other files in this folder implement it.
// Paths and names are UTF-8. Failures throw logchute::error unless a function returns bool.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace logchute::platform {

// Files ----------------------------------------------------------------------------------------

// Identifies a file, so that it can be told from another file that later gets the same path.
struct file_id {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  bool operator==(const file_id&) const = default;
};

constexpr std::string_view draft_suffix = ".draft-";

// An open queue file.
class file {
 public:
  // Returns nothing if the file does not exist. Fails if the file itself is a symbolic link.
  static std::optional<file> open(const std::string& path);
  // Opens a file again. Returns nothing if the path now names another file, or if access is denied.
  static std::optional<file> reopen(const std::string& path, file_id expected);
  // Creates a draft: an empty file with a temporary name, `path` + draft_suffix + a random part.
  // Only its owner and `group`, if given, may use it.
  static file draft(const std::string& path, const std::string& group);
  // Gives a draft its final name. Returns false if another file has taken that name meanwhile.
  bool publish(const std::string& path);

  file(file&& other) noexcept { *this = std::move(other); }
  file& operator=(file&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(draft_path_, other.draft_path_);
    return *this;
  }
  ~file();

  // Throws unless the file belongs to this user or to `group`, and is closed to everyone else.
  void check_private(const std::string& path, const std::string& group) const;

  [[nodiscard]] file_id id() const;
  [[nodiscard]] std::uint64_t size() const;
  // Returns the bytes of storage that the file really takes, or 0 if the system does not say.
  [[nodiscard]] std::uint64_t storage() const;
  [[nodiscard]] bool on_disk() const;
  // Whether a byte_lock on this file is known to need an open descriptor.
  [[nodiscard]] bool locks_need_descriptor() const;
  // Sets the size of a file made by draft(). Where the system allows, the new bytes take no
  // storage.
  bool resize(std::uint64_t size);
  // Allocates storage for the first `size` bytes, without changing them. False if there is no room.
  bool allocate(std::uint64_t size);
  bool read_start(void* into, std::size_t size) const;
  bool write_start(const void* from, std::size_t size);
  void sync();

  // Whether any process holds a byte_lock in the range. Also true if the test fails.
  [[nodiscard]] bool locked(std::uint64_t first, std::uint64_t count = 1) const;

  [[nodiscard]] std::intptr_t handle() const { return handle_; }

 private:
  explicit file(std::intptr_t handle) : handle_(handle) {}

  std::intptr_t handle_ = -1;
  std::string draft_path_;
};

// Returns the id of the file at `path`, or nothing if there is no such file.
std::optional<file_id> identify(const std::string& path);
void remove_file(const std::string& path);

// A kernel lock on a range of a file, which ends with this object or with the process.
class byte_lock {
 public:
  enum class kind {
    exclusive,  // a forked child does not inherit the lock
    inherited,  // exclusive, and held until the process and all its forked children release it
    shared,     // on Windows, a shared lock can cover only one byte
    shared_inherited,
  };
  // Returns nothing if someone else holds the lock. The lock takes ownership of the file `through`,
  // which must hold no other lock. On Linux, if `keep_descriptor` is false, a mapped page holds the
  // lock in place of a descriptor. The lock then survives if the application closes all
  // descriptors.
  static std::optional<byte_lock> acquire(file through, std::uint64_t first, std::uint64_t count,
                                          kind how, bool keep_descriptor);

  byte_lock(byte_lock&&) noexcept;
  byte_lock& operator=(byte_lock&&) noexcept;
  ~byte_lock();

 private:
  struct holder;
  explicit byte_lock(std::unique_ptr<holder> held);
  std::unique_ptr<holder> held_;
};

// A whole file, mapped into memory. The file need not stay open. Offsets are those of the file.
class mapping {
 public:
  // The bytes from offset `backed` on may have no storage yet. Access such a byte only after back()
  // has succeeded for its range.
  mapping(const file& source, std::uint64_t size, std::uint64_t backed);
  mapping(const mapping&) = delete;
  mapping& operator=(const mapping&) = delete;
  ~mapping();

  [[nodiscard]] char* data() const { return data_; }

  // Makes sure that the range has storage, without changing its bytes. False if there is no room.
  // After a success, this process may also touch earlier ranges for which another process has
  // allocated storage.
  bool back(std::uint64_t offset, std::uint64_t size, bool for_writing) const;
  // Gives the range's storage back to the system, if the system supports that.
  void give_back(std::uint64_t offset, std::uint64_t size) const;
  static bool can_give_back();

 private:
  bool make_accessible(std::uint64_t end) const;

  char* data_ = nullptr;
  std::size_t size_;
  // How many bytes at the start of the mapping may be read and written; used by linux_storage.cpp.
  mutable std::atomic<std::size_t> accessible_;
  // For each piece of the file, of storage_step bytes, whether that piece has storage; used by
  // lasting_storage.cpp.
  mutable std::vector<std::atomic<bool>> settled_;
};

// Lets any process wake the process that waits on a word in the mapping.
class wakeup_event {
 public:
  wakeup_event(std::atomic<std::uint32_t>& word, std::uint64_t queue_identity);
  wakeup_event(const wakeup_event&) = delete;
  wakeup_event& operator=(const wakeup_event&) = delete;
  ~wakeup_event();  // NOLINT(performance-trivially-destructible): not on every system

  // Adds one to the word, and wakes the waiter.
  void notify() const;
  // Returns once the word differs from `seen` or the time has passed, and sometimes sooner.
  void wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const;

 private:
  std::atomic<std::uint32_t>& word_;
  [[maybe_unused]] std::intptr_t handle_ = -1;  // the event's handle on Windows; otherwise unused
};

// Tells ThreadSanitizer to ignore this memory. If the program is built with the sanitizer and this
// library is not, the sanitizer sees our copies but not our atomics, and would report false races.
void hide_from_thread_sanitizer(const void* memory, std::size_t size);

// Names ----------------------------------------------------------------------------------------

// Returns the start of the path of each of this user's named queues. A file name is appended to it.
std::string queue_path_prefix();
bool has_path_separator(std::string_view name);
// Returns `word` in the quotes that this system's shell uses.
std::string quoted_for_shell(std::string_view word);

// This process ---------------------------------------------------------------------------------

std::uint32_t process_id();
std::string process_name();
// Whether the program has rights that whoever started it lacks, as a setuid program has.
bool started_with_privileges();
// Identifies this process's pid namespace. A pid means the same process to two callers that get the
// same value. Returns 0 if the system does not say.
std::uint16_t pid_namespace();
// Returns a value that differs between two processes with the same pid, as in a restarted
// container. It is 0 on systems that seldom reuse a pid.
std::uint32_t process_start_time();
// Returns a name such as "SIGSEGV", or nothing for an unknown number. Safe in a signal handler.
std::string_view signal_name(int number);
// Whether the signal is a usual way to stop a program: SIGTERM, SIGINT, SIGHUP or SIGPIPE.
bool is_request_to_stop(int number);
// Has `handler` called when the process returns from main(), or calls exit() or quick_exit().
void on_exit(void (*handler)());
// Returns the effective user id, which changes when the process drops its privileges.
std::uint32_t effective_user();
// Returns the value of an environment variable, or an empty string if it is not set.
std::string environment(const char* name);
// The limit on the memory of this process's container, if it has one.
std::optional<std::uint64_t> memory_limit();
// The shared memory that now counts against memory_limit(), if the system reports it.
std::optional<std::uint64_t> shared_memory_charged();
// Returns a value that changes with each reboot. On Windows, setting the clock changes it too.
std::uint64_t boot_id();
// Returns the seconds by which local time is ahead of UTC at the given time. While another thread
// forks, the function returns the result of its previous call.
std::int32_t utc_offset(std::int64_t unix_seconds);
// Prints on standard error. If nobody reads that stream, this neither raises a signal nor hangs.
void print_error(std::string_view text);

// A started program that can outlive this process. The two share only a pipe, which is the
// program's standard error for as long as this object lives.
class detached_process {
 public:
  // Starts the command in `folder`, if that still exists.
  // If `program` is given, that file is run, and the first word of `command` is only argv[0].
  detached_process(const std::vector<std::string>& command, const std::string& folder,
                   const std::string& program = {});
  detached_process(const detached_process&) = delete;
  detached_process& operator=(const detached_process&) = delete;
  ~detached_process();

  // Appends some of what the program has printed, without waiting. False once the pipe is closed.
  bool read_errors(std::string& into);

 private:
  std::intptr_t pipe_ = -1;
};

// A count that goes up in the child of each fork. Counting starts with the first fork_guard.
extern std::atomic<std::uint32_t> forks;

// While a fork_guard exists, no other thread can fork or make a fork_guard. Guards may be nested.
// The constructor waits for running fork handlers, which may wait for the application's own locks.
// So a log call may make a guard only inside unless_forking().
class fork_guard {
 public:
  fork_guard();
  fork_guard(const fork_guard&) = delete;
  fork_guard& operator=(const fork_guard&) = delete;
  ~fork_guard();
};

// Runs `work`, and makes forks wait meanwhile. If a fork is already under way, it returns false at
// once, without running `work`.
bool unless_forking(const std::function<void()>& work);

}  // namespace logchute::platform
