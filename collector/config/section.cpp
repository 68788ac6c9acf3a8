#include "collector/config/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "collector/base/edit_distance.h"
#include "collector/base/report.h"
#include "shared/util/paths.h"

namespace logchute {
namespace {

const option_spec* option_for(const option_set& options, const std::string& key) {
  const auto found = std::ranges::find(options.specs(), "--" + key, &option_spec::long_name);
  return found == options.specs().end() ? nullptr : &*found;
}

std::string unknown_key(const std::string& key, const option_set& options) {
  std::string nearest;
  std::size_t least = std::max<std::size_t>(key.size() / 2, 2) + 1;
  for (const option_spec& option : options.specs()) {
    const std::string name = option.long_name().substr(2);
    // Suggest "rotate-size" for "size", although their edit distance is large.
    const bool part = name.starts_with(key + '-') || name.ends_with('-' + key);
    if (const std::size_t distance = part ? 2 : edit_distance(key, name); distance < least) {
      least = distance;
      nearest = name;
    }
  }
  return "there is no such key here; " +
         (nearest.empty() ? "`man logchute` lists the keys" : "did you mean " + nearest + '?');
}

std::string path_from(const std::string& folder, const std::string& typed) {
  if (folder.empty() || typed.empty() || typed == "-") return typed;
  if (std::ranges::any_of(typed, [](unsigned char byte) { return byte < ' '; })) {
    throw error("a backslash has made a control character; put the path in 'single quotes'");
  }
  if (typed.starts_with("~/")) throw error("~ means nothing in a file; write the whole path");
  return to_utf8(to_path(folder) / to_path(typed));
}

}  // namespace

const setting* section::find(std::string_view key) const {
  const auto found = std::ranges::find(settings, key, &setting::key);
  return found == settings.end() ? nullptr : &*found;
}

section section::over(const section& base) const {
  section merged{where.empty() ? base.where : where, base.settings};
  std::erase_if(merged.settings, [&](const setting& each) { return find(each.key) != nullptr; });
  for (setting each : settings) {
    // A table's drop-field adds to the outer setting, and does not replace it. Otherwise a table
    // could reveal a field that the whole queue drops.
    const setting* outer = base.find(each.key);
    if (outer != nullptr && !each.where.empty() && each.key.ends_with("drop-field")) {
      each.values.insert(each.values.end(), outer->values.begin(), outer->values.end());
    }
    merged.settings.push_back(std::move(each));
  }
  return merged;
}

section section::only(const option_set& options) const {
  section kept = *this;
  std::erase_if(kept.settings, [&](const setting& each) { return !option_for(options, each.key); });
  return kept;
}

section section::without(const option_set& options) const {
  section kept = *this;
  std::erase_if(kept.settings, [&](const setting& each) { return option_for(options, each.key); });
  return kept;
}

void diagnostics::add(const std::string& label, const std::string& text) {
  if (!label.empty() && !label.starts_with("--")) wrong_usage_ = false;
  const std::string line = label.empty() ? text : label + ": " + text;
  // A wrong setting that several tables inherit is reported only once.
  if (std::ranges::count(lines_, line) == 0) lines_.push_back(line);
}

void diagnostics::check(const std::string& label, const std::function<void()>& action) {
  try {
    action();
  } catch (const usage_error& failure) {
    add(label, failure.what());
  } catch (const error& failure) {
    wrong_usage_ = false;
    add(label, failure.what());
  }
}

void diagnostics::throw_if_any() const {
  if (lines_.empty()) return;
  std::for_each(lines_.begin(), lines_.end() - 1, report);
  if (wrong_usage_) throw usage_error(lines_.back());
  throw error(lines_.back());
}

bool diagnostics::refused(const setting* given) const {
  return given != nullptr && std::ranges::any_of(lines_, [&](const std::string& line) {
           return line.starts_with(given->label() + ": ");
         });
}

void diagnostics::note_use(const setting* given, bool used, const std::string& why_not) {
  if (given == nullptr) return;
  std::string& why = unused_.emplace(given->label(), why_not).first->second;
  if (used) why.clear();
}

void diagnostics::report_warnings(bool flags_only) const {
  for (const std::string& warning : warnings_) report(warning);
  for (const auto& [label, why] : unused_) {
    if (why.empty() || (flags_only && !label.starts_with("--"))) continue;
    report(fmt::format("{}: this has no effect {}", label, why));
  }
}

void apply(const section& given, const option_set& options, diagnostics& found,
           const std::vector<std::string>& tabled) {
  for (const setting& each : given.settings) {
    found.check(each.label(), [&] {
      const option_spec* option = option_for(options, each.key);
      if (option == nullptr) throw error(unknown_key(each.key, options));
      if (!each.tables.empty()) {
        if (std::ranges::count(tabled, each.key) == 0) {
          throw error("this is a key, not a table; write " + each.key + " = VALUE");
        }
      } else if (each.values.size() != 1 && option->form != option_spec::shape::list) {
        throw error("this takes one value, not a list");
      }
      // A key may have two names, such as "size" and "queue-size" in a [[queue]] table.
      if (const setting* first = given.find(each.key);
          first != &each && option->form != option_spec::shape::list) {
        throw error("it is set at " + first->where + " too, under another name; keep one");
      }
      for (const std::string& value : each.values) {
        option->parse(option->takes_path() ? path_from(each.folder, value) : value);
      }
    });
  }
}

void add_misplaced(option_set& inner, const option_set& outer) {
  for (const option_spec& option : outer.specs()) {
    if (option_for(inner, option.long_name().substr(2)) != nullptr) continue;
    inner.add({.names = option.names,
               .parse =
                   [](const std::string&) {
                     throw error(
                         "this key is not for the table that it is in; move it above that table");
                   },
               .form = option_spec::shape::list});
  }
}

section with_prefix(section given, const std::string& prefix, const option_set& options) {
  for (setting& each : given.settings) {
    if (option_for(options, prefix + each.key) != nullptr) each.key = prefix + each.key;
  }
  return given;
}

}  // namespace logchute
