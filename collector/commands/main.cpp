#include "collector/commands/command.h"
#include "collector/report.h"

int main(int count, char** arguments) {
  using namespace logchute;
  try {
    return run_command_line(count, arguments, [](const make_command& make) {
      for (const auto add : {add_collect, add_run, add_tail, add_show, add_send, add_flush,
                             add_dump, add_stat, add_remove}) {
        add(make);
      }
    });
  } catch (const usage_error& failure) {
    report(failure.what());
    return exit_usage;
  } catch (const std::exception& failure) {
    report(failure.what());
    return exit_failure;
  }
}
