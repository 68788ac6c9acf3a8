// A logchute::context scope adds one field to every record that its thread logs. Each thread has a
// linked list (the "chain") of these values, innermost scope first. An inner value hides an outer
// value with the same name. A value has two owners, its scope and its thread, because a scope may
// end on another thread.
#include "logchute/detail/context_chain.h"

#include <atomic>
#include <string>

#include "sink/call_fields.h"
#include "sink/joined_fields.h"

namespace logchute::detail {

struct context_value {
  field_list storage;
  std::string_view list;  // the encoded field, as a list of one, inside `storage`
  std::string_view name;
  context_value* outer = nullptr;
  bool has_had_namesake = false;  // whether an inner scope has used the same name
  std::atomic<int> owners = 2;    // the scope and the thread

  // Whether the scope has ended. Only the thread that made the value may call this function. That
  // thread is still an owner, so a count of 1 in `owners` means that the scope has ended.
  [[nodiscard]] bool has_ended() const { return owners.load(std::memory_order_relaxed) == 1; }
  void release() {
    if (owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }
};

namespace {

class chain_use {
 public:
  explicit chain_use(const context_chain& chain)
      : chain_(chain), nested_(std::exchange(chain.in_use, true)) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  chain_use(const chain_use&) = delete;
  chain_use& operator=(const chain_use&) = delete;
  ~chain_use() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    chain_.in_use = nested_;
  }

  // Whether we are in a signal handler that has interrupted another use of the chain.
  [[nodiscard]] bool is_nested() const { return nested_; }

 private:
  const context_chain& chain_;
  bool nested_;
};

// Returns the innermost value with this name whose scope has not ended, or null.
context_value* find_value(const context_chain& chain, std::string_view name) {
  context_value* each = chain.innermost;
  while (each != nullptr && (each->name != name || each->has_ended())) each = each->outer;
  return each;
}

// Calls visit(list) for each of the thread's context values that has not ended and is not hidden.
// It starts at the innermost, and stops when visit() returns false.
template <class Visit>
bool each_value(const context_chain& chain, Visit visit) {
  const chain_use use(chain);
  for (const context_value* each = chain.innermost; each != nullptr; each = each->outer) {
    if (each->has_ended() || (each->has_had_namesake && find_value(chain, each->name) != each))
      continue;
    if (!visit(each->list)) return false;
  }
  return true;
}

template <class Predicate>
void remove_values(context_chain& chain, Predicate is_removed) {
  const chain_use use(chain);
  if (use.is_nested()) return;
  for (context_value** link = &chain.innermost; *link != nullptr;) {
    context_value* const each = *link;
    if (is_removed(*each)) {
      *link = each->outer;
      std::atomic_signal_fence(std::memory_order_seq_cst);
      each->release();
    } else {
      link = &each->outer;
    }
  }
}

void remove_ended(context_chain& chain) {
  remove_values(chain, [](const context_value& each) { return each.has_ended(); });
}

}  // namespace

context_value* context_chain::begin(std::string_view name, argument_type type,
                                    std::string_view text) {
  auto value = std::make_unique<context_value>();
  value->storage.add({name, field_type_of(type), text});
  value->list = value->storage.finish();
  each_field(value->list, [&](const field& stored) { value->name = stored.name; });

  remove_ended(*this);  // free the values whose scopes ended on other threads
  const chain_use use(*this);
  if (context_value* hidden = find_value(*this, value->name)) hidden->has_had_namesake = true;
  value->outer = innermost;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return innermost = value.release();
}

void context_chain::end(context_value* value) noexcept {
  value->release();
  remove_ended(*this);
}

void context_chain::clear() noexcept {
  remove_values(*this, [](const context_value&) { return true; });
}

std::size_t context_chain::try_put(const kept_block& block, std::size_t body_size) const noexcept {
  char* const body = block.next_body();
  const std::size_t list_at = body_size + sizeof(std::uint32_t);
  std::size_t size = list_at;
  const bool fits = block.has_room(size) && each_value(*this, [&](std::string_view list) {
                      if (!block.has_room(size + list.size())) return false;
                      put(body + std::exchange(size, size + list.size()), list);
                      return true;
                    });
  if (!fits) return 0;
  store(body + body_size, static_cast<std::uint32_t>(size - list_at));
  return size;
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the used part of small_ is read
joined_fields::joined_fields(std::string_view own, const context_chain& context,
                             std::string_view mdc, std::size_t room)
    : large_(room), view_(own) {
  if (context.innermost == nullptr && mdc.empty() && own.size() <= room) return;
  std::size_t size = 0;
  if (own.empty() && mdc.empty() && each_value(context, [&](std::string_view list) {
        if (size + list.size() > std::min(small_.size(), room)) return false;
        put(small_.data() + std::exchange(size, size + list.size()), list);
        return true;
      })) {
    view_ = {small_.data(), size};
    return;
  }
  large_.add_all(own);
  each_value(context, [&](std::string_view list) {
    large_.add_all(list);
    return true;
  });
  add_mdc(large_, mdc);
  view_ = large_.finish();
}

}  // namespace logchute::detail
