# Programs that need no shared library but an old glibc. `./dev package` builds them.
#
# Nothing of ours is compiled again. The ordinary objects are linked a second time, with Debian's
# static libraries, against the old glibc in LOGCHUTE_PORTABLE_SYSROOT. So a call to a function that
# the old glibc lacks fails the link. glibc stays shared, because it loads the system's own modules
# to look up hosts, users and groups.

# Debian has no static spdlog or fmt. scripts/package.sh has fetched their sources.
set(sources ${PROJECT_SOURCE_DIR}/build/sources)
file(GLOB spdlog_sources ${sources}/spdlog/src/*.cpp)
add_library(static_spdlog STATIC EXCLUDE_FROM_ALL ${spdlog_sources} ${sources}/fmtlib/src/format.cc)
target_link_libraries(static_spdlog PRIVATE spdlog::spdlog)
target_compile_options(static_spdlog PRIVATE -w)
set_target_properties(static_spdlog PROPERTIES UNITY_BUILD ON)

find_library(LOGCHUTE_STATIC_RE2 libre2.a REQUIRED)
cmake_path(GET LOGCHUTE_STATIC_RE2 PARENT_PATH folder)
file(GLOB static_dependencies ${folder}/libabsl_*.a)
foreach(name crypto re2 ssl z zstd)
  list(APPEND static_dependencies ${folder}/lib${name}.a)
endforeach()

# Appends to `archives` each of this project's static libraries that the target links, however
# indirectly.
function(logchute_find_archives target)
  get_property(private TARGET ${target} PROPERTY LINK_LIBRARIES)
  get_property(public TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  string(REGEX MATCHALL "logchute[a-z_:]+" libraries "${private};${public}")
  foreach(library IN LISTS libraries)
    if(TARGET ${library} AND NOT library IN_LIST seen)
      list(APPEND seen ${library})
      get_target_property(type ${library} TYPE)
      if(type STREQUAL STATIC_LIBRARY)
        list(APPEND archives $<TARGET_FILE:${library}>)
      endif()
      logchute_find_archives(${library})
    endif()
  endforeach()
  set(archives ${archives} PARENT_SCOPE)
  set(seen ${seen} PARENT_SCOPE)
endfunction()

# What the linker needs in the place of the target's ordinary libraries.
function(logchute_static_libraries result target)
  logchute_find_archives(${target})
  set(${result} -Wl,--start-group ${archives} $<TARGET_FILE:static_spdlog> ${static_dependencies}
                -Wl,--end-group -lpthread -ldl -lrt PARENT_SCOPE)
endfunction()

# Makes portable_<target>, a second link of a program or a shared library, in <folder> of the build.
function(logchute_portable target folder)
  get_target_property(objects ${target} SOURCES)
  list(FILTER objects INCLUDE REGEX TARGET_OBJECTS)
  list(APPEND objects $<TARGET_OBJECTS:${target}> $<TARGET_OBJECTS:old_glibc>)
  get_target_property(type ${target} TYPE)
  set(copy portable_${target})
  if(type STREQUAL EXECUTABLE)
    add_executable(${copy} EXCLUDE_FROM_ALL ${objects})
  else()
    add_library(${copy} SHARED EXCLUDE_FROM_ALL ${objects})
  endif()
  add_dependencies(${copy} ${target} static_spdlog)
  add_dependencies(portable ${copy})

  set_target_properties(${copy} PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME ${target}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  foreach(property LINK_OPTIONS OUTPUT_NAME SOVERSION)
    get_target_property(value ${target} ${property})
    if(value)
      set_property(TARGET ${copy} PROPERTY ${property} ${value})
    endif()
  endforeach()

  logchute_static_libraries(libraries ${target})
  target_link_libraries(${copy} PRIVATE ${libraries})
  set(glibc ${LOGCHUTE_PORTABLE_SYSROOT})
  target_link_options(${copy} PRIVATE
    --sysroot=${glibc} -B${glibc}/usr/lib64 -L${glibc}/usr/lib64 -static-libstdc++ -static-libgcc -s
    LINKER:--as-needed,--gc-sections,--no-undefined,-z,relro,-z,now)
endfunction()

add_custom_target(portable ALL)
# In the .tar.gz, the files in portable/ replace the ordinary ones.
logchute_portable(logchute portable/${CMAKE_INSTALL_BINDIR})
logchute_portable(logchute_c_shared portable/${CMAKE_INSTALL_LIBDIR})
if(TARGET orders)
  logchute_portable(orders portable-demo)
endif()

# logchute::collector, with the static libraries inside. See own_collector/CMakeLists.txt.
set(folder ${PROJECT_BINARY_DIR}/portable/${CMAKE_INSTALL_LIBDIR})
set(prelink ${PROJECT_SOURCE_DIR}/own_collector/prelink.sh)
logchute_static_libraries(libraries logchute_prelinked)
add_custom_command(OUTPUT portable_collector.o
  COMMAND sh ${prelink} ${CMAKE_NM} ${CMAKE_OBJCOPY} ${CMAKE_READELF} ${CMAKE_CXX_COMPILER}
          $<FILTER:$<TARGET_OBJECTS:logchute_prelinked>,EXCLUDE,private_spdlog> ${libraries}
          -o portable_collector.o
  COMMAND ${CMAKE_COMMAND} -E copy portable_collector.o.libraries
          ${folder}/cmake/logchute/collector-libraries.txt
  DEPENDS logchute_prelinked static_spdlog ${prelink} ${static_dependencies}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(portable_collector STATIC EXCLUDE_FROM_ALL
  $<TARGET_OBJECTS:logchute_own_collector> portable_collector.o)
set_target_properties(portable_collector PROPERTIES
  LINKER_LANGUAGE CXX OUTPUT_NAME logchute_own_collector ARCHIVE_OUTPUT_DIRECTORY ${folder})
add_dependencies(portable_collector logchute_own_collector)
add_dependencies(portable portable_collector)
