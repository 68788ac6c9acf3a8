// Turns one queue's settings into the options of its outputs and streams.
#pragma once

#include "collector/base/queue_choice.h"
#include "collector/config/collector_options.h"
#include "collector/config/section.h"

namespace logchute {

// The variables that a queue's options set. The options point into this object, so do not move it.
struct queue_settings {
  // The options that a reload cannot change.
  void add_fixed_options(option_set& target);
  void add_output_options(option_set& target);

  queue_choice queue;
  stream_options streams;
  std::vector<std::string> files;
  std::string large_file;
  file_options each_file;
  journal_options journal;
  std::vector<std::string> backends;
  forward_options each_forwarder;
  death_records deaths = death_records::summarise;
  crash_folder_options crash_folder;
  field_rules fields;
};

// Also checks that the settings fit together. If it adds an error to `found`, the result must not
// be used. `outer` lists the options that belong outside a [[queue]] table.
collector_options options_from(const section& given, const std::string& unnamed,
                               const option_set& outer, diagnostics& found);

}  // namespace logchute
