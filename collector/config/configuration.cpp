#include "collector/config/configuration.h"

#include <fmt/format.h>

#include <map>

#include "collector/config/queue_settings.h"
#include "collector/config/toml_file.h"
#include "shared/platform/platform.h"

namespace logchute {
namespace {

constexpr std::uint64_t configuration_version = 1;

void add_service_options(option_set& target, service_options& options, bool for_run) {
  target.duration("--linger", options.linger,
                  "How long to wait for writers before stopping (default 5s)");
  if (for_run) return;
  target.flag("--standby", options.standby, "Wait for the active collector to end, then take over");
  target.flag("--transient", options.transient, "Drain and exit once the queue has no writers");
}

// Declares every option, only to check names and values. The parsed values are never read.
struct all_options : option_set {
  explicit all_options(bool for_run) {
    queue.add_output_options(*this);
    add_service_options(*this, service, for_run);
    queue.add_fixed_options(*this);
  }
  all_options(const all_options&) = delete;
  all_options& operator=(const all_options&) = delete;

  queue_settings queue;
  service_options service;
};

void check_version(const std::string& typed) {
  if (parse_count(typed) == configuration_version) return;
  throw error("this release reads version 1; upgrade logchute, or correct the number");
}

// Returns a section for each queue that `top` names, including the settings inherited from `top`.
std::vector<section> sections_by_queue(const section& top, diagnostics& found) {
  const setting* named = top.find("queue");
  if (named == nullptr) return {top};
  std::vector<section> sections;
  for (const std::string& name : named->values) {
    sections.push_back(
        section{named->where, {{"queue", named->where, named->folder, {name}}}}.over(top));
  }
  for (section table : named->tables) {
    for (setting& each : table.settings) {
      if (each.key == "path" && each.values.size() == 1 &&
          !platform::has_path_separator(each.values[0])) {
        found.warn(
            each.label(),
            "with no folder this names a queue in memory; for a file, write ./" + each.values[0]);
      }
      if (each.key == "name" || each.key == "path") each.key = "queue";
      if (each.key == "size") each.key = "queue-size";
    }
    if (table.find("queue") != nullptr) {
      sections.push_back(table.over(top));
    } else if (named->tables.size() == 1) {
      std::erase_if(sections.emplace_back(table.over(top)).settings,
                    [](const setting& each) { return each.key == "queue"; });
    } else {
      found.add(table.where, "this queue has no name; add one");
    }
  }
  if (named->values.empty() && named->tables.empty()) found.add(named->label(), "name a queue");
  return sections;
}

// Two queues cannot share a file, as their records have no common order, nor a listening address.
void check_nothing_shared(const configuration& whole, const std::vector<section>& sections,
                          diagnostics& found) {
  std::map<std::string, std::size_t> owners;
  for (std::size_t i = 0; i < whole.queues.size(); ++i) {
    const collector_options& each = whole.queues[i];
    const auto claim = [&](const std::string& thing, const std::string& cure) {
      const std::size_t owner = owners.emplace(thing, i).first->second;
      if (owner == i) return true;
      found.add(sections[i].where,
                fmt::format("{} is also given to {}, at {}; {}", thing,
                            whole.queues[owner].name.label(), sections[owner].where, cure));
      return false;
    };
    if (!claim(each.name.path, "name each queue once")) continue;
    const std::string path_cure = "give each queue its own, as {queue} in a path does";
    for (const file_options& file : each.files) claim(file.path, path_cure);
    if (!each.journal.path.empty()) claim(each.journal.path, path_cure);
    if (!each.streams.listen.empty() && !each.streams.listen.ends_with(":0")) {
      claim(each.streams.listen, "give each queue its own port");
    }
  }
}

// A flag overrides the file, and the user is warned about each setting that it overrides.
void note_overrides(const section& flags, const section& file, diagnostics& found) {
  for (const setting& flag : flags.settings) {
    const setting* replaced = file.find(flag.key);
    if (replaced == nullptr || (replaced->values == flag.values && replaced->tables.empty()))
      continue;
    found.warn(replaced->label(), flag.label() + " takes its place");
  }
}

}  // namespace

void configuration_source::add_options(option_set& target, bool for_run) {
  target.option("-c,--config", "FILE", "Read these options, and more, from a TOML file",
                [this](const std::string& typed) { use_file(typed); });
  // Each flag is checked at once, and also stored, to be applied over the file at every reload.
  const auto trial = std::make_shared<all_options>(for_run);
  for (option_spec spec : trial->specs()) {
    spec.parse = [this, trial, original = spec](const std::string& typed) {
      original.parse(typed);
      const std::string key = original.long_name().substr(2);
      setting given{.key = key};
      const setting* before = flags_.find(key);
      if (before != nullptr && original.form == option_spec::shape::list) given = *before;
      given.values.push_back(typed);
      flags_ = section{.settings = {given}}.over(flags_);
    };
    target.add(std::move(spec));
  }
}

void configuration_source::use_file(const std::string& path) {
  if (path.empty()) throw error("the value is empty; give one, or leave the option out");
  if (!file_.empty()) option_spec().check_repeats({file_, path});
  file_ = path;
}

configuration configuration_source::load(const std::string& unnamed, bool warn) const {
  const section top = file_.empty() ? section() : read_toml(file_);
  diagnostics found;
  configuration result;
  option_set own;
  add_service_options(own, result, false);
  own.option("--version", "N", "", check_version);
  apply(flags_.over(top).only(own), own, found);
  // Stop at a wrong version, since the other keys may have different meanings there.
  if (top.find("version") != nullptr) found.throw_if_any();

  const section flags = flags_.without(own);
  std::vector<section> sections = sections_by_queue(top.without(own), found);
  const setting* chosen = flags.find("queue");
  const bool picks_one = chosen != nullptr && sections.size() > 1;
  if (picks_one) {
    std::erase_if(sections, [&](const section& each) {
      const setting* named = each.find("queue");
      return named == nullptr || named->values != chosen->values;
    });
    if (sections.empty())
      throw usage_error("--queue: " + file_ + " has no such queue; name one that it has");
  }

  queue_settings unread;
  option_set fixed;
  unread.add_fixed_options(fixed);
  note_overrides(flags_, top.only(own), found);
  for (section& each : sections) {
    note_overrides(flags, each, found);
    each = flags.over(each);
    result.queues.push_back({options_from(each, unnamed, own, found), each.only(fixed)});
  }
  check_nothing_shared(result, sections, found);
  std::vector<file_options*> files;
  for (collector_options& each : result.queues) {
    for (file_options& file : each.files) files.push_back(&file);
  }
  found.check("", [&] { keep_apart(files); });
  found.throw_if_any();
  if (warn) found.report_warnings(picks_one);
  return result;
}

}  // namespace logchute
