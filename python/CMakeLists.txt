# The Python package with the shared library inside, in this build's folder python/logchute.
# build_wheel.py packs that folder, and the tests import it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/logchute)
file(GLOB modules CONFIGURE_DEPENDS logchute/*.py logchute/py.typed)
add_custom_command(OUTPUT package.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${package}
  COMMAND ${CMAKE_COMMAND} -E copy ${modules} $<TARGET_FILE:logchute_c_shared> ${package}
  COMMAND ${CMAKE_COMMAND} -E touch package.stamp
  DEPENDS ${modules} logchute_c_shared
  VERBATIM)
add_custom_target(python_package DEPENDS package.stamp)
