#include "collector/render/record_fields.h"

#include <unordered_map>

#include "collector/render/json.h"
#include "shared/util/glob.h"

namespace logchute {

// Returns the name as valid UTF-8, changed to follow `rules_` if they have a respell function.
LOGCHUTE_ALWAYS_INLINE std::string_view record_fields::output_name(std::string_view name) {
  const auto is_ascii = [](char byte) { return (byte & 0x80) == 0; };
  if (rules_.respell == nullptr && std::ranges::all_of(name, is_ascii)) return name;
  std::string& copy = copies_.emplace_front(as_utf8(name));
  if (rules_.respell != nullptr) rules_.respell(copy);
  return std::string_view(copy).substr(0, rules_.longest);
}

std::span<const field> record_fields::of(const record& item) {
  if (item.extras.empty()) return {};
  result_.clear();
  copies_.clear();
  each_field(item, [&](const field& logged) {
    if (!dropped_.empty() && matches_any(dropped_, logged.name)) return;
    result_.push_back({output_name(logged.name), logged.type, logged.value});
  });
  if (may_have_repeats()) rename_repeats();
  return result_;
}

bool record_fields::may_have_repeats() const {
  constexpr std::size_t most_to_compare = 32;
  if (result_.size() > most_to_compare) return true;
  for (std::size_t i = 1; i < result_.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (result_[i].name == result_[j].name) return true;
    }
  }
  return false;
}

void record_fields::rename_repeats() {
  struct owner {
    std::size_t index;
    unsigned last_number = 1;
  };
  const std::vector<field> all = std::exchange(result_, {});
  std::unordered_map<std::string_view, owner> owners;
  for (std::size_t i = 0; i < all.size(); ++i) owners.emplace(all[i].name, owner{i});

  for (std::size_t i = 0; i < all.size(); ++i) {
    field each = all[i];
    owner& first = owners.at(each.name);
    if (first.index != i) {
      if (each.type == all[first.index].type && each.value == all[first.index].value) continue;
      std::string& name = copies_.emplace_front();
      do {
        const std::string suffix = '_' + std::to_string(++first.last_number);
        name.assign(each.name.substr(0, rules_.longest - suffix.size())).append(suffix);
      } while (!owners.emplace(name, owner{i}).second);
      each.name = name;
    }
    result_.push_back(each);
  }
}

bool has_fields(const record& item) {
  bool any = false;
  each_field(item, [&](const field&) { any = true; });
  return any;
}

}  // namespace logchute
