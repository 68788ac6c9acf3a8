# The collector's libraries in a cross build; debian_libraries.cmake includes this. A script has put
# OpenSSL, zlib and zstd for the target in build/<preset>-libraries, and Debian's sources of the rest
# in build/sources.
set(sources ${PROJECT_SOURCE_DIR}/build/sources)
cmake_path(GET PROJECT_BINARY_DIR FILENAME preset)
set(prefix ${PROJECT_SOURCE_DIR}/build/${preset}-libraries)
list(PREPEND CMAKE_PREFIX_PATH ${prefix}/Library ${prefix})

logchute_borrow(CLI11::CLI11)
logchute_borrow(fmt::fmt FMT_HEADER_ONLY)

# Compiled once, since its header-only form would cost each folder ten seconds.
file(CONFIGURE OUTPUT spdlog.cpp CONTENT [[
#include <spdlog/async.h>
#include <spdlog/spdlog-inl.h>
#include <spdlog/async_logger-inl.h>
#include <spdlog/common-inl.h>
#include <spdlog/details/backtracer-inl.h>
#include <spdlog/details/file_helper-inl.h>
#include <spdlog/details/log_msg-inl.h>
#include <spdlog/details/log_msg_buffer-inl.h>
#include <spdlog/details/os-inl.h>
#include <spdlog/details/periodic_worker-inl.h>
#include <spdlog/details/registry-inl.h>
#include <spdlog/details/thread_pool-inl.h>
#include <spdlog/logger-inl.h>
#include <spdlog/pattern_formatter-inl.h>
#include <spdlog/sinks/base_sink-inl.h>
#include <spdlog/sinks/basic_file_sink-inl.h>
#include <spdlog/sinks/rotating_file_sink-inl.h>
#include <spdlog/sinks/sink-inl.h>
#ifdef _WIN32
#include <spdlog/sinks/wincolor_sink-inl.h>
template class spdlog::sinks::wincolor_sink<spdlog::details::console_mutex>;
template class spdlog::sinks::wincolor_stdout_sink<spdlog::details::console_mutex>;
#else
#include <spdlog/sinks/ansicolor_sink-inl.h>
template class spdlog::sinks::ansicolor_sink<spdlog::details::console_mutex>;
template class spdlog::sinks::ansicolor_stdout_sink<spdlog::details::console_mutex>;
#endif
template class spdlog::sinks::base_sink<std::mutex>;
template class spdlog::sinks::base_sink<spdlog::details::null_mutex>;
template class spdlog::sinks::basic_file_sink<std::mutex>;
template class spdlog::sinks::basic_file_sink<spdlog::details::null_mutex>;
template class spdlog::sinks::rotating_file_sink<std::mutex>;
]])
logchute_build_borrowed(spdlog::spdlog ${borrowed_headers} ${PROJECT_BINARY_DIR}/spdlog.cpp)
target_compile_definitions(borrowed_spdlog__spdlog
  PUBLIC SPDLOG_COMPILED_LIB SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)

file(GLOB re2 ${sources}/re2/re2/*.cc ${sources}/re2/util/rune.cc ${sources}/re2/util/strutil.cc)
list(FILTER re2 EXCLUDE REGEX "/(mimics_pcre|set)\\.cc$")
logchute_build_borrowed(re2::re2 ${sources}/re2 ${re2})

# The parts of Abseil that we use, as one library.
set(absl ${sources}/abseil/absl)
file(GLOB abseil ${absl}/strings/*.cc ${absl}/time/*.cc ${absl}/time/internal/cctz/src/*.cc
  ${absl}/strings/internal/charconv_*.cc)
list(FILTER abseil EXCLUDE REGEX "(test|benchmark|/cord[a-z_]*)\\.cc$")
foreach(more base/internal/raw_logging base/internal/throw_delegate numeric/int128
             container/internal/raw_hash_set hash/internal/city hash/internal/hash
             hash/internal/low_level_hash
             strings/internal/escaping strings/internal/memutil strings/internal/utf8)
  list(APPEND abseil ${absl}/${more}.cc)
endforeach()
if(APPLE)
  list(APPEND abseil ${absl}/debugging/symbolize.cc ${absl}/debugging/internal/demangle.cc)
  set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)  # CMake would ask a Mac if it has this
  # zig lacks CoreFoundation, which Abseil asks for the local zone. Nobody runs this build.
  set(zones ${absl}/time/internal/cctz/src)
  file(READ ${zones}/time_zone_lookup.cc text)
  string(REPLACE "defined(__APPLE__)" 0 text "${text}")
  file(CONFIGURE OUTPUT zone_lookup.cc CONTENT "${text}" @ONLY)
  list(TRANSFORM abseil REPLACE ".*/time_zone_lookup.cc" ${PROJECT_BINARY_DIR}/zone_lookup.cc)
  set_source_files_properties(${PROJECT_BINARY_DIR}/zone_lookup.cc PROPERTIES
                              INCLUDE_DIRECTORIES ${zones})
endif()
logchute_build_borrowed(absl::time ${sources}/abseil ${abseil})
target_compile_definitions(borrowed_absl__time
  PRIVATE ABSL_USE_CYCLECLOCK_FOR_GET_CURRENT_TIME_NANOS=0)
add_library(absl::core_headers ALIAS borrowed_absl__time)
add_library(absl::node_hash_map ALIAS borrowed_absl__time)
add_library(absl::strings ALIAS borrowed_absl__time)
add_library(absl::symbolize ALIAS borrowed_absl__time)

# These sources cannot join a unity build, because their private names clash.
set(apart ${re2} ${abseil})
list(FILTER apart INCLUDE REGEX "/(demangle|dfa|nfa|numbers|prefilter|prefilter_tree|time|time_zone_posix)\\.cc$")
set_source_files_properties(${apart} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Windows looks for a program's DLLs beside it.
if(EXISTS ${prefix}/Library/bin)
  foreach(library libcrypto-3-x64 libssl-3-x64 zlib zstd)
    file(COPY ${prefix}/Library/bin/${library}.dll DESTINATION ${PROJECT_BINARY_DIR}/bin)
    install(FILES ${prefix}/Library/bin/${library}.dll DESTINATION bin)
  endforeach()
endif()

# Every record on these systems gets a checksum, which is very slow unless it is optimised.
if(BUILD_TESTING)
  cmake_language(DEFER CALL target_compile_options logchute_queue PRIVATE -O1)
endif()
