// The C interface. It is valid C99 and C++, and needs no spdlog. Once a log call has returned, its
// record survives the death of the program; `logchute collect` writes it to a file.
//
//   logchute_sink* sink = logchute_open(NULL, NULL);
//   logchute_logger* orders = logchute_get_logger(sink, "orders");
//   LOGCHUTE_LOGF(orders, LOGCHUTE_INFO, "order %d filled", 42);
//   LOGCHUTE_LOG_FIELDS(orders, LOGCHUTE_INFO, "paid", logchute_int("cents", 990));
//   logchute_close(sink);
//
// Any number of threads may share a sink and its loggers. After a fork, both the parent and the
// child may use them. A function that fails returns -1 or NULL, and logchute_last_error() then says
// why. Passing a NULL sink or logger is such a failure. No function throws an exception, or changes
// errno.
//
// The ABI is stable. A later release may add functions and constants, and may add members at the
// end of a struct that starts with `struct_size`. Set every member that you do not use to zero.
#ifndef LOGCHUTE_LOGCHUTE_H
#define LOGCHUTE_LOGCHUTE_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef LOGCHUTE_C_API  // the shared library's own build defines it
#define LOGCHUTE_C_API
#endif

#if defined(__clang__)
#define LOGCHUTE_PRINTF(text, first) __attribute__((__format__(__printf__, text, first)))
#elif defined(__GNUC__)
#define LOGCHUTE_PRINTF(text, first) __attribute__((__format__(__gnu_printf__, text, first)))
#else
#define LOGCHUTE_PRINTF(text, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Returns the reason for this thread's latest failure, or "". The next failure overwrites the text.
LOGCHUTE_C_API const char* logchute_last_error(void);

// Sinks ------------------------------------------------------------------------------------------

// A connection to a queue.
typedef struct logchute_sink logchute_sink;

// What a log call does when the queue is full.
enum {
  LOGCHUTE_WAIT,   // wait up to max_wait_ms while a collector runs, then act as LOGCHUTE_DROP
  LOGCHUTE_BLOCK,  // wait for as long as it takes
  LOGCHUTE_DROP    // never wait: drop the record, and count it in logchute_refused()
};

typedef struct logchute_options {
  size_t struct_size;  // sizeof(logchute_options)
  // A pattern in spdlog's syntax, for the lines of a text file. NULL means spdlog's default.
  const char* pattern;
  // A command, ending in NULL, that is started whenever the queue has no collector.
  const char* const* start_collector;
  // A group that may use the queue besides its owner. NULL means $LOGCHUTE_GROUP.
  const char* group;
  // Called once for each kind of trouble, such as refused records. It may itself log. If it is
  // NULL, the text goes to standard error.
  void (*on_notice)(const char* text, void* context);
  void* notice_context;
  // The size in bytes of a queue that logchute_open() creates. 0 means $LOGCHUTE_QUEUE_SIZE, or 512
  // MiB if that is not set.
  uint64_t limit;
  int when_full;
  // 0 means 5 seconds
  int max_wait_ms;
} logchute_options;

// Opens or creates a queue. If `queue` is NULL or "", its name is $LOGCHUTE_QUEUE, else "default".
// `options` may be NULL. The sink keeps its own copy of every string.
LOGCHUTE_C_API logchute_sink* logchute_open(const char* queue, const logchute_options* options);

// Waits until a collector has written all that was logged before the call. Fails if the time runs
// out first. Records survive the death of the program even without a flush.
LOGCHUTE_C_API int logchute_flush(logchute_sink* sink, int timeout_ms);

// How many of this sink's records were lost, because the queue was full or had been deleted.
LOGCHUTE_C_API uint64_t logchute_refused(const logchute_sink* sink);

// Frees the sink and its loggers, which no thread may use any more. NULL is allowed. A program that
// calls exit(), or returns from main(), need not close its sinks.
LOGCHUTE_C_API void logchute_close(logchute_sink* sink);

// Loggers and levels -----------------------------------------------------------------------------

// A name and a level. A logger belongs to its sink.
typedef struct logchute_logger logchute_logger;

enum {
  LOGCHUTE_TRACE,
  LOGCHUTE_DEBUG,
  LOGCHUTE_INFO,
  LOGCHUTE_WARNING,
  LOGCHUTE_ERROR,
  LOGCHUTE_CRITICAL,
  LOGCHUTE_OFF  // only for a logger, which then logs nothing
};

// Returns the sink's logger with this name. The first call creates it, at LOGCHUTE_TRACE.
LOGCHUTE_C_API logchute_logger* logchute_get_logger(logchute_sink* sink, const char* name);

// From now on, the logger ignores calls below this level.
LOGCHUTE_C_API int logchute_set_level(logchute_logger* logger, int level);

// Returns 0 if the logger would ignore a call at this level, or is NULL. Otherwise it returns 1.
LOGCHUTE_C_API int logchute_should_log(const logchute_logger* logger, int level);

// Starts a thread that lets `logchute level` override the levels of this sink's loggers. A second
// call does nothing. A forked child does not have the thread, so it must call this again.
LOGCHUTE_C_API int logchute_listen_for_levels(logchute_sink* sink);

// Returns the level that `logchute level` has set for this logger, or -1 if there is none.
LOGCHUTE_C_API int logchute_level_override(const logchute_logger* logger);

// Fields -----------------------------------------------------------------------------------------

enum {
  LOGCHUTE_FIELD_STRING,
  LOGCHUTE_FIELD_INT,
  LOGCHUTE_FIELD_UINT,
  LOGCHUTE_FIELD_DOUBLE,
  LOGCHUTE_FIELD_BOOL
};

// A name with a value. Make one with the functions below. Its strings must live until it is logged.
// Fields are passed in arrays, so this struct never grows.
typedef struct logchute_field {
  const char* name;
  int type;
  union {
    const char* string;
    int64_t integer;  // also for LOGCHUTE_FIELD_BOOL
    uint64_t unsigned_integer;
    double floating;
  } value;
  size_t size;  // of a string, which may hold any bytes
} logchute_field;

static inline logchute_field logchute_int(const char* name, int64_t value) {
  logchute_field field;
  field.name = name;
  field.type = LOGCHUTE_FIELD_INT;
  field.value.integer = value;
  field.size = 0;
  return field;
}

static inline logchute_field logchute_uint(const char* name, uint64_t value) {
  logchute_field field = logchute_int(name, 0);
  field.type = LOGCHUTE_FIELD_UINT;
  field.value.unsigned_integer = value;
  return field;
}

static inline logchute_field logchute_double(const char* name, double value) {
  logchute_field field = logchute_int(name, 0);
  field.type = LOGCHUTE_FIELD_DOUBLE;
  field.value.floating = value;
  return field;
}

static inline logchute_field logchute_bool(const char* name, int64_t value) {
  logchute_field field = logchute_int(name, value);
  field.type = LOGCHUTE_FIELD_BOOL;
  return field;
}

// Makes a field from a string of `size` bytes, which need not end in a zero byte.
static inline logchute_field logchute_string_n(const char* name, const char* value, size_t size) {
  logchute_field field = logchute_int(name, 0);
  field.type = LOGCHUTE_FIELD_STRING;
  field.value.string = value;
  field.size = size;
  return field;
}

// NULL is logged as "(null)".
static inline logchute_field logchute_string(const char* name, const char* value) {
  const char* text = value ? value : "(null)";
  return logchute_string_n(name, text, strlen(text));
}

// Log calls --------------------------------------------------------------------------------------

// The details of a log call, apart from its message. Only the first two members are required.
typedef struct logchute_call {
  size_t struct_size;  // sizeof(logchute_call)
  int level;
  int line;  // if this is 0, the record has no source location
  const char* file;
  const char* function;
  const logchute_field* fields;
  size_t field_count;
  // The format string that the message was made from. `logchute count --by template` groups records
  // by it. If it is NULL, logchute_writef() uses its own format.
  const char* message_template;
  int64_t time_ns;  // since 1970; 0 means now
  // 0 means the calling thread
  uint64_t thread;
} logchute_call;

// The log functions fail only for an invalid argument, or for lack of memory. The first such
// failure also goes to on_notice. A record that the queue refuses is not a failure; see
// logchute_refused().

// Logs a message that ends in a zero byte. The message is not treated as a format string.
LOGCHUTE_C_API int logchute_log(logchute_logger* logger, int level, const char* message);

// Logs a message of `size` bytes, which may be any bytes.
LOGCHUTE_C_API int logchute_write(logchute_logger* logger, const logchute_call* call,
                                  const char* message, size_t size);

// These two make the message as printf() does.
LOGCHUTE_C_API int logchute_writef(logchute_logger* logger, const logchute_call* call,
                                   const char* format, ...) LOGCHUTE_PRINTF(3, 4);
LOGCHUTE_C_API int logchute_vwritef(logchute_logger* logger, const logchute_call* call,
                                    const char* format, va_list arguments) LOGCHUTE_PRINTF(3, 0);

// The macros add the source location. If the logger ignores the level, they do not evaluate the
// arguments that follow it.

// LOGCHUTE_LOGF(logger, level, format, arguments...)
#define LOGCHUTE_LOGF(logger, level, ...) \
  LOGCHUTE_DETAIL_LOG(logger, level, logchute_writef(logchute_to_, &logchute_call_, __VA_ARGS__))

// LOGCHUTE_LOG_FIELDS(logger, level, message, fields...)
#define LOGCHUTE_LOG_FIELDS(logger, level, message, ...)                                     \
  LOGCHUTE_DETAIL_LOG(logger, level,                                                         \
                      logchute_detail_write_fields(logchute_to_, &logchute_call_, (message), \
                                                   LOGCHUTE_DETAIL_ARRAY(__VA_ARGS__)))

// The rest is only for the macros.

#define LOGCHUTE_DETAIL_LOG(logger, severity, write)          \
  do {                                                        \
    logchute_logger* const logchute_to_ = (logger);           \
    const int logchute_level_ = (severity);                   \
    if (logchute_should_log(logchute_to_, logchute_level_)) { \
      logchute_call logchute_call_ = LOGCHUTE_DETAIL_ZERO;    \
      logchute_call_.struct_size = sizeof logchute_call_;     \
      logchute_call_.level = logchute_level_;                 \
      logchute_call_.line = __LINE__;                         \
      logchute_call_.file = __FILE__;                         \
      logchute_call_.function = __func__;                     \
      write;                                                  \
    }                                                         \
  } while (0)

static inline int logchute_detail_write_fields(logchute_logger* logger, logchute_call* call,
                                               const char* message, const logchute_field* fields,
                                               size_t count) {
  const char* text = message ? message : "(null)";
  call->fields = fields;
  call->field_count = count;
  return logchute_write(logger, call, text, strlen(text));
}

#ifdef __cplusplus
}  // extern "C"

// The array is made in the same expression as the call, so a field may point into a temporary.
extern "C++" {
template <size_t Count>
int logchute_detail_write_fields(logchute_logger* logger, logchute_call* call, const char* message,
                                 const logchute_field (&fields)[Count]) {
  return logchute_detail_write_fields(logger, call, message, fields, Count);
}
}
#define LOGCHUTE_DETAIL_ZERO logchute_call()
#define LOGCHUTE_DETAIL_ARRAY(...) \
  { __VA_ARGS__ }
#else
#define LOGCHUTE_DETAIL_ZERO \
  { .struct_size = 0 }
#define LOGCHUTE_DETAIL_ARRAY(...) \
  (logchute_field[]){__VA_ARGS__}, sizeof((logchute_field[]){__VA_ARGS__}) / sizeof(logchute_field)
#endif

#endif  // LOGCHUTE_LOGCHUTE_H
