#include "collector/render/line_pattern.h"

#include <fmt/format.h>
#include <spdlog/pattern_formatter.h>

#include "logchute/queue.h"

namespace logchute {
namespace {

// spdlog would copy a large message. So spdlog gets only the start of the message, followed by this
// marker. In the formatted line, render() replaces both with the whole message.
constexpr std::string_view rest_of_message{"\0logchute: the rest\0", 20};
constexpr std::size_t widest_padding = 64;  // spdlog's limit

// Prints %P, %E or %z from the record. spdlog itself would use the collector's pid and time zone.
class writer_flag final : public spdlog::custom_flag_formatter {
 public:
  writer_flag(char flag, const log_header& current) : flag_(flag), current_(current) {}

  void format(const spdlog::details::log_msg&, const std::tm&, spdlog::memory_buf_t& to) override {
    using side = spdlog::details::padding_info::pad_side;
    std::string text = value();
    const std::size_t spare = padinfo_.width_ - std::min(padinfo_.width_, text.size());
    const std::size_t before = padinfo_.side_ == side::center ? spare / 2 : spare;
    if (padinfo_.side_ != side::right) text.insert(0, before, ' ');
    if (spare != 0 || padinfo_.truncate_) text.resize(padinfo_.width_, ' ');
    to.append(text.data(), text.data() + text.size());
  }

  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<writer_flag>(flag_, current_);
  }

 private:
  [[nodiscard]] std::string value() const {
    if (flag_ == 'P') return std::to_string(current_.pid);
    if (flag_ == 'E') return std::to_string(current_.time_ns / 1'000'000'000);
    const int minutes = std::abs(current_.utc_offset / 60);
    return fmt::format("{}{:02}:{:02}", current_.utc_offset < 0 ? '-' : '+', minutes / 60,
                       minutes % 60);
  }

  char flag_;
  const log_header& current_;
};

// Returns the letter of each flag in the pattern. For example, "%-8l %v" gives "lv".
std::string flags_in(std::string_view pattern) {
  std::string flags;
  for (std::size_t at = 0; (at = pattern.find('%', at)) != std::string_view::npos; ++at) {
    at = pattern.find_first_not_of("-=0123456789", at + 1);
    if (at >= pattern.size()) break;
    const bool cuts = pattern[at] == '!' && pattern[at - 1] >= '0' && pattern[at - 1] <= '9';
    if (cuts && at + 1 < pattern.size()) ++at;
    flags += pattern[at];
  }
  return flags;
}

}  // namespace

void line_pattern::check(const std::string& pattern) {
  const std::string flags = flags_in(pattern);
  if (flags.find_first_of("v+") == std::string::npos) {
    throw error('"' + pattern + "\" leaves out the message; add %v, as in \"%T [%l] %v\"");
  }
  if (const std::size_t at = flags.find_first_of("oiuO&"); at != std::string::npos) {
    throw error(
        fmt::format("only the application can fill in %{}; set the pattern there", flags[at]));
  }
}

struct line_pattern::impl {
  // The formatter gets local times as if they were UTC, so the collector's own zone has no effect.
  spdlog::pattern_formatter formatter{spdlog::pattern_time_type::utc, ""};
  log_header current{};
  spdlog::memory_buf_t line;
  std::string source_file;  // copies, since spdlog needs strings that end in a null byte
  std::string source_function;
  std::string shortened;

  std::string_view format(const record& item, std::string_view message) {
    current = item.header;
    // Unsigned, so that times from a damaged record wrap instead of overflowing.
    const std::chrono::nanoseconds local(static_cast<std::int64_t>(
        static_cast<std::uint64_t>(std::max<std::int64_t>(current.time_ns, 0)) +
        static_cast<std::uint64_t>(std::int64_t{current.utc_offset} * 1'000'000'000)));

    spdlog::details::log_msg call;
    call.time += std::chrono::duration_cast<spdlog::log_clock::duration>(local);
    call.logger_name = {item.logger.data(), item.logger.size()};
    call.level = static_cast<spdlog::level::level_enum>(current.level);
    call.thread_id = static_cast<std::size_t>(current.thread);
    call.payload = {message.data(), message.size()};
    if (!item.extras.empty()) {
      const record_details details = details_of(item);
      call.source = {source_file.assign(details.source_file).c_str(), details.source_line,
                     source_function.assign(details.source_function).c_str()};
    }
    line.clear();
    formatter.format(call, line);
    if ((current.flags & log_flag::crlf) != 0) line.push_back('\r');
    line.push_back('\n');
    return {line.data(), line.size()};
  }
};

line_pattern::line_pattern(const std::string& pattern) : impl_(std::make_unique<impl>()) {
  for (const char flag : {'P', 'E', 'z'}) {
    impl_->formatter.add_flag<writer_flag>(flag, flag, impl_->current);
  }
  impl_->formatter.set_pattern(pattern);
  // A new formatter wrongly assumes that it has cached the date of time 0. Records from
  // logchute::writer have that time, so format another time first.
  impl_->format({.header = {.time_ns = 1'000'000'000}}, {});
}

line_pattern::~line_pattern() = default;

void line_pattern::render(const record& item, output& out) {
  if (item.message.size() < output::large_piece) [[likely]] {
    return out.append(impl_->format(item, item.message));
  }
  impl_->shortened.assign(item.message.substr(0, widest_padding)).append(rest_of_message);
  std::string_view line = impl_->format(item, impl_->shortened);
  for (std::size_t at = 0; (at = line.find(impl_->shortened)) != std::string_view::npos;) {
    out.append(line.substr(0, at));
    out.append(item.message);
    line.remove_prefix(at + impl_->shortened.size());
  }
  out.append(line);
}

}  // namespace logchute
