// The collector's settings for one queue.
#pragma once

#include <vector>

#include "collector/crash/crash_options.h"
#include "collector/deferred/field_rules.h"
#include "collector/file/file_options.h"
#include "collector/forward/forward_options.h"
#include "collector/journal/journal_options.h"
#include "collector/protocol/stream_options.h"
#include "logchute/queue.h"
#include "shared/queue/name.h"

namespace logchute {

struct collector_options {
  queue_name name;
  queue_options queue;
  std::vector<file_options> files;
  bool default_file = false;  // no output was named, so `files` holds QUEUE.log
  journal_options journal;
  bool default_journal = false;  // no journal was named, and the forwarders need one
  std::vector<forward_options> forwarders;
  stream_options streams;
  death_records deaths = death_records::summarise;
  crash_folder_options crash_folder;
  field_rules fields;
};

}  // namespace logchute
