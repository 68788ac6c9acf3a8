# Gives a build for any target the libraries of the Debian machine that it runs on: the headers of
# spdlog, fmt and xxHash, and the sources of GoogleTest. The presets run it just after project().

# All of /usr/include would bring the wrong C library along.
set(borrowed_headers ${PROJECT_BINARY_DIR}/borrowed)
file(MAKE_DIRECTORY ${borrowed_headers})
foreach(name spdlog fmt xxhash.h)
  file(CREATE_LINK /usr/include/${name} ${borrowed_headers}/${name} SYMBOLIC)
endforeach()
set(LOGCHUTE_xxhash_INCLUDE_DIR ${borrowed_headers} CACHE PATH "")

set(LOGCHUTE_SPDLOG_TARGET spdlog::spdlog_header_only)
add_library(spdlog::spdlog_header_only INTERFACE IMPORTED)
target_include_directories(spdlog::spdlog_header_only INTERFACE ${borrowed_headers})
target_compile_definitions(spdlog::spdlog_header_only INTERFACE SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)

set(INSTALL_GTEST OFF CACHE BOOL "")
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
foreach(library gtest gtest_main gmock)
  target_compile_options(${library} PRIVATE -O0 -w)
endforeach()
