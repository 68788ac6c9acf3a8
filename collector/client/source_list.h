// The options of a command that can read several sources.
#pragma once

#include <string>
#include <vector>

#include "collector/client/record_source.h"

namespace logchute {

class source_list {
 public:
  // Adds the options of a record_source, of which --queue, --journal and --connect may be repeated.
  void add_to(option_set& target);

  // Returns each source once, or the default queue if none was named. Warns of unused options.
  [[nodiscard]] std::vector<record_source> sources() const;

 private:
  record_source parsed_;  // holds the options that all sources share
  std::vector<std::string> queues_;
  std::vector<std::string> journals_;
  std::vector<remote_options> remotes_;
};

}  // namespace logchute
