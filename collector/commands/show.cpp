// `logchute show`: prints one record, from a collector or from a journal.
#include "collector/client/printer.h"
#include "collector/client/record_source.h"
#include "collector/commands/command.h"
#include "collector/platform/terminal.h"
#include "collector/render/terminal_escape.h"

namespace logchute {
namespace {

struct show_arguments {
  record_source source;
  std::optional<std::uint64_t> seq;
  std::optional<byte_range> part;
  format style = format::message;
};

int show(const show_arguments& arguments) {
  const auto& [source, seq, part, style] = arguments;
  if (!seq) throw usage_error("show needs a record's number; tail -o json prints it as seq");
  source.check();
  if (style != format::message) {
    if (part) throw usage_error("--bytes is for the message alone; leave out it or -o");
    printer out({.style = style}, platform::write_output);
    out.print(0, source.read_entry(*seq));
    out.flush();
    return 0;
  }
  if (!platform::output_is_terminal()) {
    source.read_message(*seq, part, platform::write_output);
    return 0;
  }
  std::string message;  // collected first, since a piece may end within a UTF-8 character
  source.read_message(*seq, part, [&](std::string_view piece) { message += piece; });
  output out(platform::write_output);
  escape_for_terminal(message, out);
  out.append("\n");
  out.flush();
  return 0;
}

}  // namespace

command_body declare_show(option_set& target) {
  const auto arguments = std::make_shared<show_arguments>();
  target.parsed("seq", "SEQ", arguments->seq, parse_count, "The record's sequence number");
  target.parsed("--bytes", "A-B", arguments->part, byte_range::parse,
                "Only this part, both ends included");
  target.format_option(arguments->style, "message (the default), text or json");
  arguments->source.add_to(target);
  return [arguments] { return show(*arguments); };
}

}  // namespace logchute
