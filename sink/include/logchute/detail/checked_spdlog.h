// Includes spdlog's main header, and checks its version. Include this before any other spdlog
// header.
#pragma once

#include <spdlog/spdlog.h>

// The #include of a missing file serves as the error message, because it stops the compiler at
// once. After an #error, pages of other errors would follow.
#if !defined(SPDLOG_VERSION) || SPDLOG_VERSION < 11000 || SPDLOG_VERSION >= 20000
#include "logchute needs spdlog 1.10 or a later 1.x, and this spdlog is another version"
#endif

#include <spdlog/sinks/sink.h>
#if SPDLOG_VERSION >= 11400 && !defined(SPDLOG_NO_TLS)
#include <spdlog/mdc.h>
#endif
