# Abseil is looked for only in this folder, so an enclosing project can still bring its own.
if(NOT WIN32)
  if(use_installed AND NOT TARGET absl::symbolize)
    find_package(absl QUIET)
  endif()
  if(LOGCHUTE_BUILD_CRASH_HANDLER STREQUAL AUTO AND NOT TARGET absl::symbolize)
    # A program that links the crash handler gets an error about a missing target. That target's
    # name tells the user what to do.
    add_library(logchute_missing_crash_handler INTERFACE)
    add_library(logchute::crash_handler ALIAS logchute_missing_crash_handler)
    target_link_libraries(logchute_missing_crash_handler INTERFACE
      install_Abseil::or_set_LOGCHUTE_BUILD_CRASH_HANDLER_to_ON)
    return()
  endif()
  logchute_build_if_missing(absl absl::symbolize ABSL_PROPAGATE_CXX_STD)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp platform/*.cpp)
logchute_other_systems(others)
list(FILTER sources EXCLUDE REGEX "_(${others})\\.cpp$")
add_library(logchute_crash_handler ${sources})
logchute_library(crash_handler)
target_link_libraries(logchute_crash_handler PUBLIC logchute::sink PRIVATE Threads::Threads)
if(NOT LOGCHUTE_INSTALL)
  set_target_properties(logchute_crash_handler PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(WIN32)
  target_link_libraries(logchute_crash_handler PRIVATE dbghelp)
  return()
endif()
# The unwinder must find its way out of the handler's own frames.
target_compile_options(logchute_crash_handler PRIVATE -fasynchronous-unwind-tables)
# An installed package looks for Abseil when it is found. See cmake/logchute-config.cmake.in.
target_link_libraries(logchute_crash_handler PRIVATE $<BUILD_INTERFACE:absl::symbolize>)
set(LOGCHUTE_ABSEIL_RELEASE ${absl_VERSION} PARENT_SCOPE)
