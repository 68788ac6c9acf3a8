# logchute::c and logchute::c_shared. Each holds its own copy of the queue's and the sink's objects,
# because a link to logchute::sink would bring spdlog and C++17 into a C project.
function(logchute_c_library name kind)
  set(target logchute_${name})
  add_library(${target} ${kind} exports.cpp logger_table.cpp sink.cpp
    $<TARGET_OBJECTS:logchute_sink> $<TARGET_OBJECTS:logchute_queue>)
  add_library(logchute::${name} ALIAS ${target})
  logchute_internal(${target})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/bridges/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/shared/include ${PROJECT_SOURCE_DIR}/sink/include)
  target_link_libraries(${target} PRIVATE Threads::Threads $<$<PLATFORM_ID:Windows>:advapi32>)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME logchute_c POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden)
  if(NOT LOGCHUTE_INSTALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

logchute_c_library(c_shared SHARED)
# The ABI is stable, so this number does not follow the release's.
set_target_properties(logchute_c_shared PROPERTIES SOVERSION 1)
if(WIN32)
  target_compile_definitions(logchute_c_shared PRIVATE "LOGCHUTE_C_API=__declspec(dllexport)")
  # The DLL needs none of MinGW's own DLLs.
  target_link_options(logchute_c_shared PRIVATE $<$<BOOL:${MINGW}>:-static>)
  if(MSVC)  # by default, the import library would have the static library's name
    set_target_properties(logchute_c_shared PROPERTIES IMPORT_SUFFIX .dll.lib)
  endif()
else()
  target_compile_definitions(logchute_c_shared PRIVATE
    "LOGCHUTE_C_API=__attribute__((visibility(\"default\")))")
endif()
if(NOT WIN32 AND NOT APPLE)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # With nodelete, dlclose() leaves the library loaded, so a later dlopen() reuses its memory.
  target_link_options(logchute_c_shared PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(logchute_c_shared PROPERTIES LINK_DEPENDS ${exports})
endif()

# What a C compiler must link in addition, to use the static library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|c\\+\\+abi|m)$")
list(REMOVE_DUPLICATES cxx_runtime)
set(LOGCHUTE_CXX_RUNTIME ${cxx_runtime} PARENT_SCOPE)

if(BUILD_SHARED_LIBS)
  add_library(logchute_c INTERFACE)
  add_library(logchute::c ALIAS logchute_c)
  set_target_properties(logchute_c PROPERTIES EXPORT_NAME c)
  target_link_libraries(logchute_c INTERFACE logchute_c_shared)
else()
  logchute_c_library(c STATIC)
  foreach(library IN LISTS cxx_runtime)
    target_link_libraries(logchute_c INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
  endforeach()
endif()
