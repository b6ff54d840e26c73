# Writes each file under assets/ as a {path, content} pair of C++ literals.
# Usage: cmake -DFILES=PATH;PATH... -DOUTPUT=FILE -P embed.cmake
file(WRITE ${OUTPUT} "")
foreach(path IN LISTS FILES)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/assets/${path} content)
  file(APPEND ${OUTPUT} "{\"${path}\", R\"asset(${content})asset\"},\n")
endforeach()
