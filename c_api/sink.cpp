#include "c_api/sink.h"

#include <charconv>
#include <span>

#include "shared/platform/platform.h"
#include "shared/platform/thread_id.h"
#include "shared/record/fields.h"
#include "shared/util/errno_keeper.h"
#include "shared/util/printable.h"
#include "sink/call_format.h"

namespace logchute::c_api {
namespace {

using detail::or_empty;

// The same line end and folder separators as spdlog uses.
#ifdef _WIN32
constexpr std::string_view line_end = "\r\n", folder_separators = "\\/";
#else
constexpr std::string_view line_end = "\n", folder_separators = "/";
#endif

detail::notice_callback notice_callback_of(const logchute_options& options) {
  if (options.on_notice == nullptr) return {};
  return [call = options.on_notice, context = options.notice_context](std::string_view text) {
    call(std::string(text).c_str(), context);
  };
}

queue_options queue_options_of(const logchute_options& given) {
  static_assert(LOGCHUTE_WAIT == static_cast<int>(when_full::wait) &&
                LOGCHUTE_BLOCK == static_cast<int>(when_full::block) &&
                LOGCHUTE_DROP == static_cast<int>(when_full::drop));
  if (given.when_full < LOGCHUTE_WAIT || given.when_full > LOGCHUTE_DROP) {
    throw error("when_full is " + std::to_string(given.when_full) +
                "; use LOGCHUTE_WAIT, LOGCHUTE_BLOCK or LOGCHUTE_DROP");
  }
  if (given.max_wait_ms < 0) throw error("max_wait_ms is negative; use 0 for the default");
  queue_options options{.limit = given.limit,
                        .group = std::string(or_empty(given.group)),
                        .when_full = static_cast<when_full>(given.when_full)};
  if (given.max_wait_ms != 0) options.max_wait = std::chrono::milliseconds(given.max_wait_ms);
  return options;
}

std::vector<std::string> command_of(const char* const* words) {
  std::vector<std::string> command;
  while (words != nullptr && *words != nullptr) command.emplace_back(*words++);
  return command;
}

detail::line_pattern pattern_of(const logchute_options& options) {
  detail::line_pattern pattern{.eol = std::string(line_end)};
  if (options.pattern != nullptr) pattern.pattern = options.pattern;
  if (!detail::collector_can_apply(pattern.pattern)) {
    throw error("the pattern \"" + printable(pattern.pattern) + "\" cannot be used; give one " +
                "with at most 128 flags, and without %o, %i, %u, %O or a width on %&");
  }
  return pattern;
}

// Asks the system only once in each thread, and again in a forked child.
std::size_t own_thread_id() {
  constinit thread_local std::size_t id = 0;
  constinit thread_local std::uint32_t forks_then = 0;
  const std::uint32_t forks_now = platform::forks.load(std::memory_order_relaxed);
  if (std::exchange(forks_then, forks_now) != forks_now || id == 0) id = platform::thread_id();
  return id;
}

// Returns false, having added nothing, if the field is invalid.
bool add_field(field_list& list, const logchute_field& given) {
  if (given.name == nullptr) return false;
  const auto add = [&](field_type type, std::string_view value) {
    list.add({given.name, type, value});
    return true;
  };
  const auto add_number = [&](field_type type, auto number) {
    char digits[32];
    return add(type, {digits, std::to_chars(digits, std::end(digits), number).ptr});
  };
  switch (given.type) {
    case LOGCHUTE_FIELD_STRING:
      return (given.value.string != nullptr || given.size == 0) &&
             add(field_type::string, {given.value.string, given.size});
    case LOGCHUTE_FIELD_INT:
      return add_number(field_type::integer, given.value.integer);
    case LOGCHUTE_FIELD_UINT:
      return add_number(field_type::integer, given.value.unsigned_integer);
    case LOGCHUTE_FIELD_DOUBLE:
      return add_number(field_type::floating, given.value.floating);
    case LOGCHUTE_FIELD_BOOL:
      return add(field_type::boolean, given.value.integer != 0 ? "true" : "false");
    default:
      return false;
  }
}

// Returns the index of the first invalid field, if there is one.
std::optional<std::size_t> add_fields(field_list& list, const logchute_call& call) {
  std::optional<std::size_t> invalid;
  for (std::size_t i = 0; i < call.field_count; ++i) {
    if (call.fields == nullptr) return i;
    if (!add_field(list, call.fields[i]) && !invalid) invalid = i;
  }
  return invalid;
}

}  // namespace
}  // namespace logchute::c_api

using namespace logchute;
using namespace logchute::c_api;

logchute_sink::logchute_sink(std::string_view queue, const logchute_options& options)
    : on_notice_(notice_callback_of(options)) {
  const detail::line_pattern pattern = pattern_of(options);
  std::string failure;
  writer_ = detail::log_writer::open(queue,
                                     {.queue = queue_options_of(options),
                                      .on_notice = on_notice_,
                                      .start_collector = command_of(options.start_collector),
                                      .crlf = line_end == "\r\n",
                                      .folder_separators = folder_separators},
                                     failure);
  if (!writer_) throw error(failure);
  style_ = writer_->style_for(pattern);
  if (style_ != nullptr) settings_ = detail::settings_of(style_->id);
}

void logchute_sink::write(const logchute_logger& logger, const logchute_call& call,
                          std::string_view message) {
  const detail::call_site site{or_empty(call.message_template),
                               call.file,
                               call.function,
                               call.file != nullptr ? std::max(call.line, 0) : 0,
                               static_cast<std::uint8_t>(call.level),
                               detail::call_site::preformatted,
                               detail::format_reason::none};
  const std::string_view name = logger.name;
  const bool is_usual = call.field_count == 0 && call.time_ns == 0 && call.thread == 0;
  if (!is_usual ||
      !detail::this_thread.try_write(settings_, site, std::string_view(), name, nullptr, message)) {
    write_slowly(site, name, call, message);
  }
}

LOGCHUTE_NEVER_INLINE void logchute_sink::write_slowly(const detail::call_site& site,
                                                       std::string_view logger,
                                                       const logchute_call& call,
                                                       std::string_view message) {
  if (style_ == nullptr) return;
  const errno_keeper keeper;
  field_list fields;
  const std::optional<std::size_t> invalid_field = add_fields(fields, call);

  detail::thread_state& caller = detail::this_thread;
  detail::log_call whole{
      .site = site,
      .logger = logger,
      .time_ns = call.time_ns != 0 ? std::optional(call.time_ns) : std::nullopt,
      .thread = call.thread != 0 ? static_cast<std::size_t>(call.thread) : own_thread_id(),
      .low_priority = caller.low_priority_depth != 0,
      .fields = fields.finish()};
  const auto text = detail::pack_of(message);
  // The fast path reuses the thread id of a cached call. So a call that names its own thread must
  // not be cached for the fast path.
  const bool may_be_repeated = call.thread == 0;
  if (!writer_->write(caller, {whole,
                               *style_,
                               text.types,
                               {},
                               detail::any_arguments(text),
                               {},
                               may_be_repeated,
                               caller.low_priority_depth})) {
    write_large(whole, message);
  }

  if (invalid_field) {
    throw error("the field at index " + std::to_string(*invalid_field) + " was left out, " +
                "because it has an unknown type or a NULL pointer");
  }
}

// The collector does not apply the line pattern to a record that is larger than one block of the
// queue. So this function formats the line itself.
void logchute_sink::write_large(detail::log_call& call, std::string_view message) {
  if (style_->pattern.pattern.empty()) {
    return writer_->write(detail::this_thread, call, message, nullptr, {});
  }
  if (!call.time_ns) call.time_ns = detail::real_time_source::system_ns();
  const std::chrono::nanoseconds time(*call.time_ns);
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const detail::call_site& site = call.site;
  const std::string line = detail::collectors_line(
      style_->pattern,
      {second.count(), static_cast<std::uint32_t>((time - second).count()), site.level, call.thread,
       call.logger, message, site.line, or_empty(site.file).data(), or_empty(site.function).data()},
      {});
  const detail::formatted_line formatted{line};
  writer_->write(detail::this_thread, call, message, &formatted, {});
}

void logchute_sink::listen_for_levels() {
  const std::int64_t process = detail::log_writer::fork_count();
  if (listening_process_.exchange(process) == process) return;
  try {
    auto started = std::make_unique<detail::level_watch>();
    started->start(*writer_, loggers_.for_level_listener());
    watch_ = std::move(started);
  } catch (const std::exception&) {
    listening_process_ = -1;
    throw;
  }
}

void logchute_sink::note_failed_call(const char* reason) {
  if (told_of_failed_call_.exchange(true)) return;
  detail::notify(on_notice_, std::string("a log call failed: ") + reason);
}
