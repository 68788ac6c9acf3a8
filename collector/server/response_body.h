// The bodies of responses that are sent over time: a subscription, one record's message, and the
// answer to a query.
#pragma once

#include <absl/time/clock.h>
#include <fmt/format.h>

#include "collector/render/json.h"
#include "collector/server/encoding.h"
#include "collector/subscribe/record_loan.h"

namespace logchute {

// Each response_body is used by only one of the server's threads.
class response_body {
 public:
  using state = subscriber::state;

  virtual ~response_body() = default;

  // Adds about `room` bytes of the body to `out`.
  virtual state fill(std::size_t room, wire& out) = 0;
  // After fill() returns `idle`, call fill() again at due(), or when the body calls wake(). The
  // body may call wake() on any thread.
  virtual void on_wake(const std::function<void()>& /*wake*/) {}
  [[nodiscard]] virtual instant due() const { return {}; }
};

// Returns when a subscription that ends at `until_ns` may close. That is a little later, so that
// log calls which are under way can finish.
inline instant closing_time(std::optional<std::int64_t> until_ns) {
  if (!until_ns) return instant::max();
  const absl::Duration left = absl::FromUnixNanos(*until_ns) - absl::Now() + absl::Seconds(1);
  return std::chrono::steady_clock::now() +
         absl::ToChronoNanoseconds(std::min(left, absl::Hours(1'000'000)));
}

// The body of a subscription's response. Destroying it ends the subscription.
class subscription_body final : public response_body {
 public:
  subscription_body(hub& from, std::shared_ptr<subscriber> joined, const subscription& request)
      : hub_(from),
        subscriber_(std::move(joined)),
        frames_(request.frames),
        cursors_(request.cursors),
        details_(request.details),
        closes_(closing_time(request.wanted.until_ns)),
        reached_(request.after) {}
  ~subscription_body() override { hub_.unsubscribe(*subscriber_); }

  state fill(std::size_t room, wire& out) override {
    const instant now = std::chrono::steady_clock::now();
    if (now >= closes_) try_to_close(now);
    frame_batch taken;
    // JSON is longer than the entries that it comes from.
    const state result = subscriber_->take(frames_ ? room : room / 2, now, taken);
    if (frames_) {
      encode_frames(taken, out);
    } else {
      encode_json(taken, details_, out);
      if (cursors_) add_cursor_line(taken, out);
    }
    return result;
  }

  void on_wake(const std::function<void()>& wake) override { subscriber_->on_wake(wake); }
  [[nodiscard]] instant due() const override {
    return std::min(subscriber_->heartbeat_due(), closes_);
  }

 private:
  void try_to_close(instant now) {
    if (!published_) published_ = hub_.host().barrier();
    if (published_()) {
      subscriber_->finish(frame_kind::end);
      closes_ = instant::max();  // the subscriber may have to catch up before it ends
    } else {
      closes_ = now + std::chrono::milliseconds(10);
    }
  }

  void add_cursor_line(const frame_batch& taken, wire& out) {
    if (taken.frames.empty()) return;
    for (const frame_batch::frame& each : taken.frames) reached_.advance(each.after);
    out.copy(fmt::format("{{\"cursor\":\"{}\"}}\n", reached_.text()));
  }

  hub& hub_;
  std::shared_ptr<subscriber> subscriber_;
  bool frames_;
  bool cursors_;
  bool details_;
  instant closes_;
  std::function<bool()> published_;  // tells whether all records from before closes_ are published
  cursor reached_;
};

// The body that sends one record's message. `bytes` must lie in the borrowed record. The body ends
// early if the collector is short of memory.
class download_body final : public response_body {
 public:
  download_body(record_loan borrowed, std::string_view bytes)
      : loan_(std::move(borrowed)), rest_(bytes) {}

  state fill(std::size_t room, wire& out) override {
    record_batch_ptr owner = loan_.owner.lock();
    if (!owner) return state::finished;
    out.keep(std::move(owner));
    out.refer(rest_.substr(0, room));
    rest_.remove_prefix(std::min(room, rest_.size()));
    return rest_.empty() ? state::finished : state::busy;
  }

 private:
  record_loan loan_;
  std::string_view rest_;
};

// The body that sends a query's answer. Until the answer is ready it sends spaces, because only a
// write shows that the client has left. Destroying it stops the query.
class query_body final : public response_body {
 public:
  static constexpr std::chrono::milliseconds heartbeat{100};

  explicit query_body(std::shared_ptr<running_query> query) : query_(std::move(query)) {}
  ~query_body() override { query_->abandon(); }

  state fill(std::size_t room, wire& out) override {
    if (auto outcome = query_->take_outcome()) {
      answer_ = outcome->failure.empty() ? std::move(outcome->answer) : json_of(outcome->failure);
    }
    if (answer_.empty()) {
      out.copy(" ");
      due_ = std::chrono::steady_clock::now() + heartbeat;
      return state::idle;
    }
    const std::string_view piece = std::string_view(answer_).substr(sent_, room);
    out.copy(piece);
    sent_ += piece.size();
    return sent_ == answer_.size() ? state::finished : state::busy;
  }

  void on_wake(const std::function<void()>& wake) override { query_->on_wake(wake); }
  [[nodiscard]] instant due() const override { return due_; }

 private:
  static std::string json_of(std::string_view failure) {
    return printed_by([&](output& out) {
      out.append("{");
      append_json_member({"error", field_type::string, failure}, out);
      out.append("}\n");
    });
  }

  std::shared_ptr<running_query> query_;
  std::string answer_;
  std::size_t sent_ = 0;
  instant due_;
};

}  // namespace logchute
