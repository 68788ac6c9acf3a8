#include "collector/stream/server.h"

#include <fmt/format.h>

#include <deque>
#include <thread>

#include "collector/commands/command.h"
#include "collector/report.h"
#include "collector/stream/session.h"

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>

namespace logchute {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using acceptor = asio::basic_socket_acceptor<any_protocol>;

constexpr long most_connections = 1024;  // on each listener
constexpr long most_being_refused = 64;  // any more are closed without a word
constexpr long other_descriptors = 128;  // left for the collector's files

// A thread that serves its own share of the sessions.
struct engine {
  asio::io_context context{1};
  std::thread thread;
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
  context.set_password_callback([](auto...) { return std::string(); });  // never prompt
  error_code failure;
  context.use_certificate_chain_file(options.tls_certificate, failure);
  if (!failure) context.use_private_key_file(options.tls_key, asio::ssl::context::pem, failure);
  if (failure) {
    throw error(
        fmt::format("cannot use the certificate {} with the key {}: {}; both must be PEM files",
                    options.tls_certificate, options.tls_key, failure.message()));
  }
  return context;
}

std::optional<asio::ssl::context> tls_for(const stream_options& options) {
  if (options.tls_certificate.empty() && options.tls_key.empty()) return {};
  return load_certificate(options);
}

}  // namespace

void check_listener(const stream_options& options) {
  tls_for(options);
  if (options.listen.empty()) return;
  read_token(options.token_file);
  parse_address(options.listen);
}

class server::impl {
 public:
  impl(const stream_options& options, const stream_host& host, const routes& answers)
      : path_(socket_path(host.queue)),
        access_(host.queue.path, {host.group, options.tail_group}),
        longest_silence_(std::chrono::ceil<std::chrono::seconds>(6 * options.heartbeat)),
        engines_(options.engines),
        context_{answers, slow_work_, writes_} {
    tls_ = tls_for(options);
    if (!options.listen.empty()) {
      token_ = read_token(options.token_file);
      listen_on_tcp(parse_address(options.listen));
    }
    keep_listening();  // files matter more than a socket that another user has left in the way
    for (engine& each : engines_) {
      each.thread =
          std::thread([&each, busy = asio::make_work_guard(each.context)] { each.context.run(); });
    }
  }

  ~impl() {
    if (socket_file_ && platform::identify(path_) == socket_file_) platform::remove_socket(path_);
    asio::post(first_engine(), [this] {
      for (const auto& each : {local_, tcp_}) {
        if (each) each->close();
      }
    });
    wait_for_sessions();
    for (engine& each : engines_) {
      each.context.stop();
      each.thread.join();
    }
  }

  void keep_listening() {
    if (socket_file_ && platform::identify(path_) == socket_file_) return;
    try {
      listen_locally();
      complained_ = false;
    } catch (const error& failure) {
      if (!std::exchange(complained_, true)) report(failure.what());
    }
  }

 private:
  asio::io_context& first_engine() { return engines_.front().context; }
  [[nodiscard]] long connections() const {
    return local_seats_.use_count() + tcp_seats_.use_count() - 2;
  }

  void listen_locally() {
    auto fresh = std::make_shared<acceptor>(first_engine(), local_protocol(),
                                            platform::listen_locally(path_, access_));
    socket_file_ = platform::identify(path_);
    asio::post(first_engine(), [this, fresh] {
      if (local_) local_->close();
      local_ = fresh;
      asio::co_spawn(first_engine(), accept_all(fresh, false), asio::detached);
    });
  }

  void listen_on_tcp(const address& where) try {
    const tcp::endpoint endpoint =
        *tcp::resolver(first_engine()).resolve(where.host, std::to_string(where.port)).begin();
    if (!tls_ && !endpoint.address().is_loopback()) {
      throw usage_error(fmt::format(
          "{} is not a loopback address, so it needs TLS; give --tls-cert and --tls-key",
          where.text()));
    }
    tcp_ = std::make_shared<acceptor>(first_engine(), any_protocol::endpoint(endpoint));
    platform::keep_from_children(tcp_->native_handle());
    report(fmt::format("listening on {}://{}", tls_ ? "https" : "http",
                       name_of(tcp_->local_endpoint())));
    asio::co_spawn(first_engine(), accept_all(tcp_, true), asio::detached);
  } catch (const boost::system::system_error& failure) {
    throw error(fmt::format("cannot listen on {}: {}; choose another --listen address",
                            where.text(), failure.code().message()));
  }

  asio::awaitable<void> accept_all(std::shared_ptr<acceptor> listener, bool over_tcp) {
    asio::steady_timer pause(first_engine());
    while (listener->is_open()) {
      any_protocol::socket socket(engines_[accepted_++ % engines_.size()].context);
      any_protocol::endpoint from;
      error_code failure;
      co_await listener->async_accept(socket, from,
                                      asio::redirect_error(asio::use_awaitable, failure));
      if (!failure) {
        platform::keep_from_children(socket.native_handle());
        visitor who = over_tcp ? meet_remote(socket, from) : meet_local(socket);
        seat(std::move(socket), std::move(who));
      } else if (listener->is_open()) {
        pause.expires_after(100ms);  // out of descriptors, most likely
        co_await pause.async_wait(asio::use_awaitable);
      }
    }
  }

  visitor meet_remote(any_protocol::socket& socket, const any_protocol::endpoint& from) {
    platform::tune_for_priority(socket.native_handle(), longest_silence_);
    return {.name = name_of(from),
            .over_tcp = true,
            .token = token_,
            .tls = tls_ ? &*tls_ : nullptr,
            .seat = tcp_seats_};
  }

  visitor meet_local(any_protocol::socket& socket) {
    const platform::peer other = platform::peer_of(socket.native_handle());
    visitor who{.name = fmt::format("pid {}", other.pid), .seat = local_seats_};
    if (!access_.admits(other)) {
      who.turned_away.emplace(
          403,
          "this user may not subscribe; join the queue's group or the collector's --tail-group");
    }
    return who;
  }

  void seat(any_protocol::socket socket, visitor who) {
    const long seated = who.seat.use_count() - 1;
    if (seated > most_connections + most_being_refused) return;
    if (seated > most_connections ||
        !platform::allow_descriptors(connections() + other_descriptors)) {
      who.turned_away.emplace(503,
                              "the collector has all the connections it takes; try again later");
    }
    const auto engine = socket.get_executor();
    asio::co_spawn(
        engine,
        session::run(std::make_shared<session>(std::move(socket), std::move(who), context_)),
        asio::detached);
  }

  void wait_for_sessions() const {
    using std::chrono::steady_clock;
    const instant start = steady_clock::now();
    instant last_headway = start;
    std::uint64_t writes = writes_;
    for (instant now = start; connections() != 0 && now < std::min(last_headway + 1s, start + 10s);
         now = steady_clock::now()) {
      std::this_thread::sleep_for(2ms);
      if (const std::uint64_t count = writes_; std::exchange(writes, count) != count)
        last_headway = now;
    }
  }

  const std::string path_;
  const platform::local_access access_;
  const std::chrono::seconds longest_silence_;  // of a peer on TCP, which heartbeats prod
  std::string token_;
  std::optional<asio::ssl::context> tls_;
  std::optional<platform::file_id> socket_file_;
  bool complained_ = false;

  // Each session holds a copy of its listener's.
  const std::shared_ptr<void> local_seats_ = std::make_shared<char>();
  const std::shared_ptr<void> tcp_seats_ = std::make_shared<char>();
  std::atomic<std::uint64_t> writes_ = 0;

  std::deque<engine> engines_;
  asio::thread_pool slow_work_{2};  // after the engines, since its work refers to them
  session_context context_;

  // The first engine's own.
  std::shared_ptr<acceptor> local_;
  std::shared_ptr<acceptor> tcp_;
  std::size_t accepted_ = 0;
};

server::server(const stream_options& options, const stream_host& host, const routes& answers)
    : impl_(std::make_unique<impl>(options, host, answers)) {}

server::~server() = default;

void server::keep_listening() { impl_->keep_listening(); }

}  // namespace logchute
