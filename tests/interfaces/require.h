// An assertion for the tests that are written in C.
#pragma once

#include <logchute/logchute.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "%s:%d: not true: %s; the last error: %s\n", __FILE__, __LINE__, #condition, \
              logchute_last_error());                                                              \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)
