// The interface that each protocol implements: OpenSearch, OTLP and syslog. A backend makes one
// attempt to send; retrying is the job of delivery.h.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "collector/forward/backend_connection.h"
#include "collector/forward/forward_options.h"
#include "collector/render/record_fields.h"

namespace logchute {

struct outgoing {
  std::uint64_t queue = 0;  // the id of the queue that the record came from
  record item;
  bool without_fields = false;  // the backend has refused the record with its fields

  [[nodiscard]] bool sends_fields() const { return !without_fields && has_fields(item); }

  // An id that is unique across all machines, and the same on every attempt.
  [[nodiscard]] std::string id() const;
  // The record's time, or the current time if it has none.
  [[nodiscard]] std::int64_t time_ns() const;
};

enum class send_result : std::uint8_t {
  taken,
  again,                 // retry: the failure is not caused by the record
  again_at_once,         // retry without waiting: the record will be encoded differently
  again_without_fields,  // the record's fields may be why it was refused
  refused,               // permanently
  too_large,             // the request was too large; a smaller one may work
};

// The result of one attempt: a result for each record in `exceptions`, and one for all the rest.
struct answer {
  struct exception {
    std::size_t index;
    send_result what;  // never `taken` or `too_large`
    std::string reason;
  };

  send_result of_the_rest = send_result::taken;
  std::string reason;                 // if of_the_rest is `taken`, this is a warning
  std::vector<exception> exceptions;  // by rising index
  // How many of the `taken` records were refused, if the backend does not say which ones.
  std::uint64_t unnamed_refusals = 0;
  bool should_back_off = false;  // wait before the next request, even if none is retried
  std::chrono::nanoseconds retry_after{};
};

// A batch takes no more records once it reaches one of these limits.
struct batch_limits {
  std::size_t bytes = MiB;
  std::size_t records = 5000;
  // How long a batch waits for more records. Meanwhile, send_early() gets the records so far.
  std::chrono::seconds window{0};
};

// Only one thread at a time may use a backend, but any thread may call interrupt(). A thrown
// logchute::error means that all the records should be sent again.
class backend {
 public:
  explicit backend(const forward_options& options) : options_(options), link_(options) {}
  virtual ~backend() = default;

  [[nodiscard]] virtual batch_limits limits() const { return {}; }
  // Gets the records of a batch that is still growing. send() later gets the whole batch.
  virtual void send_early(std::span<const outgoing> /*records*/) {}
  virtual answer send(std::span<const outgoing> records) = 0;

  void interrupt() { link_.interrupt(); }

 protected:
  const forward_options options_;
  backend_connection link_;
};

std::unique_ptr<backend> make_backend(const forward_options& options);

std::unique_ptr<backend> make_opensearch_backend(const forward_options& options);
std::unique_ptr<backend> make_otlp_backend(const forward_options& options);
std::unique_ptr<backend> make_syslog_backend(const forward_options& options);

// The answer for a request that is over `limit`, and so is not sent at all.
answer over_the_limit(std::uint64_t limit);

}  // namespace logchute
