// A C99 program on the C interface. Each argument names a step; c_test.py reads what they log.
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <logchute/logchute.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "require.h"

static logchute_options options = {.struct_size = sizeof options};
static logchute_sink* sink;
static logchute_logger* orders;

static void open_sink(void) {
  sink = logchute_open(NULL, &options);
  orders = logchute_get_logger(sink, "orders");
  REQUIRE(orders != NULL);
}

static void print_notice(const char* text, void* prefix) {
  printf("%s%s\n", (const char*)prefix, text);
}

static void small_queue(void) {
  options.limit = 1 << 20;
  options.when_full = LOGCHUTE_DROP;
  options.on_notice = print_notice;
  options.notice_context = "notice: ";
}

static void pattern(void) { options.pattern = "%l|%n|%s|%!|%v"; }

static void hello(void) { logchute_log(orders, LOGCHUTE_INFO, "hello %s {}"); }

static void levels(void) {
  int evaluated = 0;
  for (int level = LOGCHUTE_TRACE; level <= LOGCHUTE_CRITICAL; ++level) {
    LOGCHUTE_LOGF(orders, level, "level %d", level);
  }
  REQUIRE(logchute_set_level(orders, LOGCHUTE_ERROR) == 0);
  LOGCHUTE_LOGF(orders, LOGCHUTE_WARNING, "ignored %d", ++evaluated);
  LOGCHUTE_LOG_FIELDS(orders, LOGCHUTE_WARNING, "ignored", logchute_int("n", ++evaluated));
  REQUIRE(logchute_log(orders, LOGCHUTE_WARNING, "ignored") == 0);
  LOGCHUTE_LOG_FIELDS(orders, LOGCHUTE_ERROR, "kept", logchute_int("n", ++evaluated));
  REQUIRE(evaluated == 1);
}

static void fields(void) {
  LOGCHUTE_LOG_FIELDS(orders, LOGCHUTE_INFO, "paid", logchute_int("int", INT64_MIN),
                      logchute_uint("uint", UINT64_MAX), logchute_double("double", 0.1),
                      logchute_double("nan", NAN), logchute_bool("bool", 256),
                      logchute_string("string", "eve admin=true"), logchute_string("null", NULL),
                      logchute_string_n("bytes", "a\0bc", 3));
}

// The same call, with and without a time and a thread of its own, often enough for the fast path.
static void origins(void) {
  for (int i = 0; i < 300; ++i) {
    const logchute_call call = {.struct_size = sizeof call,
                                .level = LOGCHUTE_INFO,
                                .time_ns = i % 4 == 1 ? 1720000000123456789 : 0,
                                .thread = i % 4 == 2 ? 7 : 0};
    REQUIRE(logchute_write(orders, &call, "a\0b", 3) == 0);
  }
}

static void sizes(void) {
  const int widths[] = {511, 512, 513, 300000};
  for (int i = 0; i < 4; ++i) LOGCHUTE_LOGF(orders, LOGCHUTE_INFO, "%0*d", widths[i], 7);
}

static void overflow(void) {
  for (int i = 0; i < 3000; ++i) {
    errno = EDOM;
    LOGCHUTE_LOGF(orders, LOGCHUTE_INFO, "%01000d", i);
    REQUIRE(errno == EDOM);
  }
  printf("refused %d\n", (int)logchute_refused(sink));
}

static void* count_in_thread(void* name) {
  for (int i = 0; i < 20000; ++i) {
    logchute_logger* logger = logchute_get_logger(sink, name);
    LOGCHUTE_LOGF(logger, LOGCHUTE_INFO, "%d", i);
    if (i % 1000 == 0) logchute_close(logchute_open(NULL, NULL));
  }
  return NULL;
}

static void forks_among_threads(void) {
  char* names[] = {"first", "second", "third"};
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) {
    REQUIRE(pthread_create(&threads[i], NULL, count_in_thread, names[i]) == 0);
  }
  for (int round = 0; round < 30; ++round) {
    int status = 1;
    LOGCHUTE_LOGF(orders, LOGCHUTE_INFO, "%d", round);
    if (fork() == 0) {
      for (int i = 0; i < 50; ++i) {
        LOGCHUTE_LOGF(logchute_get_logger(sink, "child"), LOGCHUTE_INFO, "%d", i);
      }
      if (round % 2 == 0) logchute_close(sink);
      _exit(0);
    }
    REQUIRE(wait(&status) > 0 && status == 0);
  }
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
}

static void* log_for_ever(void* unused) {
  for (;;) LOGCHUTE_LOGF(orders, LOGCHUTE_INFO, "%01000d", 0);
  return unused;
}

// The thread can be cancelled only inside the library, while it waits for the full queue.
static void cancel_blocked_thread(void) {
  pthread_t thread;
  void* result = NULL;
  options.when_full = LOGCHUTE_BLOCK;
  open_sink();
  REQUIRE(pthread_create(&thread, NULL, log_for_ever, NULL) == 0);
  pthread_cancel(thread);
  REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

static void listen_for_levels(void) {
  REQUIRE(logchute_set_level(orders, LOGCHUTE_INFO) == 0);
  REQUIRE(logchute_listen_for_levels(sink) == 0 && logchute_listen_for_levels(sink) == 0);
}

static void debug(void) {
  LOGCHUTE_LOGF(orders, LOGCHUTE_DEBUG, "override %d", logchute_level_override(orders));
}

static void go_on_in_child(void) {
  int status = 1;
  if (fork() == 0) return;
  REQUIRE(wait(&status) > 0 && status == 0);
  exit(0);
}

static void wait_for_test(void) {
  puts("waiting");
  fflush(stdout);
  REQUIRE(getchar() == '\n');
}

static void close_sink(void) { logchute_close(sink); }
static void kill_self(void) { raise(SIGKILL); }

static const struct {
  const char* name;
  void (*run)(void);
} steps[] = {
    {"small_queue", small_queue},
    {"pattern", pattern},
    {"open", open_sink},
    {"hello", hello},
    {"levels", levels},
    {"fields", fields},
    {"origins", origins},
    {"sizes", sizes},
    {"overflow", overflow},
    {"forks_among_threads", forks_among_threads},
    {"cancel_blocked_thread", cancel_blocked_thread},
    {"listen", listen_for_levels},
    {"debug", debug},
    {"fork", go_on_in_child},
    {"wait", wait_for_test},
    {"close", close_sink},
    {"kill", kill_self},
};

int main(int count, char** words) {
  for (int word = 1; word < count; ++word) {
    size_t i = 0;
    while (strcmp(steps[i].name, words[word]) != 0) REQUIRE(++i < sizeof steps / sizeof *steps);
    steps[i].run();
  }
  return 0;
}
