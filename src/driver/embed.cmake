# Writes assets.cpp in the working directory, with the extension.jar that is there and the scripts inside.
# Compressed as a whole, the jar is half the size that it would make itself.
execute_process(COMMAND gzip -9n COMMAND base64 INPUT_FILE extension.jar OUTPUT_VARIABLE jar_base64
                COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" "" jar_base64 "${jar_base64}")
file(GLOB scripts ${CMAKE_CURRENT_LIST_DIR}/boot/*.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  file(READ ${script} ${name})
endforeach()
file(READ ${CMAKE_CURRENT_LIST_DIR}/assets.cpp.in template)
string(CONFIGURE "${template}" source @ONLY)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp "${source}")
