// Serves one connection: a request, then a response that may go on for days. Only
// stream_service.cpp includes this file, since each file that uses Asio is slow to compile.
#pragma once

#include "collector/net/channel.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "collector/base/descriptors.h"
#include "collector/net/access.h"
#include "collector/server/routes.h"

namespace logchute {

struct session_context {
  routes answers;
  asio::thread_pool& slow_work;
  std::atomic<std::uint64_t>& writes;  // counts writes, to show that the sessions make progress
};

// The token that a peer must send, and the certificate that the server presents.
struct listener_secrets {
  std::string token;                        // empty for none
  std::shared_ptr<asio::ssl::context> tls;  // null for none
};

struct peer_info {
  std::string name;
  bool over_tcp = false;
  listener_secrets secrets;
  bool may_be_browser = false;
  std::optional<http::status_error> rejection;
  std::shared_ptr<void> slot;   // while held, the connection counts towards the listener's limit
  descriptor_lease descriptor;  // null on a connection over the limit, which gets no records
  // Opens the listener for `logchute web`. Empty unless the peer is on the local socket.
  std::function<asio::awaitable<std::string>()> open_loopback;
};

// A session runs on one thread of the server. Such a thread is called an engine.
class session : public std::enable_shared_from_this<session> {
 public:
  static constexpr std::chrono::seconds request_time{5};

  session(any_protocol::socket socket, peer_info who, const session_context& context)
      : context_(context),
        who_(std::move(who)),
        channel_(std::move(socket)),
        timer_(channel_.socket().get_executor()) {}

  // Throws if the connection fails. That is normal, so the caller ignores it.
  static asio::awaitable<void> run(std::shared_ptr<session> self) {
    const std::shared_ptr<void> closer(nullptr, [&](void*) { self->channel_.close(); });
    self->channel_.socket().non_blocking(true);
    reply answer = co_await self->receive();
    co_await self->channel_.write(answer.start, asio::use_awaitable);
    if (answer.rest) co_await self->send_body(std::move(answer.rest));
    co_await self->shut_down();
  }

  // Closes the connection. Any thread may call this.
  void close_soon() {
    asio::post(timer_.get_executor(), [self = shared_from_this()] { self->channel_.close(); });
  }

 private:
  // A batch no larger than this is written without asking the socket how much it will take.
  static constexpr std::size_t small_batch = 4 * KiB;
  static constexpr std::size_t largest_batch = 512 * KiB;

  // After `limit`, cancels the pending operation. If the session still runs 5 s later, closes the
  // connection. Setting the timer again turns this off.
  void give_up_after(std::chrono::seconds limit) {
    timer_.expires_after(limit);
    timer_.async_wait(if_alive([](session& self, error_code cancelled) {
      if (cancelled || self.timer_.expiry() > std::chrono::steady_clock::now()) return;
      if (std::exchange(self.out_of_time_, true)) return self.channel_.close();
      self.channel_.socket().cancel(cancelled);
      self.give_up_after(std::chrono::seconds(5));
    }));
  }

  std::function<void(error_code)> if_alive(void (*act)(session&, error_code)) {
    return [weak = weak_from_this(), act](error_code result) {
      if (const auto self = weak.lock()) act(*self, result);
    };
  }

  asio::awaitable<reply> receive() {
    give_up_after(request_time);
    if (who_.secrets.tls != nullptr) {
      co_await channel_.add_tls(*who_.secrets.tls)
          .async_handshake(asio::ssl::stream_base::server, asio::use_awaitable);
    }
    try {
      if (who_.rejection) throw http::status_error(*who_.rejection);
      const http::request request = co_await read_request();
      timer_.expires_at(instant::max());
      if (who_.may_be_browser) {
        if (auto page = routes::answer_browser(request)) co_return std::move(*page);
      }
      if (!who_.secrets.token.empty() && !bears_token(request.authorization, who_.secrets.token)) {
        throw http::status_error(
            401, "the token is wrong or missing; send the collector's as a bearer token");
      }
      if (request.path == loopback_path && who_.open_loopback) {
        const std::string loopback = co_await who_.open_loopback();
        co_return reply{http::to_bytes({}, "text/plain", loopback)};
      }
      const std::optional<slow_reply> slow = context_.answers.answer_slowly(request, who_.name);
      if (!slow) co_return context_.answers.answer(request);
      if (!who_.descriptor) throw too_many_connections();
      co_await wait_until(slow->ready);
      co_return co_await asio::co_spawn(context_.slow_work, make(*slow), asio::use_awaitable);
    } catch (const http::status_error& why) {
      co_return reply{http::to_bytes(why)};
    } catch (const error& why) {
      co_return reply{http::to_bytes(http::status_error(400, why.what()))};
    }
  }

  static http::status_error too_many_connections() {
    return {503, "the collector has all the connections it takes; try again later"};
  }

  static asio::awaitable<reply> make(const slow_reply& slow) { co_return slow.make(); }

  asio::awaitable<void> wait_until(const std::function<bool()>& ready) {
    using std::chrono::microseconds;
    asio::steady_timer pause(timer_.get_executor());
    for (microseconds time{100}; !ready(); time = std::min(2 * time, microseconds{20'000})) {
      pause.expires_after(time);
      co_await pause.async_wait(asio::use_awaitable);
    }
  }

  asio::awaitable<http::request> read_request() {
    byte_buffer bytes;
    for (error_code failure; !failure && !out_of_time_;) {
      const std::span<char> space(bytes.room(KiB), KiB);
      const std::size_t size =
          co_await channel_.read_some(space, asio::redirect_error(asio::use_awaitable, failure));
      bytes.end_at(space.data() + size);
      if (auto request = http::parse_request(bytes.view())) co_return std::move(*request);
    }
    if (!out_of_time_) throw http::status_error(400, "the request was cut short");
    if (!who_.descriptor) throw too_many_connections();
    throw http::status_error(408, "the request took too long; send it within 5 seconds");
  }

  asio::awaitable<void> send_body(std::unique_ptr<response_body> source) {
    source->on_wake([engine = timer_.get_executor(),
                     wake = if_alive([](session& self, error_code) { self.wake(); })] {
      asio::post(engine, [wake] { wake({}); });
    });
    // Wait for an error, not for the end of input: a client may close its sending side and read on.
    channel_.socket().async_wait(asio::socket_base::wait_error,
                                 if_alive([](session& self, error_code cancelled) {
                                   if (cancelled) return;
                                   self.channel_.close();
                                   self.wake();
                                 }));

    for (std::size_t room = small_batch; channel_.socket().is_open();) {
      woken_ = false;
      byte_buffer unsent;
      const response_body::state state = send_batch(*source, room, unsent);
      if (!unsent.empty()) co_await channel_.write(unsent.view(), asio::use_awaitable);
      unsent = {};
      if (state == response_body::state::finished) break;

      if (state == response_body::state::busy) {
        // Wait until the socket is writable before choosing what to send, so that the choice uses
        // the newest data. The wait also lets this thread's other sessions run.
        co_await channel_.socket().async_wait(asio::socket_base::wait_write, asio::use_awaitable);
        room = std::clamp(platform::send_room(channel_.socket().native_handle(), who_.over_tcp),
                          small_batch, largest_batch);
      } else {
        room = small_batch;
        timer_.expires_at(woken_ ? instant::min() : source->due());
        error_code woken;
        co_await timer_.async_wait(asio::redirect_error(asio::use_awaitable, woken));
      }
    }
  }

  // Copies the bytes that the socket does not accept at once into `unsent`, so that a stalled write
  // does not keep a record batch in memory.
  response_body::state send_batch(response_body& source, std::size_t room, byte_buffer& unsent) {
    wire bytes;
    const response_body::state state = source.fill(room, bytes);
    if (bytes.empty()) return state;
    ++context_.writes;

    std::vector<asio::const_buffer> pieces;
    bytes.each_piece([&](std::string_view each) { pieces.emplace_back(each.data(), each.size()); });
    error_code blocked;  // ignored, since a real failure happens again when the rest is written
    std::size_t sent =
        channel_.tls() != nullptr ? 0 : channel_.socket().write_some(pieces, blocked);
    bytes.each_piece([&](std::string_view each) {
      const std::size_t skipped = std::min(sent, each.size());
      unsent.append(each.substr(skipped));
      sent -= skipped;
    });
    return state;
  }

  void wake() {
    woken_ = true;
    timer_.cancel();
  }

  // Reads until the peer closes. Closing with unread input would reset the connection, and the peer
  // could lose the response.
  asio::awaitable<void> shut_down() {
    out_of_time_ = true;
    give_up_after(std::chrono::seconds(1));
    if (channel_.tls() != nullptr) {
      co_await channel_.tls()->async_shutdown(asio::use_awaitable);
      co_return;
    }
    channel_.socket().shutdown(asio::socket_base::shutdown_send);
    std::vector<char> ignored(KiB);
    for (;;) co_await channel_.read_some(ignored, asio::use_awaitable);
  }

  session_context context_;
  peer_info who_;
  channel channel_;
  asio::steady_timer timer_;
  bool out_of_time_ = false;
  bool woken_ = false;
};

}  // namespace logchute
