#include "collector/commands/command.h"
#include "collector/platform/output_file.h"
#include "shared/queue/observer.h"

namespace logchute {
namespace {

struct dump_command {
  queue_choice choice;
  format style = format::text;

  [[nodiscard]] int run() const {
    const auto queue = choice.observe();
    auto file = platform::output_file::standard_output();
    output out([&](std::string_view bytes) { file.append(bytes); });
    renderer text(style);
    visit_waiting(*queue, [&](std::string_view records) { text.render_all(records, out); });
    out.flush();
    return 0;
  }
};

}  // namespace

void add_dump(const make_command& make) {
  const auto self = std::make_shared<dump_command>();
  command declared = make("dump", "Print the records that wait in the queue, and leave them there",
                          "logchute dump --queue shop -o json");
  self->choice.add_to(declared);
  declared.format_option(self->style);
  declared.on_run([self] { return self->run(); });
}

}  // namespace logchute
