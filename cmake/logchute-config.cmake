include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/logchute-queue.cmake)

# logchute::queue needs no spdlog, so its absence is no error here.
include(${CMAKE_CURRENT_LIST_DIR}/logchute-sink.cmake OPTIONAL)
if(NOT TARGET spdlog::spdlog)
  find_package(spdlog QUIET)
endif()
