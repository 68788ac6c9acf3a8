include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/logchute)

install(TARGETS logchute_queue EXPORT logchute-queue)
install(EXPORT logchute-queue NAMESPACE logchute:: DESTINATION ${package_dir})
install(DIRECTORY shared/include/ TYPE INCLUDE)
if(TARGET logchute_sink)
  install(TARGETS logchute_sink EXPORT logchute-sink)
  install(EXPORT logchute-sink NAMESPACE logchute:: DESTINATION ${package_dir})
  install(DIRECTORY sink/include/ TYPE INCLUDE)
endif()
if(TARGET logchute)
  install(TARGETS logchute)
endif()

write_basic_package_version_file(logchute-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/logchute-config.cmake ${PROJECT_BINARY_DIR}/logchute-config-version.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
