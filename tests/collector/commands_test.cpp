// The commands as they are typed.
#include <boost/json/parse.hpp>

#include "logchute/sink.h"
#include "tests/support/queues.h"

namespace logchute::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

using commands = scene;

TEST_F(commands, each_has_help_with_an_example) {
  for (const std::string command :
       {"collect", "run", "tail", "show", "send", "flush", "dump", "stat", "remove"}) {
    const outcome help = logchute({command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out,
                AllOf(HasSubstr("--queue"), HasSubstr("Example:\n  logchute " + command)));
  }
}

TEST_F(commands, wrong_input_gets_one_message_that_names_it) {
  const std::vector<std::tuple<strings, int, std::string>> cases{
      {{"collct"}, 2, "collct"},
      {{"collect", "--fiel", "x"}, 2, "--fiel"},
      {{"collect", "--file"}, 2, "--file"},
      {{"collect", "--queue-size", "lots"}, 2, "\"lots\" is not a size"},
      {{"collect", "--queue-size", "0"}, 2, "choose from"},
      {{"collect", "--linger", "soon"}, 2, "\"soon\" is not a duration"},
      {{"collect", "--file", "a", "--file", "./a"}, 2, "named twice"},
      {{"collect", "--file", "no/such/folder.log"}, 1, "folder does not exist"},
      {{"collect", "--standby", "--file", "no/such/folder.log"}, 1, "folder does not exist"},
      {{"collect", "--standby", "--listen", "127.0.0.1:0", "--token-file", "none"}, 1, "none"},
      {{"collect", "--file", "."}, 1, "Is a directory"},
      {{"collect", "--file", queue.path()}, 1, "the queue itself"},
      {{"send", "--level", "loud", "x"}, 2, "\"loud\" is not a level"},
      {{"send", "--count", "-1"}, 2, "--count"},
      {{"send", "--count", "2", "x"}, 2, "leave the message out"},
      {{"send", "--queue", "a\x1b[2Jb", "x"}, 1, "a\\x1b[2Jb"},
      {{"send", "--queue", "", "x"}, 2, "empty"},
      {{"dump", "-o", "xml"}, 2, "\"xml\" is not a format"},
      {{"stat", "extra"}, 2, "extra"},
      {{"run"}, 2, "name a command"},
      {{"run", "--file", file, "--", "no-such-program"}, 127, "cannot run no-such-program"}};
  for (const auto& [arguments, status, cause] : cases) {
    const outcome wrong = logchute(arguments);
    EXPECT_EQ(wrong.status, status) << cause;
    EXPECT_THAT(lines_of(wrong.err), ElementsAre(HasSubstr(cause)));
    EXPECT_EQ(wrong.out, "");
  }
  EXPECT_THAT(logchute({"send", "x"}, {.environment = {"LOGCHUTE_QUEUE_SIZE=big"}}).err,
              HasSubstr("$LOGCHUTE_QUEUE_SIZE: \"big\" is not a size"));
}

TEST_F(commands, one_aimed_at_an_unused_queue_names_the_active_ones) {
  const writer active(name);
  for (const char* command : {"stat", "dump", "flush", "remove"}) {
    const outcome mistyped = logchute({command, "--queue", name + "x"});
    EXPECT_EQ(mistyped.status, 1);
    EXPECT_THAT(mistyped.err.substr(mistyped.err.find("active queues")), HasSubstr(name));
  }
}

TEST_F(commands, send_takes_lines_as_people_save_them) {
  EXPECT_EQ(logchute({"send"}, {.input = "\xef\xbb\xbf"
                                         "one\r\n\r\n{two}\nthree"})
                .status,
            0);
  EXPECT_EQ(logchute({"send", "--level", "WARN", "--logger", "ops", "--", "-x", "[a,b]"}).status,
            0);
  EXPECT_THAT(logchute({"send"}, {.input = "\xff\xfe"
                                           "o"})
                  .err,
              HasSubstr("UTF-16"));
  EXPECT_EQ(logchute({"dump", "-o", "message"}).out, "one\n\n{two}\nthree\n-x [a,b]\n");
  EXPECT_THAT(logchute({"dump"}).out, EndsWith("[ops] [warning] -x [a,b]\n"));
}

TEST_F(commands, json_has_every_field_and_stays_valid_whatever_is_logged) {
  sink to(name);
  const std::string nasty("\"\\\n\0\x1b caf\xc3\xa9 \xff\xc3", 14);
  spdlog::details::log_msg message(
      spdlog::log_clock::time_point(std::chrono::nanoseconds(86'400'123'456'789)),
      {"dir/a.cpp", 7, "f"}, "lo\"g", spdlog::level::err, nasty);
  to.log(message);
  const auto found = boost::json::parse(logchute({"dump", "-o", "json"}).out).as_object();
  EXPECT_EQ(found.at("seq"), 1);
  EXPECT_THAT(found.at("time").as_string().c_str(),
              testing::MatchesRegex(R"(1970-01-0[12]T..:..:00\.123456789[+-]..:..)"));
  EXPECT_EQ(found.at("level"), "error");
  EXPECT_EQ(found.at("logger"), "lo\"g");
  EXPECT_EQ(found.at("pid"), ::getpid());
  EXPECT_EQ(found.at("thread"), message.thread_id);
  EXPECT_EQ(found.at("file"), "dir/a.cpp");
  EXPECT_EQ(found.at("line"), 7);
  EXPECT_EQ(found.at("message").as_string(), nasty.substr(0, 12) + "\xef\xbf\xbd\xef\xbf\xbd");
}

TEST_F(commands, logged_escapes_are_inert_on_a_terminal_and_kept_in_a_file) {
  const std::string escape = "a\x1b]0;title\ab";
  logchute({"send", escape});
  EXPECT_EQ(logchute({"dump", "-o", "message"}).out, escape + '\n');
  for (const std::string command : {" dump", " collect --transient --file -"}) {
    const outcome on_terminal =
        run({"script", "-qec", program + command + " -o message -q " + name, "/dev/null"});
    EXPECT_THAT(on_terminal.out, HasSubstr(R"(a\x1b]0;title\x07b)"));
  }
}

TEST_F(commands, stat_needs_no_collector) {
  writer out(name, {.limit = MiB});
  out.write(std::string(5000, 'x'));
  out.write(std::string(MiB, 'x'));
  const auto facts = boost::json::parse(logchute({"stat", "--json"}).out).as_object();
  EXPECT_EQ(facts.at("collector"), false);
  EXPECT_EQ(facts.at("writers"), 1);
  EXPECT_EQ(facts.at("used_bytes"), 5016);
  EXPECT_EQ(facts.at("limit_bytes"), MiB);
  EXPECT_EQ(facts.at("lost"), 1);
  EXPECT_EQ(facts.at("largest_record_bytes"), 5000);
  const outcome check = logchute({"stat", "--check"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.out, HasSubstr("there is no collector"));

  const process collector = start_collector({"-o", "json"});
  EXPECT_THAT(flushed(), HasSubstr(R"("lost":1,"message":"lost 1 record)"));
  EXPECT_EQ(logchute({"stat", "--check"}).status, 0);
}

TEST_F(commands, flush_fails_while_records_wait_for_a_collector) {
  writer out(name);
  EXPECT_EQ(logchute({"flush"}).status, 0);
  out.write("waiting");
  const outcome flush = logchute({"flush", "--timeout", "20ms"});
  EXPECT_EQ(flush.status, 1);
  EXPECT_THAT(flush.err, HasSubstr("start `logchute collect"));
}

TEST_F(commands, collect_with_no_output_names_a_file_after_the_queue_and_says_so) {
  process collector = start({"collect"});
  await_collector(collector);
  logchute({"send", "hello"});
  EXPECT_EQ(collector.stop_with(SIGINT), 0);
  EXPECT_THAT(collector.err(), HasSubstr(folder / (name + ".log")));
  EXPECT_THAT(read_file(folder / (name + ".log")), EndsWith("hello\n"));
}

TEST_F(commands, sigterm_waits_for_the_writers_to_leave_or_for_the_linger_time) {
  process patient = start_collector({"--linger", "1h", "-o", "message"});
  std::optional<writer> out(name);
  patient.signal(SIGTERM);
  out->write("shutting down");
  EXPECT_EQ(flushed(), "shutting down\n");
  EXPECT_TRUE(patient.running());
  out->write("goodbye");
  out.reset();
  EXPECT_EQ(patient.wait(), 0);
  EXPECT_THAT(read_file(file), EndsWith("goodbye\n"));

  out.emplace(name);
  EXPECT_EQ(start_collector({"--linger", "10ms"}).stop_with(SIGTERM), 0);
}

TEST_F(commands, run_uses_a_private_queue_and_exits_as_its_command_did) {
  const std::string script = program + R"( send hello; echo "$LOGCHUTE_QUEUE" >&2; )";
  for (const auto& [ending, status] : {std::pair{"exit 3", 3}, {"kill -9 $$", 137}}) {
    const outcome ran =
        logchute({"run", "--file", "-", "-o", "message", "--", "sh", "-c", script + ending});
    EXPECT_EQ(ran.status, status);
    EXPECT_EQ(ran.out, "hello\n");
    const std::string used = lines_of(ran.err).at(0);
    EXPECT_NE(used, name);
    EXPECT_THAT(list_queues(), testing::Not(testing::Contains(used)));
  }
}

TEST_F(commands, run_passes_a_signal_on_and_keeps_what_follows_it) {
  const std::string script =
      "trap '" + program + " send bye; exit 7' TERM; echo ready; while :; do sleep 0.05; done";
  process running = start({"run", "--file", file, "--", "sh", "-c", script});
  ASSERT_TRUE(eventually([&] { return running.out() == "ready\n"; }));
  EXPECT_EQ(running.stop_with(SIGTERM), 7);
  EXPECT_THAT(read_file(file), EndsWith("bye\n"));
}

TEST_F(commands, run_under_nohup_leaves_its_command_deaf_to_a_hang_up) {
  EXPECT_EQ(run({"nohup", program, "run", "--file", file, "--", "sh", "-c", "kill -HUP $$"}).status,
            0);
}

TEST_F(commands, run_passes_on_a_signal_that_kill_did_not_send) {
  process running = start({"run", "--file", file, "--", "sh", "-c", "echo ready; exec sleep 200"});
  ASSERT_TRUE(eventually([&] { return running.out() == "ready\n"; }));
  ::sigqueue(running.pid(), SIGHUP, {});
  EXPECT_EQ(running.wait(), 128 + SIGHUP);
}

TEST_F(commands, tail_with_a_cursor_and_no_collector_announces_what_only_the_files_have) {
  const strings resume{"tail", "--no-follow", "-o", "message", "--cursor-file", "cursor"};
  logchute({"send", "1"});
  EXPECT_EQ(logchute(resume).out, "1\n");
  logchute({"send"}, {.input = "2\n3\n"});
  collect_all();
  logchute({"send", "4"});
  EXPECT_THAT(lines_of(logchute(resume).out),
              ElementsAre(testing::StartsWith("lost 2 records"), "4"));
  EXPECT_EQ(logchute(resume).out, "");
}

TEST_F(commands, collect_into_a_closed_pipe_stops_and_keeps_the_rest) {
  logchute({"send", "--count", "50000"});
  const outcome piped =
      run({"sh", "-c", program + " collect --file - -q " + name + " | head -n 1"});
  EXPECT_EQ(lines_of(piped.out).size(), 1);
  EXPECT_EQ(dumped(name).size(), 50'000);
}

}  // namespace
}  // namespace logchute::test
