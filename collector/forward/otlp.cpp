// OTLP over HTTP, in binary protobuf.
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "collector/forward/http_backend.h"
#include "collector/forward/protobuf.h"
#include "collector/platform/files.h"
#include "shared/util/number.h"

namespace logchute {
namespace {

// The numbers of the fields in OpenTelemetry's schema, by message.
// clang-format off
namespace export_request { enum { resource_logs = 1 }; }
namespace resource_logs { enum { resource = 1, scope_logs = 2 }; }
namespace resource { enum { attributes = 1 }; }
namespace scope_logs { enum { scope = 1, log_records = 2 }; }
namespace scope { enum { name = 1 }; }
namespace log_record { enum { time = 1, severity = 2, severity_text = 3, body = 5, attributes = 6,
                              trace_id = 9, span_id = 10, observed_time = 11 }; }
namespace key_value { enum { key = 1, value = 2 }; }
namespace any_value { enum { string = 1, boolean = 2, integer = 3, floating = 4 }; }
namespace export_response { enum { partial_success = 1 }; }
namespace partial_success { enum { rejected = 1, message = 2 }; }
namespace rpc_status { enum { message = 2 }; }
// clang-format on

// TRACE, DEBUG, INFO, WARN, ERROR, FATAL and unspecified.
constexpr std::array<unsigned, 7> otlp_severities = {1, 5, 9, 13, 17, 21, 0};

// In OTLP's terms, a process is a "resource", and a logger is a "scope".
auto resource_of(const outgoing* each) {
  return std::tie(each->item.header.pid, each->item.process);
}
auto scope_of(const outgoing* each) { return each->item.logger; }

using outgoing_group = std::span<const outgoing* const>;

template <class Key, class Visit>
void each_group(outgoing_group records, Key key, Visit visit) {
  for (auto start = records.begin(); start != records.end();) {
    const auto end = std::find_if(start, records.end(),
                                  [&](const outgoing* each) { return key(each) != key(*start); });
    visit(outgoing_group(start, end));
    start = end;
  }
}

// Renames a field whose name is empty or is one of our own keys, as OTLP's keys must all differ.
void respell_as_attribute(std::string& name) {
  constexpr std::array<std::string_view, 6> ours = {"log.record.uid",   "thread.id",
                                                    "logchute.lost",    "code.file.path",
                                                    "code.line.number", "code.function.name"};
  if (name.empty()) name = "_";
  if (std::ranges::count(ours, name) != 0) name.insert(0, "fields.");
}

// Decodes a trace id or a span id. Returns an empty string unless the text has exactly `digits`
// hexadecimal digits, and not all of them are 0.
std::string id_from_hex(std::string_view text, std::size_t digits) {
  const bool valid = text.size() == digits && std::ranges::all_of(text, absl::ascii_isxdigit) &&
                     text.find_first_not_of('0') != std::string_view::npos;
  std::string bytes;
  for (std::size_t at = 0; valid && at < digits; at += 2) {
    bytes += static_cast<char>(to_number(text.substr(at, 2), 16).value_or(0));
  }
  return bytes;
}

struct otlp_encoder {
  protobuf::message_writer out;
  const std::string& host;
  std::string_view service_name;
  record_fields& fields;

  void add_resource(outgoing_group records) {
    const record& first = records.front()->item;
    out.message(export_request::resource_logs, [&] {
      out.message(resource_logs::resource, [&] {
        constexpr auto field = resource::attributes;
        const std::string_view service = service_name.empty() ? first.process : service_name;
        attribute(field, "service.name", service.empty() ? "unknown_service" : service);
        attribute(field, "host.name", host);
        if (first.header.pid != 0) attribute(field, "process.pid", first.header.pid);
        if (!first.process.empty()) attribute(field, "process.executable.name", first.process);
      });
      each_group(records, scope_of, [&](outgoing_group group) { add_scope(group); });
    });
  }

  void add_scope(outgoing_group records) {
    out.message(resource_logs::scope_logs, [&] {
      out.message(scope_logs::scope, [&] { out.string(scope::name, scope_of(records.front())); });
      for (const outgoing* each : records) {
        out.message(scope_logs::log_records, [&] { add_record(*each); });
      }
    });
  }

  void add_record(const outgoing& each) {
    const record& item = each.item;
    if (item.header.time_ns > 0) out.fixed64(log_record::time, item.header.time_ns);
    out.fixed64(log_record::observed_time, each.time_ns());
    out.number(log_record::severity, otlp_severities[static_cast<std::size_t>(item.header.level)]);
    out.string(log_record::severity_text, name_of(item.header.level));
    out.message(log_record::body, [&] { add_value(item.message); });

    constexpr auto field = log_record::attributes;
    attribute(field, "log.record.uid", each.id());
    if (item.header.thread != 0) attribute(field, "thread.id", item.header.thread);
    if (item.lost != 0) attribute(field, "logchute.lost", item.lost);
    if (const record_details details = details_of(item); details.source_line > 0) {
      attribute(field, "code.file.path", details.source_file);
      attribute(field, "code.line.number", details.source_line);
      attribute(field, "code.function.name", details.source_function);
    }
    if (each.without_fields) return;
    for (const logchute::field& logged : fields.of(item)) add_field(logged);
  }

  void add_field(const field& item) {
    const bool is_trace = item.name == "trace_id";
    if (is_trace || item.name == "span_id") {
      if (const std::string id = id_from_hex(item.value, is_trace ? 32 : 16); !id.empty()) {
        return out.bytes(is_trace ? log_record::trace_id : log_record::span_id, id);
      }
    }
    attribute(log_record::attributes, item.name, item);
  }

  template <class Value>
  void attribute(unsigned field, std::string_view key, const Value& value) {
    out.message(field, [&] {
      out.string(key_value::key, key);
      out.message(key_value::value, [&] { add_value(value); });
    });
  }
  void add_value(std::string_view text) { out.string(any_value::string, text); }
  void add_value(std::uint64_t number) { out.number(any_value::integer, number); }

  // OTLP's integers are int64, so an integer outside that range is sent as a string of its digits.
  void add_value(const field& item) {
    const auto whole =
        item.type == field_type::integer ? to_number<std::int64_t>(item.value) : std::nullopt;
    if (double number = 0; item.type == field_type::floating &&
                           absl::SimpleAtod({item.value.data(), item.value.size()}, &number)) {
      out.fixed64(any_value::floating, std::bit_cast<std::uint64_t>(number));
    } else if (whole) {
      add_value(static_cast<std::uint64_t>(*whole));
    } else if (item.type == field_type::boolean) {
      out.number(any_value::boolean, item.value == "true" ? 1 : 0);
    } else {
      add_value(item.value);
    }
  }
};

// OTLP allows a retry only for the first four of these statuses. The others mean a wrong URL or
// wrong credentials, and giving up would lose every record until someone corrects them. A 400 is
// never retried, because the receiver may have stored the valid records.
send_result send_result_of_status(unsigned status) {
  constexpr std::array<unsigned, 11> passing = {429, 502, 503, 504, 401, 403,
                                                404, 405, 407, 408, 415};
  if (status / 100 == 3 || std::ranges::count(passing, status) != 0) return send_result::again;
  return status == 413 ? send_result::too_large : send_result::refused;
}

// Recognises the answer of a Go server or of nginx to plain HTTP on a TLS port.
bool asks_for_tls(std::string_view body) {
  return body.starts_with("Client sent an HTTP request to an HTTPS server") ||
         body.find("<title>400 The plain HTTP request was sent to HTTPS port") != body.npos;
}

protobuf::value field_in(std::string_view message, unsigned field) {
  return protobuf::find(message, field).value_or(protobuf::value());
}

class otlp_backend final : public http_backend {
 public:
  using http_backend::http_backend;

 private:
  void encode(std::span<const outgoing> records) override {
    std::vector<const outgoing*> grouped;
    grouped.reserve(records.size());
    for (const outgoing& each : records) grouped.push_back(&each);
    std::ranges::stable_sort(grouped, {}, [](const outgoing* each) {
      return std::pair(resource_of(each), scope_of(each));
    });
    otlp_encoder encoder{protobuf::message_writer(body_), host_, options_.service_name, fields_};
    each_group(grouped, resource_of, [&](outgoing_group group) { encoder.add_resource(group); });
  }

  answer deliver(std::span<const outgoing> records) override {
    const backend_address& to = options_.backend;
    const http_reply reply = request("POST", to.query.empty() ? to.path : to.path + '?' + to.query,
                                     "application/x-protobuf", body_);
    const bool in_protobuf = reply.content_type.find("protobuf") != std::string::npos;
    if (reply.status / 100 != 2) {
      const std::string_view said =
          in_protobuf ? field_in(reply.body, rpc_status::message).bytes : reply.body;
      if (reply.status == 400 && !to.tls && asks_for_tls(reply.body)) {
        return failure(reply, send_result::again,
                       "this port needs TLS; start the URL with https://");
      }
      answer result = failure(reply, send_result_of_status(reply.status), std::string(said));
      result.should_back_off = result.of_the_rest == send_result::refused && reply.status != 400;
      return result;
    }
    if (reply.content_type.starts_with("text/html") && (reply.too_long || !reply.body.empty())) {
      return failure(reply, send_result::again, "that is a web page");
    }
    // The reply is too long to read. If it is protobuf, it may report rejected records, so all
    // count as refused. None is sent again, because some may have been stored.
    if (reply.too_long)
      return failure(reply, in_protobuf ? send_result::refused : send_result::taken, "");

    const std::string_view partial =
        in_protobuf ? field_in(reply.body, export_response::partial_success).bytes : "";
    const auto rejected =
        static_cast<std::int64_t>(field_in(partial, partial_success::rejected).number);
    std::string reason = quote(std::string(field_in(partial, partial_success::message).bytes));
    if (rejected <= 0) return {send_result::taken, reason};
    if (reason.empty()) reason = "the backend gave no reason";
    if (rejected >= std::ssize(records)) return {send_result::refused, reason};
    return {.reason = reason, .unnamed_refusals = static_cast<std::uint64_t>(rejected)};
  }

  const std::string host_ = platform::host_name();
  record_fields fields_{options_.dropped_fields, {respell_as_attribute}};
};

}  // namespace

std::unique_ptr<backend> make_otlp_backend(const forward_options& options) {
  return std::make_unique<otlp_backend>(options);
}

}  // namespace logchute
