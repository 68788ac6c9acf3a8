// Tests the shared library from C99, on every system: the main job, and each kind of bad argument.
//
//   portable_c_test LOGCHUTE QUEUE LOG_FILE
#include <logchute/logchute.h>

#include "require.h"

#define REQUIRE_FAILURE(failed, words) REQUIRE((failed) && strstr(logchute_last_error(), words))

static int failed_calls_noticed;

static void count_notice(const char* text, void* context) {
  (void)context;
  if (strstr(text, "a log call failed: ")) ++failed_calls_noticed;
}

static void null_handles_fail(void) {
  const logchute_call call = {.struct_size = sizeof call};
  REQUIRE(*logchute_last_error() == '\0');
  REQUIRE_FAILURE(logchute_get_logger(NULL, "x") == NULL, "the sink is NULL");
  REQUIRE_FAILURE(logchute_log(NULL, LOGCHUTE_INFO, "x") == -1, "the logger is NULL");
  REQUIRE_FAILURE(logchute_flush(NULL, 0) == -1, "the sink is NULL");
  REQUIRE_FAILURE(logchute_write(NULL, &call, "x", 1) == -1, "the logger is NULL");
  REQUIRE_FAILURE(logchute_listen_for_levels(NULL) == -1, "the sink is NULL");
  REQUIRE_FAILURE(logchute_set_level(NULL, LOGCHUTE_INFO) == -1, "the logger is NULL");
  REQUIRE(logchute_refused(NULL) == 0 && logchute_level_override(NULL) == -1);
  LOGCHUTE_LOGF(NULL, LOGCHUTE_INFO, "x");
  logchute_close(NULL);
}

#define OPEN_WITH(...) \
  logchute_open(queue, &(logchute_options){.struct_size = sizeof(logchute_options), __VA_ARGS__})

static void bad_options_fail(const char* queue) {
  const char* const missing[] = {"no-such-collector", NULL};
  const logchute_options without_size = {.struct_size = 0};
  REQUIRE_FAILURE(logchute_open("bad\nname", NULL) == NULL, "has a control character");
  REQUIRE_FAILURE(logchute_open(queue, &without_size) == NULL, "sizeof(logchute_options)");
  REQUIRE_FAILURE(OPEN_WITH(.when_full = 3) == NULL, "when_full is 3");
  REQUIRE_FAILURE(OPEN_WITH(.max_wait_ms = -1) == NULL, "max_wait_ms is negative");
  REQUIRE_FAILURE(OPEN_WITH(.pattern = "%o %v") == NULL, "the pattern \"%o %v\"");
  REQUIRE_FAILURE(OPEN_WITH(.start_collector = missing) == NULL, "cannot start no-such-collector");
}

static void bad_calls_fail(logchute_sink* sink, logchute_logger* logger) {
  const char* const no_format = NULL;
  logchute_field fields[] = {logchute_int(NULL, 1), logchute_string_n("null", NULL, 1),
                             logchute_int("type", 1)};
  logchute_call call = {.struct_size = sizeof call, .level = LOGCHUTE_INFO};
  fields[2].type = 99;
  REQUIRE_FAILURE(logchute_get_logger(sink, NULL) == NULL, "the name is NULL");
  REQUIRE_FAILURE(logchute_flush(sink, -1) == -1, "timeout_ms is negative");
  REQUIRE_FAILURE(logchute_set_level(logger, 7) == -1, "7 is not a level");
  REQUIRE_FAILURE(logchute_log(logger, -1, "x") == -1, "-1 is not a level");
  REQUIRE_FAILURE(logchute_log(logger, LOGCHUTE_OFF, "x") == -1, "6 is not a level");
  REQUIRE_FAILURE(logchute_write(logger, NULL, "x", 1) == -1, "logchute_call is NULL");
  REQUIRE_FAILURE(logchute_write(logger, &call, NULL, 1) == -1, "the message is NULL");
  REQUIRE_FAILURE(logchute_writef(logger, &call, no_format, 1) == -1, "the format is NULL");

  call.field_count = 1;
  REQUIRE_FAILURE(logchute_writef(logger, &call, "no array") == -1, "index 0 was left out");
  for (call.fields = fields; call.fields != fields + 3; ++call.fields) {
    REQUIRE_FAILURE(logchute_writef(logger, &call, "bad field") == -1, "index 0 was left out");
  }
  REQUIRE(logchute_log(logger, LOGCHUTE_INFO, NULL) == 0);
  REQUIRE(failed_calls_noticed == 1);
}

static void a_later_releases_struct_works_unless_it_uses_a_new_member(logchute_logger* logger) {
  struct {
    logchute_call call;
    uint64_t added;
  } later = {{.struct_size = sizeof later, .level = LOGCHUTE_INFO}, 0};
  REQUIRE(logchute_writef(logger, &later.call, "later") == 0);
  later.added = 1;
  REQUIRE_FAILURE(logchute_writef(logger, &later.call, "x") == -1, "upgrade the library");
}

static void require_text(const char* path, const char* expected) {
  char text[1000] = "";
  FILE* file = fopen(path, "r");
  REQUIRE(file != NULL && fread(text, 1, sizeof text - 1, file) > 0);
  fclose(file);
  printf("%s", text);
  REQUIRE(strcmp(text, expected) == 0);
}

int main(int count, char** words) {
  REQUIRE(count == 4);
  const char* const queue = words[2];
  const char* const collect[] = {words[1], "collect", "--file", words[3], NULL};
  remove(words[3]);
  null_handles_fail();
  bad_options_fail(queue);

  logchute_sink* sink =
      OPEN_WITH(.pattern = "%n %l %v", .start_collector = collect, .on_notice = count_notice);
  logchute_logger* orders = logchute_get_logger(sink, "orders");
  REQUIRE(orders != NULL && orders == logchute_get_logger(sink, "orders"));
  LOGCHUTE_LOGF(orders, LOGCHUTE_WARNING, "order %d has %zu items", 42, (size_t)3);
  bad_calls_fail(sink, orders);
  a_later_releases_struct_works_unless_it_uses_a_new_member(orders);

  REQUIRE(logchute_flush(sink, 60000) == 0);
  require_text(words[3],
               "orders warning order 42 has 3 items\n"
               "orders info no array\n"
               "orders info bad field\n"
               "orders info bad field\n"
               "orders info bad field\n"
               "orders info (null)\n"
               "orders info later\n");
  logchute_close(sink);
  return 0;
}
