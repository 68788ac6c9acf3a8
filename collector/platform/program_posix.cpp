// Start-up, systemd notification and thread priority on POSIX systems.
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <array>

#include "collector/platform/program.h"
#include "shared/platform/platform.h"

namespace logchute::platform {

int run_program(int count, char** values, program_body body) {
#ifdef __GLIBC__
  // Buffers of a few MiB are freed and allocated again for each batch. By default, glibc returns
  // them to the system, and the page faults that follow cost more than the work on the records.
  ::mallopt(M_MMAP_THRESHOLD, 16 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 24 << 20);
#endif
  // If a standard stream is closed, open /dev/null in its place, so that no log file gets its
  // descriptor. /dev/null is opened in the wrong direction, so using the stream still fails, and no
  // record counts as written.
  for (int standard = 0; standard < 3; ++standard) {
    if (::fcntl(standard, F_GETFD) < 0) ::open("/dev/null", standard == 0 ? O_WRONLY : O_RDONLY);
  }
  return body({values, values + count});
}

// systemd's sd_notify protocol is a single datagram, so we send it without libsystemd.
void tell_service_manager(readiness state) {
  constexpr std::array<std::string_view, 3> messages{"READY=1", "RELOADING=1", "STOPPING=1"};
  const std::string path = environment("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';  // the abstract namespace

  const int fd = ::socket(AF_UNIX, SOCK_DGRAM, 0);
  const std::string_view message = messages.at(static_cast<std::size_t>(state));
  ::sendto(fd, message.data(), message.size(), MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
  ::close(fd);
}

void run_in_background() {
#ifdef __APPLE__
  ::pthread_set_qos_class_self_np(QOS_CLASS_UTILITY, 0);
#else
  ::setpriority(PRIO_PROCESS, 0, 19);  // on Linux, each thread has its own nice value
#endif
}

}  // namespace logchute::platform
