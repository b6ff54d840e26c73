# Builds extension.jar in the working directory, from the class path and the protocol that are there.
# Usage: cmake -DJAVAC=PROGRAM -DJAR=PROGRAM -P jar.cmake
include(${CMAKE_CURRENT_LIST_DIR}/compile.cmake)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(jar ${CMAKE_CURRENT_BINARY_DIR}/extension.jar)
file(READ main.classpath class_path)
compile_java(${CMAKE_CURRENT_LIST_DIR}/main ${classes} ${class_path} Protocol.java)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/main/META-INF DESTINATION ${classes})

# Sorted entries, a fixed date and no generated manifest make the jar reproducible.
file(REMOVE ${jar})
file(GLOB_RECURSE entries RELATIVE ${classes} ${classes}/*)
execute_process(
  COMMAND ${JAR} --create --file ${jar} --no-manifest --no-compress --date=2000-01-01T00:00:00Z ${entries}
  WORKING_DIRECTORY ${classes}
  COMMAND_ERROR_IS_FATAL ANY)
