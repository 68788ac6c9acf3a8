# CPack runs this after it has installed the files of a package, and before it packs them.
set(staged ${CPACK_TEMPORARY_DIRECTORY})

if(CPACK_GENERATOR STREQUAL "DEB")
  file(RENAME ${staged}/usr/share/doc/logchute/LICENSE ${staged}/usr/share/doc/logchute/copyright)
  return()
endif()

# An archive can be unpacked anywhere, but systemd needs absolute paths. It looks in /usr/local.
file(GLOB for_systemd ${staged}/lib/systemd/system/* ${staged}/lib/tmpfiles.d/*)
foreach(path IN LISTS for_systemd)
  file(READ ${path} text)
  string(REPLACE ${staged} /usr/local text "${text}")
  file(WRITE ${path} "${text}")
endforeach()

if(CPACK_LOGCHUTE_PORTABLE_FILES)
  execute_process(COMMAND cp -R --remove-destination ${CPACK_LOGCHUTE_PORTABLE_FILES}/. ${staged}
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
