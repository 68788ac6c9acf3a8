cmake_minimum_required(VERSION 3.24)
project(logchute VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Crash-safe logging offload for spdlog"
)

option(LOGCHUTE_BUILD_SINK "Build logchute::sink, which needs spdlog" ON)
option(LOGCHUTE_BUILD_COLLECTOR "Build the logchute command" ${PROJECT_IS_TOP_LEVEL})
set(LOGCHUTE_BUILD_CRASH_HANDLER AUTO CACHE STRING
    "Build logchute::crash_handler: AUTO if Abseil is there, ON to download it if not, or OFF")
option(LOGCHUTE_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and examples" ON)
  option(LOGCHUTE_BUILD_BENCH "Build the benchmarks" OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/warnings.cmake)  # after the dependencies, which keep their own flags
endif()

# A build that is only for installing is made once, and a unity build takes half the time.
if(PROJECT_IS_TOP_LEVEL AND NOT BUILD_TESTING AND NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
if(WIN32)
  set(BUILD_SHARED_LIBS OFF)  # nothing is marked for export from a DLL
endif()

add_subdirectory(shared)
if(LOGCHUTE_BUILD_SINK OR LOGCHUTE_BUILD_COLLECTOR)
  add_subdirectory(sink)
  add_subdirectory(c_api)
  add_subdirectory(python)
  if(LOGCHUTE_BUILD_CRASH_HANDLER)
    add_subdirectory(crash_handler)
  endif()
endif()
if(LOGCHUTE_BUILD_COLLECTOR)
  add_subdirectory(collector)
  if(UNIX)
    add_subdirectory(packaging)
  endif()
endif()
add_subdirectory(own_collector)
if(LOGCHUTE_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/packages.cmake)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_language(C)  # for the tests of the C interface
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL AND LOGCHUTE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
