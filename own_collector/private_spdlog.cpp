// The compiled parts of spdlog that the collector calls. spdlog's symbols have the same names in
// every release, so without this private copy the collector would call the application's spdlog,
// which may be another release.
#include <spdlog/common.h>

#ifdef SPDLOG_COMPILED_LIB
#include <spdlog/common-inl.h>
#include <spdlog/details/log_msg-inl.h>
#include <spdlog/details/os-inl.h>
#include <spdlog/pattern_formatter-inl.h>
#include <spdlog/sinks/sink-inl.h>
#endif
