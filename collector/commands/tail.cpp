// `logchute tail`: prints recent records, and then follows new ones.
#include "collector/client/context_reader.h"
#include "collector/client/cursor_file.h"
#include "collector/client/hints.h"
#include "collector/client/merged_reader.h"
#include "collector/client/printer.h"
#include "collector/client/progress_line.h"
#include "collector/client/source_list.h"
#include "collector/commands/command.h"
#include "collector/commands/filter_options.h"
#include "collector/file/pipe_writer.h"
#include "collector/platform/output_file.h"
#include "collector/platform/terminal.h"

namespace logchute {
namespace {

struct tail_arguments {
  source_list sources;
  subscription request;
  filter_options filters;
  std::optional<std::uint64_t> before;
  std::optional<std::uint64_t> after;
  std::optional<std::uint64_t> around;
  context_options::scope same = context_options::scope::all;
  std::string cursor_file;
  print_options printing;
  bool follow = false;
  bool no_follow = false;

  [[nodiscard]] context_options context() const {
    return {before.value_or(around.value_or(0)), after.value_or(around.value_or(0)), same};
  }
};

void check_together(const tail_arguments& arguments, std::size_t source_count) {
  const subscription& request = arguments.request;
  const criteria& wanted = request.wanted;
  if (arguments.follow && arguments.no_follow) {
    throw usage_error("--follow and --no-follow contradict each other; keep one");
  }
  if (wanted.until_ns && !arguments.cursor_file.empty()) {
    throw usage_error(
        "the --cursor-file would pass the records after --until; use --no-follow in its place, or "
        "go on with --since");
  }
  if (source_count > 1 && !(request.after.empty() && arguments.cursor_file.empty())) {
    throw usage_error("a cursor is a place in one source; run a tail for each, or use --since");
  }
  if (request.part && arguments.context().wanted()) {
    throw usage_error("-A, -B and -C need whole records; leave out --bytes");
  }
  if (arguments.same != context_options::scope::all && !arguments.context().wanted()) {
    report("--same: this has no effect without -A, -B or -C");
  }
  if (!arguments.printing.text_pattern.empty() && arguments.printing.style != format::text) {
    throw usage_error("--pattern is for text; leave out it or -o");
  }
  if (!request.after.empty() && request.last && *request.last != subscription::all) {
    report("--lines: this has no effect with --cursor, which prints all that follows the cursor");
  }
}

class tail_output {
 public:
  tail_output(const print_options& options, bool shows_progress)
      : progress_(shows_progress),
        printer_(options, [this](std::string_view bytes) { write(bytes); }) {
    // Write whole lines to a pipe: if this process is killed, another tail may write there next.
    if (const std::size_t atomic_size = platform::output_file::standard_output().atomic_size()) {
      pipe_.emplace(atomic_size, platform::write_output, [](bool) {});
    }
  }

  // `origin` is empty if there is only one source.
  record_handler handler(const std::string& origin) {
    const auto print = [this, origin](std::uint64_t queue_identity, std::string_view plain) {
      progress_.count_matches(plain);
      printer_.print(queue_identity, plain, origin);
    };
    const auto note = [this, origin](const std::string& text) {
      progress_.hide();
      report(origin.empty() ? text : origin + ": " + text);
    };
    return {print, [this] { flush(); }, note, [this] { printer_.print_separator(); }};
  }

  void flush() {
    printer_.flush();
    if (pipe_) pipe_->finish();
  }
  void finish() {
    progress_.finish();
    flush();
  }

 private:
  void write(std::string_view bytes) {
    progress_.hide();
    pipe_ ? pipe_->append(bytes) : platform::write_output(bytes);
  }

  progress_line progress_;
  std::optional<pipe_writer> pipe_;
  printer printer_;
};

int tail_one(const record_source& source, tail_arguments& arguments, const filter& matching,
             tail_output& out) {
  subscription& request = arguments.request;
  const context_options context = arguments.context();
  cursor_file saved(arguments.cursor_file, request.after);
  tail_hints hints(source, request);

  record_handler to = out.handler("");
  to.on_records = [&, print = to.on_records](std::uint64_t queue, std::string_view plain) {
    print(queue, plain);
    // Only matches count, not the records around them. With context, `plain` holds one record.
    if (!context.wanted() || matching.admits(decode(*entries(plain)))) hints.count_printed(plain);
  };
  to.on_pause = [&] {
    out.flush();
    hints.while_following();
    saved.commit(request.after);
  };
  read_with_context(source, request, context, to);
  out.finish();
  to.on_pause();
  saved.save();
  hints.at_end();
  return 0;
}

int tail_several(const std::vector<record_source>& sources, const tail_arguments& arguments,
                 tail_output& out) {
  std::vector<record_handler> handlers;
  handlers.reserve(sources.size());
  for (const record_source& each : sources) handlers.push_back(out.handler(each.name()));
  const bool complete = read_merged(sources, arguments.request, arguments.context(), handlers);
  out.finish();
  return complete ? 0 : exit_failure;
}

int tail(tail_arguments& arguments) {
  const std::vector<record_source> sources = arguments.sources.sources();
  check_together(arguments, sources.size());
  arguments.request.follow = !arguments.no_follow;
  print_options& printing = arguments.printing;
  const filter matching = arguments.filters.complete(
      arguments.request.wanted, printing.shows_fields || printing.style == format::json);
  const bool merges = sources.size() > 1;
  printing.shows_lateness = !merges && !arguments.context().wanted();
  printing.highlight = matching.search();
  tail_output out(printing, arguments.no_follow);
  return merges ? tail_several(sources, arguments, out)
                : tail_one(sources.front(), arguments, matching, out);
}

// The count is capped, so that the sum of two counts cannot overflow. A larger count would have the
// same effect.
std::uint64_t parse_context(const std::string& typed) {
  return std::min(parse_count(typed), UINT64_MAX / 4);
}

context_options::scope parse_scope(const std::string& typed) {
  using enum context_options::scope;
  return parse_choice<context_options::scope>(typed, "choice",
                                              {{"thread", thread}, {"process", process}});
}

void add_context_options(option_set& target, tail_arguments& arguments) {
  target.parsed("-A,--after-context", "N", arguments.after, parse_context,
                "Also print this many records after each match");
  target.parsed("-B,--before-context", "N", arguments.before, parse_context,
                "Also print this many records before each match");
  target.parsed("-C,--context", "N", arguments.around, parse_context,
                "The same as -A and -B together");
  target.parsed("--same", "thread|process", arguments.same, parse_scope,
                "Take the context from the match's thread or process");
}

}  // namespace

command_body declare_tail(option_set& target) {
  const auto arguments = std::make_shared<tail_arguments>();
  subscription& request = arguments->request;
  print_options& printing = arguments->printing;
  arguments->filters.add_to(target, request.wanted);
  target.parsed("-n,--lines", "N|all", request.last, parse_count_or_all,
                "How many earlier records to print (10; all with --since)");
  add_context_options(target, *arguments);
  target.flag("-f,--follow", arguments->follow, "Follow new records, which is the default");
  target.flag("--no-follow", arguments->no_follow, "Exit after the earlier records");
  target.flag("--ordered", request.ordered, "Let no record overtake another");
  target.parsed("--bytes", "A-B", request.part, byte_range::parse,
                "Only this part of each large record");
  target.parsed("--cursor", "CURSOR", request.after, cursor::parse, "Start after this cursor");
  target.text("--cursor-file", "FILE", arguments->cursor_file,
              "Start after the cursor in this file, and keep it up to date");
  target.flag("--fields", printing.shows_fields,
              "Show fields after the text, and let --grep match them");
  target.flag("--show-process", printing.shows_process, "Start each line with [NAME:PID]");
  target.option("--pattern", "PATTERN", "Print text in this spdlog pattern, not the application's",
                [&text = printing.text_pattern](const std::string& typed) {
                  line_pattern::check(text = typed);
                });
  target.format_option(printing.style);
  arguments->sources.add_to(target);
  return [arguments] { return tail(*arguments); };
}

}  // namespace logchute
