#include "collector/net/blocking_client.h"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <thread>

#include "collector/net/channel.h"
#include "collector/platform/certificates.h"
#include "collector/platform/sockets.h"
#include "logchute/queue.h"
#include "shared/platform/folders.h"
#include "shared/util/bytes.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace logchute {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using std::chrono::steady_clock;

asio::ssl::context client_context(const client_certificates& files) {
  asio::ssl::context context = tls_context(asio::ssl::context::tls_client);
  context.set_verify_mode(asio::ssl::verify_peer);
  error_code failure;
  if (files.authorities_file.empty()) {
    platform::trust_system_authorities(context.native_handle());
  } else {
    context.load_verify_file(platform::library_path(files.authorities_file), failure);
  }
  if (failure) {
    throw error(fmt::format("cannot load the certificates in {}: {}; give {} a PEM file",
                            files.authorities_file, failure.message(), files.authorities_option));
  }
  if (files.certificate_file.empty()) return context;

  const std::string& key = files.key_file.empty() ? files.certificate_file : files.key_file;
  failure = use_certificate(context, files.certificate_file, key);
  if (failure) {
    throw error(fmt::format(
        "cannot load the certificate {} with the key {}: {}; give PEM files with no passphrase",
        files.certificate_file, key, failure.message()));
  }
  return context;
}

// Makes the handshake fail unless the peer's certificate is for `host`, a name or an IP address.
void expect_host(SSL* ssl, const std::string& host) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) != 1) {
    if (SSL_set1_host(ssl, host.c_str()) != 1) throw error("TLS cannot check the name " + host);
    SSL_set_tlsext_host_name(ssl, host.c_str());
  }
  ERR_clear_error();
}

}  // namespace

struct blocking_client::impl {
  struct completion {
    void operator()(error_code code, std::size_t bytes = 0) const {
      self->result = code;
      self->transferred = bytes;
    }
    impl* self;
  };

  // Calls start(done) to begin one operation, and waits for it. The timeout is counted in steps,
  // not by the clock, so that time during which this process is suspended does not cause a timeout.
  template <class Start>
  error_code wait(duration timeout, Start start) {
    constexpr duration step = 500ms;
    result.reset();
    start(completion{this});
    const auto waiting = [this] { return !result && !interrupted.load(); };
    for (duration left = timeout; waiting() && left > 0ns; left -= step) {
      const auto step_end = steady_clock::now() + std::min(left, step);
      while (waiting() && steady_clock::now() < step_end) context.run_one_until(step_end);
      if (waiting()) while_silent();
    }
    for (error_code ignored; !result; context.run_one()) link->socket().cancel(ignored);
    if (interrupted.load()) return asio::error::operation_aborted;
    return *result == asio::error::operation_aborted ? asio::error::timed_out : *result;
  }

  any_protocol::socket& new_socket() {
    return link.emplace(any_protocol::socket(context)).socket();
  }

  client_certificates certificates;
  std::function<void()> while_silent;
  std::atomic<bool> interrupted = false;

  std::string host;
  tcp::resolver::results_type endpoints;
  bool loopback = false;
  duration round_trip{};
  std::optional<error_code> result;
  std::size_t transferred = 0;

  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  std::optional<asio::ssl::context> tls;
  std::optional<channel> link;
};

blocking_client::blocking_client(client_certificates certificates,
                                 std::function<void()> while_silent)
    : impl_(new impl{std::move(certificates), std::move(while_silent)}) {}

blocking_client::~blocking_client() = default;

void blocking_client::load_certificates() {
  if (!impl_->tls) impl_->tls.emplace(client_context(impl_->certificates));
}

void blocking_client::close_and_unload_certificates() {
  close();
  impl_->tls.reset();
}

// A DNS lookup cannot be cancelled, so it runs on a thread that nobody has to wait for.
error_code blocking_client::resolve(const address& where) {
  std::packaged_task<std::pair<tcp::resolver::results_type, error_code>()> lookup([where] {
    asio::io_context context;
    error_code failure;
    auto found = tcp::resolver(context).resolve(where.host, std::to_string(where.port),
                                                tcp::resolver::numeric_service, failure);
    return std::pair(std::move(found), failure);
  });
  auto answer = lookup.get_future();
  std::thread(std::move(lookup)).detach();
  while (answer.wait_for(20ms) != std::future_status::ready) {
    if (impl_->interrupted.load()) return asio::error::operation_aborted;
  }
  error_code failure;
  std::tie(impl_->endpoints, failure) = answer.get();
  impl_->host = where.host;
  return failure;
}

error_code blocking_client::connect(duration timeout) {
  error_code failure = asio::error::host_not_found;
  for (const tcp::endpoint endpoint : impl_->endpoints) {
    auto& socket = impl_->new_socket();
    const auto start = steady_clock::now();
    failure = impl_->wait(timeout, [&](auto done) { socket.async_connect(endpoint, done); });
    if (failure) continue;
    impl_->round_trip = steady_clock::now() - start;
    impl_->loopback = endpoint.address().is_loopback();
    platform::keep_from_children(socket.native_handle());
    socket.set_option(tcp::no_delay(true), failure);
    return {};
  }
  close();
  return failure;
}

void blocking_client::adopt(const platform::local_connection& connected) {
  impl_->new_socket().assign(local_protocol(), connected.socket);
}

void blocking_client::set_tunnel_end(const std::string& host) { impl_->host = host; }

error_code blocking_client::start_tls(const std::string& peer, duration timeout) {
  load_certificates();
  auto& stream = impl_->link->add_tls(*impl_->tls);
  expect_host(stream.native_handle(), impl_->host);
  const error_code failure = impl_->wait(
      timeout, [&](auto done) { stream.async_handshake(asio::ssl::stream_base::client, done); });
  if (const long verdict = SSL_get_verify_result(stream.native_handle()); verdict != X509_V_OK) {
    throw error(fmt::format(
        "cannot trust {}: {}; connect by a name in its certificate, and give its issuer as {}",
        peer, X509_verify_cert_error_string(verdict), impl_->certificates.authorities_option));
  }
  return failure;
}

error_code blocking_client::write(std::string_view bytes, duration timeout) {
  constexpr std::size_t step = 64 * KiB;  // each step gets the whole timeout, to suit a slow link
  error_code failure;
  for (std::size_t at = 0; at < bytes.size() && !failure; at += step) {
    failure =
        impl_->wait(timeout, [&](auto done) { impl_->link->write(bytes.substr(at, step), done); });
  }
  return failure;
}

error_code blocking_client::read_some(std::span<char>& space, duration timeout) {
  const error_code failure =
      impl_->wait(timeout, [&](auto done) { impl_->link->read_some(space, done); });
  space = space.first(failure ? 0 : impl_->transferred);
  return failure;
}

error_code blocking_client::shut_down(duration timeout) {
  error_code failure;
  if (channel::tls_stream* const stream = impl_->link->tls()) {
    failure = impl_->wait(timeout, [&](auto done) { stream->async_shutdown(done); });
    if (failure && !is_closed_by_peer(failure)) return failure;
  }
  auto& socket = impl_->link->socket();
  socket.shutdown(asio::socket_base::shutdown_send, failure);
  if (failure) return failure;
  char byte = 0;
  return impl_->wait(timeout,
                     [&](auto done) { socket.async_read_some(asio::buffer(&byte, 1), done); });
}

void blocking_client::close() { impl_->link.reset(); }

void blocking_client::interrupt() {
  impl_->interrupted.store(true);
  asio::post(impl_->context, [] {});
}

bool blocking_client::is_open() const { return impl_->link.has_value(); }
bool blocking_client::is_loopback() const { return impl_->loopback; }
blocking_client::duration blocking_client::round_trip() const { return impl_->round_trip; }

error_code timeout_error() { return asio::error::timed_out; }

bool is_tls_failure(error_code code) { return code.category() == asio::error::get_ssl_category(); }

bool is_closed_by_peer(error_code code) {
  return code == asio::error::eof || code == asio::ssl::error::stream_truncated;
}

}  // namespace logchute
