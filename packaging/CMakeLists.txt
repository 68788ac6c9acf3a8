# What an installed command comes with on POSIX systems.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_executable(write_manual manual.cpp)
  logchute_internal(write_manual)
  target_link_libraries(write_manual PRIVATE logchute_collector)
  add_custom_command(OUTPUT logchute.1
    COMMAND write_manual ${CMAKE_CURRENT_SOURCE_DIR}/logchute.1.in logchute.1
    DEPENDS write_manual logchute.1.in)
  add_custom_target(manual ALL DEPENDS logchute.1)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(old_glibc OBJECT EXCLUDE_FROM_ALL old_glibc_linux.cpp)  # for cmake/portable.cmake
  logchute_internal(old_glibc)
  set_target_properties(old_glibc PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

if(NOT LOGCHUTE_INSTALL)
  return()
endif()

set(data ${CMAKE_INSTALL_DATADIR})
if(TARGET manual)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/logchute.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES completion/logchute.bash DESTINATION ${data}/bash-completion/completions
        RENAME logchute)
install(FILES completion/_logchute DESTINATION ${data}/zsh/site-functions)
install(FILES completion/logchute.fish DESTINATION ${data}/fish/vendor_completions.d)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # These two hold absolute paths, and `cmake --install --prefix` or CPack may yet change the prefix.
  install(CODE "
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
    set(program \"${CMAKE_INSTALL_BINDIR}/logchute\")
    set(example \"${data}/logchute/logchute.toml\")
    cmake_path(ABSOLUTE_PATH program BASE_DIRECTORY \"\${prefix}\")
    cmake_path(ABSOLUTE_PATH example BASE_DIRECTORY \"\${prefix}\")
    foreach(name logchute.service tmpfiles.conf)
      configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/\${name}.in\"
                     \"${CMAKE_CURRENT_BINARY_DIR}/\${name}\" @ONLY)
    endforeach()")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/logchute.service DESTINATION lib/systemd/system)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tmpfiles.conf DESTINATION lib/tmpfiles.d
          RENAME logchute.conf)
  install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME logchute.conf)
  install(FILES logchute.toml DESTINATION ${data}/logchute)
endif()
