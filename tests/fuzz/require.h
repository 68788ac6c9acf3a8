#pragma once

#include <cstdlib>

// Unlike assert(), this stays in every build.
inline void require(bool holds) {
  if (!holds) std::abort();
}
