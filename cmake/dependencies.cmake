# Every dependency: an installed package if there is one, else a pinned download.
include(FetchContent)

# logchute_need(<package> <target that proves it> <archive> [<option to set if downloaded>...])
macro(logchute_need package target url)
  if(NOT TARGET ${target})
    find_package(${package} QUIET GLOBAL)
  endif()
  if(NOT TARGET ${target})
    logchute_download(${package} ${url} ${ARGN})
  endif()
endmacro()

function(logchute_download package url)
  message(STATUS "logchute: ${package} is not installed; downloading ${url}")
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(BUILD_TESTING OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  foreach(option IN LISTS ARGN)
    set(${option} ON)
  endforeach()
  FetchContent_Declare(${package} URL ${url})
  FetchContent_MakeAvailable(${package})
endfunction()

# logchute_need_headers(<name> <header> <archive> <folder in it>) makes the target logchute_<name>.
function(logchute_need_headers name header url folder)
  find_path(LOGCHUTE_${name}_INCLUDE_DIR ${header})
  set(include_dir ${LOGCHUTE_${name}_INCLUDE_DIR})
  if(NOT include_dir)
    message(STATUS "logchute: ${header} is not installed; downloading ${url}")
    FetchContent_Declare(${name} URL ${url} SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    set(include_dir ${${name}_SOURCE_DIR}/${folder})
  endif()
  add_library(logchute_${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(logchute_${name} INTERFACE ${include_dir})
endfunction()

set(github https://github.com)

find_package(Threads REQUIRED)
logchute_need_headers(xxhash xxhash.h ${github}/Cyan4973/xxHash/archive/v0.8.1.tar.gz .)

# The spdlog that logchute::sink brings along: spdlog::spdlog_header_only is the other choice, and
# an empty value leaves it to the application.
if(NOT DEFINED LOGCHUTE_SPDLOG_TARGET)
  set(LOGCHUTE_SPDLOG_TARGET spdlog::spdlog)
endif()
if((LOGCHUTE_BUILD_SINK OR LOGCHUTE_BUILD_COLLECTOR) AND LOGCHUTE_SPDLOG_TARGET)
  logchute_need(spdlog ${LOGCHUTE_SPDLOG_TARGET} ${github}/gabime/spdlog/archive/v1.10.0.tar.gz)
endif()

if(LOGCHUTE_BUILD_COLLECTOR)
  find_package(OpenSSL 3 REQUIRED)
  logchute_need(fmt fmt::fmt ${github}/fmtlib/fmt/archive/9.1.0.tar.gz)
  logchute_need(absl absl::time ${github}/abseil/abseil-cpp/archive/20220623.1.tar.gz
                ABSL_PROPAGATE_CXX_STD)
  logchute_need(CLI11 CLI11::CLI11 ${github}/CLIUtils/CLI11/archive/v2.1.2.tar.gz)
  logchute_need_headers(boost boost/url.hpp
                        https://archives.boost.io/release/1.81.0/source/boost_1_81_0.tar.bz2 .)
  # Debian's RE2 has a pkg-config file and no CMake package.
  find_package(PkgConfig QUIET)
  find_package(re2 QUIET)
  if(NOT TARGET re2::re2 AND PKG_CONFIG_FOUND)
    pkg_check_modules(re2 QUIET IMPORTED_TARGET re2)
    if(re2_FOUND)
      add_library(re2::re2 ALIAS PkgConfig::re2)
    endif()
  endif()
  logchute_need(re2 re2::re2 ${github}/google/re2/archive/2022-06-01.tar.gz)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  logchute_need(GTest GTest::gmock ${github}/google/googletest/archive/release-1.12.1.tar.gz)
endif()
