// What sockets need from the operating system that Asio does not give.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace logchute::platform {

#ifdef _WIN32
using socket_handle = std::uintptr_t;
#else
using socket_handle = int;
#endif

// Call before bind(). A restarted collector can then reuse the port at once, but no other user can
// share it.
void prepare_to_listen(socket_handle socket);

// Limits the unsent data in a TCP socket to a small amount, so that an urgent record does not wait
// behind that data. Also makes the kernel close the connection if the peer acknowledges nothing for
// `silence`.
void tune_for_priority(socket_handle socket, std::chrono::milliseconds silence);
// Returns roughly how many bytes to write to a socket that is ready. On systems that need it, also
// sizes a TCP socket's buffer to suit the link.
std::size_t send_room(socket_handle socket, bool tcp);

void keep_from_children(socket_handle socket);
// Raises this process's limit on open descriptors to at least `count`. False if that fails.
bool allow_descriptors(long count);

}  // namespace logchute::platform
