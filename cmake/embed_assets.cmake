# Writes each file as a {path, content} pair of C++ literals.
# Usage: cmake -DFOLDER=FOLDER -DFILES=PATH;PATH... -DOUTPUT=FILE -P embed_assets.cmake
file(WRITE ${OUTPUT} "")
foreach(path IN LISTS FILES)
  file(READ ${FOLDER}/${path} content)
  file(APPEND ${OUTPUT} "{\"${path}\", R\"asset(${content})asset\"},\n")
endforeach()
