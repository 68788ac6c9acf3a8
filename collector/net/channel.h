// A connection, local or TCP, with or without TLS. Include it sparingly: Asio is slow to compile.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

#include "collector/platform/local_socket.h"
#include "shared/platform/folders.h"

namespace logchute {

namespace asio = boost::asio;
using boost::system::error_code;
using any_protocol = asio::generic::stream_protocol;

inline asio::ssl::context tls_context(asio::ssl::context::method side) {
  asio::ssl::context context(side);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  return context;
}

// Loads our own certificate and its key from PEM files. It never asks for a passphrase.
inline error_code use_certificate(asio::ssl::context& context, const std::string& certificate,
                                  const std::string& key) {
  context.set_password_callback([](auto...) { return std::string(); });
  error_code failure;
  context.use_certificate_chain_file(platform::library_path(certificate), failure);
  if (!failure)
    context.use_private_key_file(platform::library_path(key), asio::ssl::context::pem, failure);
  return failure;
}

inline any_protocol local_protocol() { return {platform::local_family(), 0}; }

// The operations take any of Asio's completion tokens.
class channel {
 public:
  using tls_stream = asio::ssl::stream<any_protocol::socket&>;

  explicit channel(any_protocol::socket connected) : socket_(std::move(connected)) {}
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;

  [[nodiscard]] any_protocol::socket& socket() { return socket_; }
  // Null on a plain connection.
  [[nodiscard]] tls_stream* tls() { return tls_ ? &*tls_ : nullptr; }
  tls_stream& add_tls(asio::ssl::context& context) { return tls_.emplace(socket_, context); }

  template <class Token>
  auto read_some(std::span<char> into, Token&& token) {
    const asio::mutable_buffer buffer(into.data(), into.size());
    return tls_ ? tls_->async_read_some(buffer, std::forward<Token>(token))
                : socket_.async_read_some(buffer, std::forward<Token>(token));
  }

  template <class Token>
  auto write(std::string_view bytes, Token&& token) {
    const asio::const_buffer buffer(bytes.data(), bytes.size());
    return tls_ ? asio::async_write(*tls_, buffer, std::forward<Token>(token))
                : asio::async_write(socket_, buffer, std::forward<Token>(token));
  }

  // Closes the socket, which makes all pending operations fail.
  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  any_protocol::socket socket_;
  std::optional<tls_stream> tls_;
};

}  // namespace logchute
