// `logchute web`: prints the address of the collector's web page.
#include <fmt/format.h>

#include "collector/client/connection.h"
#include "collector/commands/command.h"

namespace logchute {
namespace {

int print_page_address(const queue_choice& choice) {
  const queue_name name(choice.name);
  try {
    const loopback_access loopback = open_loopback(name, std::chrono::seconds(5));
    // A browser never sends the part after # to a server.
    fmt::print("http://{}/#token={}\n", loopback.where.text(), loopback.token);
    return 0;
  } catch (const unreachable&) {
    if (choice.observe()->has_reader()) throw;
    throw error(fmt::format("{} has no collector to serve the page; start `logchute collect{}`",
                            name.label(), name.option()));
  }
}

}  // namespace

command_body declare_web(option_set& target) {
  const auto choice = std::make_shared<queue_choice>();
  choice->add_to(target);
  return [choice] { return print_page_address(*choice); };
}

}  // namespace logchute
