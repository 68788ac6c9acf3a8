#include "collector/client/connection.h"

#include <fmt/format.h>

#include <boost/json/parse.hpp>

#include "collector/base/option_set.h"
#include "collector/protocol/socket_path.h"
#include "shared/util/number.h"

namespace logchute {

void remote_options::add_to(option_set& target) {
  target.option("--connect", "HOST:PORT",
                "Ask a collector on TCP, with TLS unless it is on loopback",
                [this](std::string_view text) {
                  tls = text.starts_with("https://");
                  if (tls || text.starts_with("http://")) text.remove_prefix(text.find('/') + 2);
                  where = parse_address(text);
                });
  add_token_option(target, token_file);
  target.text("--tls-ca", "FILE", authorities_file,
              "Use TLS, and trust these certificates (PEM) instead of the system's");
}

connection::connection(const queue_name& queue, const remote_options& remote, http::request request,
                       std::chrono::nanoseconds idle_timeout, std::function<void()> while_silent)
    : client_({.authorities_file = remote.authorities_file, .authorities_option = "--tls-ca"},
              std::move(while_silent)),
      idle_timeout_(idle_timeout) {
  const std::string token = remote.where ? connect(remote) : connect(queue);
  if (!token.empty()) request.authorization = "Bearer " + token;
  // A write error is ignored: a collector may refuse us and close early, and its answer says why.
  client_.write(http::to_bytes(request, remote.where ? remote.where->text() : "localhost"),
                idle_timeout_);
  read_head();

  if (head().status / 100 == 2) return;
  std::string why;
  read_body([&](std::string_view piece) {
    if (why.size() < http::largest_head) why += piece;
  });
  throw http::status_error(head().status, why.substr(0, why.find('\n')));
}

std::string connection::connect(const queue_name& queue) {
  peer_ = "the collector of " + queue.label();
  const auto made = platform::connect_locally(socket_path(queue), queue.path);
  if (!made) throw unreachable(queue.label() + " has no collector");
  client_.adopt(*made);
  return made->token;
}

std::string connection::connect(const remote_options& remote) {
  std::string token = read_token(remote.token_file);
  peer_ = "the collector at " + remote.where->text();
  error_code failure = client_.resolve(*remote.where);
  if (!failure) failure = client_.connect(idle_timeout_);
  if (failure) throw unreachable(fmt::format("cannot reach {}: {}", peer_, failure.message()));

  // The token never crosses a network without TLS.
  if (!remote.tls && remote.authorities_file.empty() && client_.is_loopback()) {
    tls_hint_ = "; if it has TLS, add --tls-ca FILE, or connect to https://" + remote.where->text();
    return token;
  }
  failure = client_.start_tls(peer_, idle_timeout_);
  if (is_tls_failure(failure)) {
    throw error(fmt::format("cannot speak TLS with {}: {}; check that it has --tls-cert", peer_,
                            failure.message()));
  }
  if (failure) throw lost(failure);
  return token;
}

void connection::read_head() {
  for (;;) {
    std::string_view rest = read();
    if (auto parsed = http::parse_response(rest)) {
      head_ = std::move(*parsed);
      consume(input_.size() - rest.size());
      unseen_input_ = !rest.empty();
      return;
    }
  }
}

std::string_view connection::read() {
  if (!std::exchange(unseen_input_, false)) {
    constexpr std::size_t read_size = 256 * KiB;
    std::span<char> space(static_cast<char*>(input_.prepare(read_size).data()), read_size);
    if (const error_code failure = client_.read_some(space, idle_timeout_)) throw lost(failure);
    tls_hint_.clear();
    input_.commit(space.size());
  }
  return {static_cast<const char*>(input_.data().data()), input_.size()};
}

unreachable connection::lost(error_code why) const {
  if (is_closed_by_peer(why)) return unreachable(peer_ + " closed the connection" + tls_hint_);
  return unreachable(
      fmt::format("lost {}: {}{}", peer_, why.message(), is_timeout(why) ? "" : tls_hint_));
}

void connection::read_body(const std::function<void(std::string_view)>& take) {
  const auto length = to_number(head().field("Content-Length"));
  if (!length) throw error("the answer is not a logchute collector's; check the address");
  for (std::uint64_t left = *length; left != 0;) {
    const std::string_view piece = read().substr(0, left);
    take(piece);
    consume(piece.size());
    left -= piece.size();
  }
}

std::string connection::read_body() {
  std::string body;
  read_body([&](std::string_view piece) { body += piece; });
  return body;
}

loopback_access open_loopback(const queue_name& queue, std::chrono::nanoseconds timeout) {
  const std::string answer =
      connection(queue, {}, {.path = std::string(loopback_path)}, timeout).read_body();
  const std::size_t space = answer.find(' ');
  return {parse_address(answer.substr(0, space)),
          answer.substr(space + 1, answer.find('\n') - space - 1)};
}

boost::json::value fetch_status(const queue_name& queue, const remote_options& remote,
                                std::chrono::nanoseconds timeout) try {
  boost::system::error_code gives_null;
  return boost::json::parse(connection(queue, remote, {.path = "/status"}, timeout).read_body(),
                            gives_null);
} catch (const error&) {
  return nullptr;
}

}  // namespace logchute
