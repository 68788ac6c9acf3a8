# An outside project that logs through spdlog, glog and, if it has absl/log, Abseil.
cmake_minimum_required(VERSION 3.24)
project(loggers CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(logchute REQUIRED)

add_library(loggers MODULE loggers.cpp)
target_link_libraries(loggers PRIVATE logchute::sink logchute::c)
target_compile_options(loggers PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
# The installed headers get these warnings too.
set_target_properties(logchute::c PROPERTIES IMPORTED_NO_SYSTEM ON)

if(WITH_ABSEIL)
  find_package(absl REQUIRED)
  find_package(glog 0.7 REQUIRED)
  target_link_libraries(loggers PRIVATE glog::glog absl::stacktrace
    absl::absl_check absl::absl_log absl::log_globals absl::log_initialize absl::log_sink_registry)
  target_compile_definitions(loggers PRIVATE WITH_ABSEIL)
else()
  # Debian's CMake package for glog fails on a machine that has LLVM's libunwind.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(glog REQUIRED IMPORTED_TARGET libglog)
  target_link_libraries(loggers PRIVATE PkgConfig::glog)
endif()
