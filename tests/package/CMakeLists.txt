# An outside project, as a user would write it. run.sh builds it in each of the supported ways.
cmake_minimum_required(VERSION 3.24)
project(outside CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
enable_testing()

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(logchute GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
  FetchContent_MakeAvailable(logchute)
else()
  find_package(logchute 0.1 REQUIRED ${COMPONENTS})
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE logchute::sink)
target_compile_options(app PRIVATE -Wall -Wextra -Wpedantic -Werror)

if(CRASH)
  add_executable(crash crash.cpp)
  target_link_libraries(crash PRIVATE logchute::crash_handler)
  target_compile_options(crash PRIVATE -Wall -Wextra -Wpedantic -Werror)
endif()

if(DESKTOP)
  add_executable(desktop ${DESKTOP})
  target_link_libraries(desktop PRIVATE logchute::collector logchute::crash_handler)
endif()
