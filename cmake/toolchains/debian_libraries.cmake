# Gives a build for any target the libraries of the Debian machine that it runs on: their headers,
# and their sources where they need compiling. The presets run it just after project().

# All of /usr/include would bring the wrong C library along.
set(borrowed_headers ${PROJECT_BINARY_DIR}/borrowed)
file(MAKE_DIRECTORY ${borrowed_headers})
foreach(name boost CLI fmt spdlog toml++ xxhash.h)
  file(CREATE_LINK /usr/include/${name} ${borrowed_headers}/${name} SYMBOLIC)
endforeach()
foreach(name boost toml xxhash)
  set(LOGCHUTE_${name}_INCLUDE_DIR ${borrowed_headers} CACHE PATH "")
endforeach()

option(BUILD_TESTING "Build the tests and examples" ON)  # which take -O0, to compile sooner

function(logchute_borrow target)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${borrowed_headers})
  target_compile_definitions(${target} INTERFACE ${ARGN})
endfunction()

# Compiles a library's sources, and gives it the name that its package would have.
function(logchute_build_borrowed target headers)
  string(MAKE_C_IDENTIFIER borrowed_${target} name)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  add_library(${target} ALIAS ${name})
  target_include_directories(${name} SYSTEM PUBLIC ${headers})
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_compile_options(${name} PRIVATE -w $<$<BOOL:${BUILD_TESTING}>:-O0>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

set(google /usr/src/googletest)
logchute_build_borrowed(GTest::gmock "${google}/googletest/include;${google}/googlemock/include"
  ${google}/googletest/src/gtest-all.cc ${google}/googlemock/src/gmock-all.cc)
target_include_directories(borrowed_GTest__gmock PRIVATE ${google}/googletest ${google}/googlemock)

if(LOGCHUTE_BUILD_COLLECTOR)
  include(${CMAKE_CURRENT_LIST_DIR}/collector_libraries.cmake)
else()
  set(LOGCHUTE_SPDLOG_TARGET spdlog::spdlog_header_only)
  logchute_borrow(spdlog::spdlog_header_only SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)
endif()
