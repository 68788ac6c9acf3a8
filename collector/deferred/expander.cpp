#include "collector/deferred/expander.h"

#include <algorithm>

#include "shared/queue/observer.h"
#include "shared/record/log_format.h"
#include "shared/util/hash.h"
#include "shared/util/utf8.h"
#include "sink/call_fields.h"

namespace logchute {
namespace {

using detail::argument_type;

// An entry of kind `deferred` starts like a log entry. In place of the text, it has:
//
//   types | 8 bytes per argument (its value, or a string's size) | the strings' bytes | format
//
// Each size is read from the body only once, since a faulty writer may be changing it.
struct deferred_body {
  log_header header;
  std::size_t prefix_size;  // the size of everything before a log entry's text
  detail::argument_types types;
  argument_values args;
  std::size_t strings_size;
  std::string_view format;

  LOGCHUTE_ALWAYS_INLINE bool read(std::string_view body) {
    if (body.size() < sizeof(log_header)) return false;
    header = load<log_header>(body.data());
    prefix_size = sizeof header + header.process_size + header.logger_size + header.extras_size;
    if (prefix_size + sizeof types > body.size()) return false;
    types = load<detail::argument_types>(body.data() + prefix_size);
    const std::size_t count = (std::bit_width(types) + 3) / 4;
    const std::size_t values_at = prefix_size + sizeof types;
    const std::size_t strings_at = values_at + 8 * count;
    if (strings_at > body.size()) return false;

    std::string_view rest = body.substr(strings_at);
    for (std::size_t i = 0; i < count; ++i) {
      const auto bits = args.bits[i] = load<std::uint64_t>(body.data() + values_at + 8 * i);
      const argument_type type = detail::type_at(types, i);
      if (type == argument_type::none || type > argument_type::string) return false;
      if (type != argument_type::string) continue;
      if (bits > rest.size()) return false;
      args.strings[i] = rest.data();
      rest.remove_prefix(static_cast<std::size_t>(bits));
    }
    strings_size = body.size() - strings_at - rest.size();
    format = rest;
    return true;
  }
};

// Removes a call's arguments from `bytes`. Returns the size of their strings, or nothing if they
// are not all there.
LOGCHUTE_ALWAYS_INLINE std::optional<std::size_t> take_arguments(std::string_view& bytes,
                                                                 detail::argument_types types,
                                                                 argument_values& args) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  std::size_t strings_size = 0;
  for (std::size_t i = 0; types != 0; ++i, types >>= 4) {
    if (detail::type_at(types, 0) < argument_type::string) {
      if (end - at < 8) return {};
      args.bits[i] = load<std::uint64_t>(std::exchange(at, at + 8));
      continue;
    }
    if (end - at < 4) return {};
    const auto size = load<std::uint32_t>(std::exchange(at, at + 4));
    if (size > static_cast<std::size_t>(end - at)) return {};
    args.bits[i] = size;
    args.strings[i] = std::exchange(at, at + size);
    strings_size += size;
  }
  bytes = {at, end};
  return strings_size;
}

// A call whose message and fields together are no larger than this cannot exceed any limit of a
// field_list.
constexpr std::size_t most_without_limits = field_list::longest_value;

// Appends an empty log entry, which decode() reports as a damaged record.
void append_damage(const entry& unformatted, byte_buffer& out) {
  append_entry(out, {unformatted.header.order, 0, entry_kind::log, 0, 0});
}

constexpr int place_bits = 10;

}  // namespace

LOGCHUTE_ALWAYS_INLINE const expander::known_call* expander::call_at(
    const entry& call, const call_surroundings& block) {
  if (call.body.size() < sizeof(call_head)) return nullptr;
  if (places_.empty()) places_.resize(1 << place_bits);

  const auto head = load<call_head>(call.body.data());
  const auto entry_at = static_cast<std::uint32_t>(call.bytes().data() - block.start) / 8;
  const std::uint64_t definitions_at =
      std::uint64_t{entry_at + head.context_at} << 32 | (entry_at + head.site_at);
  known_place& place =
      places_[mix_bits(definitions_at + 3 * block.checksum_seed) >> (64 - place_bits)];
  if (place.definitions_at != definitions_at || place.block_use != block.checksum_seed ||
      place.queue_identity != block.queue_identity || block.queue_identity == 0) [[unlikely]] {
    const known_call* found = find_call(call, block);
    if (found == nullptr) return nullptr;
    place = {block.queue_identity, block.checksum_seed, definitions_at, found};
  }
  return place.call;
}

std::optional<expander::call_parts> expander::parts_of(const entry& call,
                                                       const call_surroundings& block) {
  const known_call* const known = call_at(call, block);
  if (known == nullptr) return {};
  argument_values args;
  std::string_view rest = call.body.substr(sizeof(call_head));
  const auto list = take_arguments(rest, known->types, args)
                        ? read_field_list(call.header.flags, rest)
                        : std::nullopt;
  if (!list) return {};
  return call_parts{{{call.body.data(), rest.data()}, *list}, known->plan, !known->mdc.empty()};
}

LOGCHUTE_ALWAYS_INLINE void expander::known_call::append(
    const entry& call, const argument_values& args, std::size_t room,
    const detail::entry_template::own_fields& fields, byte_buffer& out) const {
  layout.append(
      call, room,
      [&](char* to, char* places) {
        return plan != nullptr ? plan->put_at(to, args, places) : put(to, {args.strings[0], room});
      },
      fields, out);
}

void expander::operator()(const entry& unformatted, const call_surroundings& block,
                          byte_buffer& out) {
  if (unformatted.header.kind != entry_kind::call) return expand_deferred(unformatted, out);
  const entry& call = unformatted;
  const known_call* const known = call_at(call, block);
  if (known == nullptr) return append_damage(call, out);

  argument_values args;
  std::string_view rest = call.body.substr(sizeof(call_head));
  const auto strings_size = take_arguments(rest, known->types, args);
  if (!strings_size) return append_damage(call, out);
  const std::size_t room =
      known->plan != nullptr ? known->plan->room(*strings_size) : *strings_size;
  if (room > most_without_limits || known->needs_list ||
      (call.header.flags & entry_flag::has_fields) != 0) [[unlikely]] {
    return append_with_list(*known, call, args, room, rest, out);
  }
  known->append(call, args, room, {}, out);
}

LOGCHUTE_NEVER_INLINE void expander::append_with_list(const known_call& known, const entry& call,
                                                      const argument_values& args, std::size_t room,
                                                      std::string_view after_arguments,
                                                      byte_buffer& out) {
  const auto list = read_field_list(call.header.flags, after_arguments);
  if (!list) return append_damage(call, out);
  detail::entry_template::own_fields fields{*list, false};
  if (known.needs_list || room + list->size() > most_without_limits) {
    fields_.clear();
    if (known.plan != nullptr) known.plan->add_fields(args, scratch_.room(room), fields_);
    fields_.add_all(*list);
    detail::add_mdc(fields_, known.mdc);
    fields = {fields_.finish(), true};
  }
  known.append(call, args, room, fields, out);
}

const expander::known_call* expander::find_call(const entry& call, const call_surroundings& block) {
  const auto head = load<call_head>(call.body.data());
  const std::string_view context = find_definition(call, block, head.context_at).value_or("");
  const std::string_view site = find_definition(call, block, head.site_at).value_or("");
  const std::uint64_t key = hash(site, hash(context));
  const auto known = calls_.find(key);
  if (known != calls_.end() && known->second->site == site && known->second->context == context)
    return known->second.get();

  // A known_call holds about four copies of the definitions' text.
  const std::size_t size = sizeof(known_call) + 4 * (context.size() + site.size());
  if (memory_ + size > memory_limit || known != calls_.end()) forget_all();

  // Copy the definitions before parsing them, since a writer may be changing the block.
  auto fresh = std::make_unique<known_call>();
  fresh->context = context;
  fresh->site = site;
  const auto defined = detail::defined_call::read(fresh->context, fresh->site);
  if (!defined || !defined->site.has_valid_types()) return nullptr;
  const bool preformatted = defined->site.preformatted != 0;
  fresh->types = defined->site.stored_types();
  fresh->plan = preformatted ? nullptr : &plan_for({defined->format, fresh->types, defined->names});
  fresh->mdc = defined->mdc;
  fresh->needs_list = !fresh->mdc.empty() || (!preformatted && fresh->plan->needs_list());
  fresh->layout.prepare(*defined, preformatted ? "" : fresh->plan->printed_fields());
  memory_ += size;
  return (calls_[key] = std::move(fresh)).get();
}

void expander::forget_all() {
  std::ranges::fill(places_, known_place{});
  calls_.clear();  // the calls point to the plans, so clear both
  plans_.clear();
  latest_ = nullptr;
  memory_ = 0;
}

void expander::expand_deferred(const entry& deferred, byte_buffer& out) {
  entry_header header = deferred.header;
  header.kind = entry_kind::log;
  deferred_body body;
  if (!body.read(deferred.body)) return append_damage(deferred, out);
  const format_plan& plan = plan_for({body.format, body.types, {}});

  const std::size_t room = plan.room(body.strings_size);
  const bool needs_list = plan.needs_list() || room > most_without_limits;
  extras_.clear();
  append_extra(extras_, extra_tag::format,
               body.format.substr(0, cut_near(body.format, longest_template)));
  const std::size_t places_at = extras_.size() + sizeof(extra_header);
  if (needs_list) {
    fields_.clear();
    plan.add_fields(body.args, scratch_.room(room), fields_);
    append_extra(extras_, extra_tag::fields, fields_.finish());
  } else {
    append_extra(extras_, extra_tag::printed_fields, plan.printed_fields());
  }
  // Leave out the format string and the fields if the extras would exceed 64 KiB. That happens only
  // with a source location of many KiB.
  if (body.header.extras_size + extras_.size() > UINT16_MAX) extras_.clear();
  body.header.extras_size += static_cast<std::uint16_t>(extras_.size());

  char* const start = out.room(sizeof header + body.prefix_size + extras_.size() + room + 8);
  char* const added = put(store(start + sizeof header, body.header),
                          deferred.body.substr(0, body.prefix_size).substr(sizeof body.header));
  char* const end = plan.put_at(put(added, extras_), body.args,
                                needs_list || extras_.empty() ? nullptr : added + places_at);
  store(end, std::uint64_t{0});  // the padding
  header.size = static_cast<std::uint32_t>(end - start - sizeof header);
  put_header(start, header);
  out.end_at(start + entry_size(header.size));
}

const format_plan& expander::plan_for(const detail::typed_format& format) {
  if (latest_ != nullptr && latest_->is_for(format)) return *latest_;
  const std::uint64_t key = hash(format.format, hash(format.names, format.types));
  const auto known = plans_.find(key);
  if (known != plans_.end() && known->second->is_for(format))
    return *(latest_ = known->second.get());

  auto plan = std::make_unique<format_plan>(format);
  ++formats_parsed_;
  const std::size_t size = plan->footprint() + 64;  // 64 for the map's node
  if (memory_ + size > memory_limit || known != plans_.end()) forget_all();
  memory_ += size;
  return *(latest_ = (plans_[key] = std::move(plan)).get());
}

std::uint64_t visit_waiting_records(const mapped_queue& queue,
                                    const std::function<void(std::string_view)>& visit) {
  expander expand;
  return visit_waiting(queue, visit, std::ref(expand));
}

}  // namespace logchute
