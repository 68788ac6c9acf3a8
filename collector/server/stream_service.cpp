// Accepts connections, and runs their sessions on a few threads, which are called engines.
#include "collector/server/stream_service.h"

#include <fmt/format.h>

#include <deque>
#include <thread>

#include "collector/base/descriptors.h"
#include "collector/base/report.h"
#include "collector/base/values.h"
#include "collector/platform/mutex.h"
#include "collector/protocol/socket_path.h"
#include "collector/server/session.h"

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>

namespace logchute {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using acceptor = asio::basic_socket_acceptor<any_protocol>;

constexpr long most_connections = 1024;  // on each listener
// A connection beyond most_connections is a "spare": it can get the status, but no records. When
// all spares are in use, the oldest is closed once it has been open for this long.
constexpr auto time_for_spare = 50ms;

// A thread that serves its own share of the sessions.
struct engine {
  asio::io_context context{1};
  std::thread thread;
};

struct listener {
  std::shared_ptr<acceptor> socket;                              // used only on the first engine
  const std::shared_ptr<void> slots = std::make_shared<char>();  // use_count() counts the sessions

  struct spare_connection {
    std::weak_ptr<session> user;
    instant accepted;
  };
  std::deque<spare_connection> spares;  // oldest first; used only on the first engine
};

std::string name_of(const any_protocol::endpoint& generic) {
  tcp::endpoint endpoint;
  std::memcpy(endpoint.data(), generic.data(), std::min(generic.size(), endpoint.capacity()));
  return address{endpoint.address().to_string(), endpoint.port()}.text();
}

asio::ssl::context load_certificate(const stream_options& options) {
  if (options.tls_certificate.empty() || options.tls_key.empty() || options.listen.empty()) {
    throw usage_error("--tls-cert, --tls-key and --listen go together; give all three");
  }
  asio::ssl::context context = tls_context(asio::ssl::context::tls_server);
  if (const error_code failure =
          use_certificate(context, options.tls_certificate, options.tls_key)) {
    throw error(
        fmt::format("cannot use the certificate {} with the key {}: {}; both must be PEM files",
                    options.tls_certificate, options.tls_key, failure.message()));
  }
  // OpenSSL has checked that the key fits the certificate only if both use the same algorithm. This
  // check covers the other case.
  if (SSL_CTX_check_private_key(context.native_handle()) != 1) {
    ERR_clear_error();
    throw error(fmt::format("cannot use the certificate {} with the key {}; give it its own key",
                            options.tls_certificate, options.tls_key));
  }
  return context;
}

listener_secrets read_secrets(const stream_options& options) {
  listener_secrets read;
  if (!options.tls_certificate.empty() || !options.tls_key.empty()) {
    read.tls = std::make_shared<asio::ssl::context>(load_certificate(options));
  }
  if (!options.listen.empty()) read.token = read_token(options.token_file);
  return read;
}

}  // namespace

void check_listener(const stream_options& options) {
  read_secrets(options);
  if (!options.listen.empty()) parse_address(options.listen);
}

class stream_service::impl {
 public:
  impl(const stream_options& options, const stream_host& host)
      : options_(options),
        host_(host),
        local_listener_(socket_path(host.queue), host.queue.path, {host.group, options.tail_group}),
        longest_silence_(std::chrono::ceil<std::chrono::seconds>(6 * options.heartbeat)),
        secrets_(read_secrets(options)),
        engines_(options.engines) {
    if (!options.listen.empty()) listen_on_tcp(parse_address(options.listen));
    keep_listening();  // only reports a failure, so that log files are still written
  }

  hub& records() { return hub_; }

  void start() {
    for (engine& each : engines_) {
      each.thread =
          std::thread([&each, busy = asio::make_work_guard(each.context)] { each.context.run(); });
    }
  }

  ~impl() {
    hub_.close();
    local_listener_.close();
    asio::post(first_engine(), [this] {
      closed_ = true;
      for (listener* each : {&local_, &loopback_, &remote_}) {
        if (each->socket) each->socket->close();
      }
    });
    wait_for_sessions();
    for (engine& each : engines_) {
      each.context.stop();
      if (each.thread.joinable()) each.thread.join();
    }
  }

  void keep_listening() try {
    if (local_listener_.is_open()) return;
    const acceptor::native_handle_type socket = local_listener_.open(local_token_);
    auto fresh = std::make_shared<acceptor>(first_engine(), local_protocol(), socket);
    asio::post(first_engine(), [this, fresh] { serve(local_, fresh); });
    socket_problem_.set("");
  } catch (const error& failure) {
    socket_problem_.set(failure.what());
  }

  std::function<void()> prepare_renewal(const stream_options& wanted) {
    return [this, fresh = read_secrets(wanted)] {
      const platform::mutex_lock lock(secrets_mutex_);
      if (!fresh.token.empty()) secrets_.token = fresh.token;
      if (fresh.tls && secrets_.tls) secrets_.tls = fresh.tls;
    };
  }

 private:
  asio::io_context& first_engine() { return engines_.front().context; }
  [[nodiscard]] long connections() const {
    return local_.slots.use_count() + loopback_.slots.use_count() + remote_.slots.use_count() +
           spare_slots_.use_count() - 4;
  }

  // Accepts connections from `socket`. Call this on the first engine, or before that engine runs.
  void serve(listener& place, std::shared_ptr<acceptor> socket) {
    if (place.socket) place.socket->close();
    place.socket = socket;
    asio::co_spawn(first_engine(), accept_all(place, std::move(socket)), asio::detached);
  }

  std::shared_ptr<acceptor> listen_at(const any_protocol::endpoint& endpoint) {
    auto socket = std::make_shared<acceptor>(first_engine(), endpoint.protocol());
    platform::keep_from_children(socket->native_handle());
    platform::prepare_to_listen(socket->native_handle());
    socket->bind(endpoint);
    socket->listen();
    return socket;
  }

  // Listens on loopback if not yet done, and returns "HOST:PORT TOKEN". Call on the first engine.
  asio::awaitable<std::string> open_loopback() {
    if (closed_) throw http::status_error(503, "the collector is stopping");
    try {
      if (!loopback_.socket) {
        serve(loopback_, listen_at(tcp::endpoint(asio::ip::address_v4::loopback(), 0)));
      }
    } catch (const boost::system::system_error& failure) {
      throw http::status_error(503, "cannot listen on loopback: " + failure.code().message());
    }
    co_return fmt::format("{} {}\n", name_of(loopback_.socket->local_endpoint()), local_token_);
  }

  void listen_on_tcp(const address& where) try {
    const tcp::endpoint endpoint =
        *tcp::resolver(first_engine()).resolve(where.host, std::to_string(where.port)).begin();
    const bool tls = secrets().tls != nullptr;
    if (!tls && !endpoint.address().is_loopback()) {
      throw usage_error(fmt::format(
          "{} is not a loopback address, so it needs TLS; give --tls-cert and --tls-key",
          where.text()));
    }
    serve(remote_, listen_at(endpoint));
    report(fmt::format("listening on {}://{}", tls ? "https" : "http",
                       name_of(remote_.socket->local_endpoint())));
  } catch (const boost::system::system_error& failure) {
    throw error(fmt::format("cannot listen on {}: {}; choose another --listen address",
                            where.text(), failure.code().message()));
  }

  listener_secrets secrets() {
    const platform::mutex_lock lock(secrets_mutex_);
    return secrets_;
  }

  asio::awaitable<void> accept_all(listener& place, std::shared_ptr<acceptor> source) {
    asio::steady_timer pause(first_engine());
    while (source->is_open()) {
      if (!free_a_spare(place)) {
        pause.expires_after(1ms);  // new connections wait in the kernel's listen backlog
        co_await pause.async_wait(asio::use_awaitable);
        continue;
      }
      any_protocol::socket socket(engines_[accepted_++ % engines_.size()].context);
      any_protocol::endpoint from;
      error_code failure;
      co_await source->async_accept(socket, from,
                                    asio::redirect_error(asio::use_awaitable, failure));
      if (!failure) {
        platform::keep_from_children(socket.native_handle());
        peer_info who = describe_peer(place, socket, from);
        start_session(place, std::move(socket), std::move(who));
      } else if (source->is_open()) {
        pause.expires_after(100ms);  // out of descriptors, most likely
        co_await pause.async_wait(asio::use_awaitable);
      }
    }
  }

  peer_info describe_peer(const listener& place, any_protocol::socket& socket,
                          const any_protocol::endpoint& from) {
    using access = platform::local_caller::access;
    platform::local_caller caller{access::must_bear_token};
    if (&place == &local_) caller = local_listener_.examine(socket.native_handle());
    peer_info who{.name = caller.name, .may_be_browser = &place == &loopback_};
    if (caller.is == access::must_bear_token) {
      platform::tune_for_priority(socket.native_handle(), longest_silence_);
      who.name = name_of(from);
      who.over_tcp = true;
      who.secrets = &place == &remote_ ? secrets() : listener_secrets{local_token_};
    }
    if (&place != &local_) return who;
    if (caller.is == access::refused) {
      who.rejection.emplace(
          403,
          "this user may not subscribe; join the queue's group or the collector's --tail-group");
    }
    who.open_loopback = [this] {
      return asio::co_spawn(first_engine(), open_loopback(), asio::use_awaitable);
    };
    return who;
  }

  // Returns whether there is room for one more spare (a connection over the limit, which gets only
  // the status). If not, closes the oldest spare, so that idle peers cannot keep others out.
  static bool free_a_spare(listener& place) {
    std::erase_if(place.spares, [](const auto& each) { return each.user.expired(); });
    if (place.spares.size() < spare_connections) return true;
    const auto& [user, accepted] = place.spares.front();
    if (std::chrono::steady_clock::now() - accepted > time_for_spare) {
      if (const auto oldest = user.lock()) oldest->close_soon();
    }
    return false;
  }

  void start_session(listener& place, any_protocol::socket socket, peer_info who) {
    if (place.slots.use_count() <= most_connections) who.descriptor = lease_for_connection();
    const bool spare = !who.descriptor;
    who.slot = spare ? spare_slots_ : place.slots;
    const auto engine = socket.get_executor();
    auto started = std::make_shared<session>(std::move(socket), std::move(who),
                                             session_context{routes(hub_), slow_work_, writes_});
    if (spare) place.spares.push_back({started, std::chrono::steady_clock::now()});
    asio::co_spawn(engine, session::run(std::move(started)), asio::detached);
  }

  void wait_for_sessions() const {
    using std::chrono::steady_clock;
    const instant start = steady_clock::now();
    instant last_progress = start;
    std::uint64_t writes = writes_;
    for (instant now = start; connections() != 0 && now < std::min(last_progress + 1s, start + 10s);
         now = steady_clock::now()) {
      std::this_thread::sleep_for(2ms);
      if (const std::uint64_t count = writes_; std::exchange(writes, count) != count)
        last_progress = now;
    }
  }

  const stream_options options_;
  const stream_host host_;
  hub hub_{options_, host_};
  platform::local_listener local_listener_;
  // A TCP peer that reads nothing for this long is disconnected.
  const std::chrono::seconds longest_silence_;
  const std::string local_token_ = new_token();
  platform::mutex secrets_mutex_;
  listener_secrets secrets_ ABSL_GUARDED_BY(secrets_mutex_);
  reported_problem socket_problem_;
  std::atomic<std::uint64_t> writes_ = 0;

  std::deque<engine> engines_;
  // Declared after engines_, and so destroyed before it, since its work refers to the engines.
  asio::thread_pool slow_work_{2};

  listener local_;
  listener loopback_;  // opened when a local peer asks, for a browser
  listener remote_;
  const std::shared_ptr<void> spare_slots_ = std::make_shared<char>();

  // Only the first engine (a thread of the server) uses the next two members.
  std::size_t accepted_ = 0;
  bool closed_ = false;
};

stream_service::stream_service(const stream_options& options, const stream_host& host)
    : impl_(std::make_unique<impl>(options, host)) {}
stream_service::~stream_service() = default;

hub& stream_service::records() { return impl_->records(); }
void stream_service::start() { impl_->start(); }
void stream_service::keep_listening() { impl_->keep_listening(); }
std::function<void()> stream_service::prepare_renewal(const stream_options& wanted) {
  return impl_->prepare_renewal(wanted);
}

}  // namespace logchute
