// The list of commands, in the order that --help shows them.
#include "collector/commands/command.h"

namespace logchute {

std::vector<command_spec> all_commands() {
  return {
      {"collect", "Run the collector: write the queue's records to files, and serve tails",
       "logchute collect --queue shop --file shop.log", declare_collect},
      {"run", "Run a command with a queue and a collector of its own",
       "logchute run --file app.log -- ./app --verbose", declare_run},
      {"check", "Check a configuration file, and print where records would go",
       "logchute check /etc/logchute.toml", declare_check},
      {"tail", "Print recent records, then follow new ones",
       "logchute tail 'orders.*' --level warn --since 10m", declare_tail},
      {"count", "Count records, by keys and over time",
       "logchute count --level error --since 1h --by template", declare_count},
      {"show", "Print one record's message, or a part of it", "logchute show 1042 --bytes 0-999",
       declare_show},
      {"crashes", "List the writers that died, or print the report of one", "logchute crashes 4242",
       declare_crashes},
      {"send", "Log a message, or each line of standard input",
       "logchute send --logger deploy --level warning \"rolling back\"", declare_send},
      {"flush", "Wait until all that has been logged so far is in the files",
       "logchute flush --timeout 5s && grep error app.log", declare_flush},
      {"resend", "Send the records that forwarders have set aside again",
       "logchute resend --config /etc/logchute.toml", declare_resend},
      {"signal", "Ask a queue's collector to reload or to stop",
       "logchute signal reload --queue shop", declare_signal},
      {"dump", "Print the records that wait in the queue, and leave them there",
       "logchute dump --queue shop -o json", declare_dump},
      {"stat", "Show the queue's load, writers, outputs and problems",
       "logchute stat --queue shop --watch", declare_stat},
      {"web", "Print the address of a page to follow, search and count the records",
       "logchute web --queue shop", declare_web},
      {"level", "Change running applications' log levels, or list the changes",
       "logchute level 'db.*' debug --for 10m", declare_level},
      {"remove", "Delete a queue", "logchute remove --queue shop", declare_remove},
      {"complete", "", "logchute complete -- tail --le", declare_complete},
  };
}

}  // namespace logchute
