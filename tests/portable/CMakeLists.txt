# The tests that every target runs. The program starts copies of itself as its second processes.
if(WIN32)
  set(system windows)
else()
  set(system posix)
endif()
logchute_test(portable_test
  SOURCES child.cpp file_test.cpp queue_test.cpp sink_test.cpp platform/${system}.cpp
  LIBRARIES logchute::sink
)

# Under qemu, a program can start one of its own kind only through qemu.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
set_source_files_properties(platform/posix.cpp PROPERTIES
  COMPILE_DEFINITIONS LOGCHUTE_EMULATOR="${emulator}"
)
