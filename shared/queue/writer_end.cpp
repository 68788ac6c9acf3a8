#include "shared/queue/writer_end.h"

#include <charconv>

#include "shared/queue/appender.h"
#include "shared/util/printable.h"

namespace logchute {
namespace {

std::string message_for(const writer_end& end, const death_extra& death) {
  const bool died = end.known != death_extra::kind::unknown;
  std::string text = "process " + printable(end.name) + " (" + std::to_string(end.pid) + ") " +
                     (died ? "died: " + cause_of(death) : "ended without closing its log");
  if (end.count > 1) {
    text += ", as the last of " + std::to_string(end.count) + " that " +
            (died ? "died" : "ended so") + " since the previous record";
  }
  return text;
}

}  // namespace

std::string cause_of(const death_extra& death) {
  if (death.known == death_extra::kind::signal) {
    const std::string_view padded(death.signal_name, sizeof death.signal_name);
    const std::string name = printable(padded.substr(0, padded.find('\0')));
    return name.empty() ? "signal " + std::to_string(death.code) : name;
  }
  if (death.known != death_extra::kind::exit_code) return "";
  // On Windows, the exit code of a crashed process is its exception code. Such codes are usually
  // written in hexadecimal, as in 0xc0000005.
  const bool is_exception = death.code >> 31 != 0;
  char digits[16];
  char* const end = std::to_chars(digits, std::end(digits), death.code, is_exception ? 16 : 10).ptr;
  return (is_exception ? "exit code 0x" : "exit code ") + std::string(digits, end);
}

bool try_lock_slot(layout::writer_slot& slot, layout::owner_id owner) {
  using layout::writer_state::reporting;
  if (slot.id.load() != owner) return false;
  if (!slot.has_all_fields()) {  // release 0.2.0 wrote a long name over the fields after `name`
    slot.cause.store(0);
    slot.state.store(0);
    slot.name[sizeof slot.name - 1] = '\0';
  }
  if ((slot.state.fetch_or(reporting) & reporting) != 0) return false;
  if (slot.id.load() == owner) return true;
  unlock_slot(slot);
  return false;
}

void unlock_slot(layout::writer_slot& slot) {
  slot.state.fetch_and(static_cast<std::uint8_t>(~layout::writer_state::reporting));
}

std::optional<writer_end> writer_end::from(const layout::writer_slot& slot) {
  if (!slot.has_all_fields()) return {};
  const std::uint8_t state = slot.state.load(std::memory_order_acquire);
  const std::uint32_t cause = slot.cause.load(relaxed);
  if (cause == 0 && (state & layout::writer_state::marks_clean_end) == 0) return {};

  using kind = death_extra::kind;
  const std::string name(slot.name, sizeof slot.name);
  return writer_end{.writer = slot.id.load(relaxed),
                    .pid = slot.pid.load(relaxed),
                    .name = name.substr(0, name.find('\0')),
                    .known = cause == 0 ? kind::unknown
                             : (state & layout::writer_state::cause_is_exit_code) != 0
                                 ? kind::exit_code
                                 : kind::signal,
                    .code = cause};
}

death_extra::kind writer_end::kind_of_crash(std::uint32_t cause) {
  return platform::signal_name(static_cast<int>(cause)).empty() ? death_extra::kind::exit_code
                                                                : death_extra::kind::signal;
}

std::string writer_end::body(std::string_view last_records) const {
  death_extra death{.writer = writer, .code = code, .count = count, .known = known};
  if (known == death_extra::kind::signal) {
    platform::signal_name(static_cast<int>(code)).copy(death.signal_name, sizeof death.signal_name);
  }
  const extra_header extra{extra_tag::death,
                           static_cast<std::uint16_t>(sizeof death + last_records.size())};
  const loss_body now = loss_now(0);
  const log_header header{.time_ns = now.time_ns,
                          .pid = pid,
                          .utc_offset = now.utc_offset,
                          .level = known == death_extra::kind::unknown ? level::info : level::error,
                          .process_size = static_cast<std::uint16_t>(name.size()),
                          .logger_size = own_logger.size(),
                          .extras_size = static_cast<std::uint16_t>(sizeof extra + extra.size)};
  std::string bytes(bytes_of(header));
  bytes.append(name).append(own_logger).append(bytes_of(extra)).append(bytes_of(death));
  return bytes.append(last_records).append(message_for(*this, death));
}

bool writer_end::try_append(appender& out, std::string_view body) {
  return out.append({.kind = entry_kind::log, .urgent = true}, wait_policy::only_try(), {&body, 1});
}

}  // namespace logchute
