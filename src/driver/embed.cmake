# Builds extension.jar in the working directory, and writes assets.cpp with it and the scripts inside.
# Usage: cmake -DJAVAC=PROGRAM -DJAR=PROGRAM -P embed.cmake
set(here ${CMAKE_CURRENT_LIST_DIR})
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(jar ${CMAKE_CURRENT_BINARY_DIR}/extension.jar)
file(REMOVE_RECURSE ${classes} ${jar})

# -implicit:none keeps the stubs out of the jar, where they would stand beside Spark's own classes.
file(GLOB sources ${here}/extension/sparkonk8s/*.java)
execute_process(
  COMMAND ${JAVAC} --release 17 -g:none -XDstringConcat=inline -Xlint:all -Werror -implicit:none -sourcepath ${here}/stubs
          -d ${classes} ${sources}
  COMMAND_ERROR_IS_FATAL ANY)
file(WRITE ${classes}/META-INF/services/org.apache.spark.sql.SparkSessionExtensionsProvider
     "sparkonk8s.Extension\n")
file(WRITE ${classes}/META-INF/services/java.sql.Driver "sparkonk8s.JdbcByUrl\n")
file(WRITE ${classes}/META-INF/MANIFEST.MF "Manifest-Version: 1.0\nPremain-Class: sparkonk8s.WarmUp\n")

# Sorted entries, a fixed date and no generated manifest make the jar reproducible.
file(GLOB_RECURSE entries RELATIVE ${classes} ${classes}/*)
execute_process(
  COMMAND ${JAR} --create --file ${jar} --no-manifest --no-compress --date=2000-01-01T00:00:00Z ${entries}
  WORKING_DIRECTORY ${classes}
  COMMAND_ERROR_IS_FATAL ANY)

# Compressed as a whole, it is half the size that the jar would make itself.
execute_process(COMMAND gzip -9n COMMAND base64 INPUT_FILE ${jar} OUTPUT_VARIABLE jar_base64 COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" "" jar_base64 "${jar_base64}")
string(LENGTH "${jar_base64}" length)
if(length GREATER 130000)
  message(FATAL_ERROR "The extension no longer fits in a variable, which Linux limits to 128 KiB")
endif()
file(READ ${here}/driver-bootstrap.sh driver_bootstrap)
file(READ ${here}/executor-bootstrap.sh executor_bootstrap)
file(READ ${here}/jar-order.sh jar_order)
file(READ ${here}/class-archive.sh class_archive)
file(READ ${here}/python-paths.sh python_paths)
file(READ ${here}/python.sh python_launcher)
file(READ ${here}/liveness.sh liveness)
file(READ ${here}/discover-gpus.sh gpu_discovery)
file(READ ${here}/assets.cpp.in template)
string(CONFIGURE "${template}" source @ONLY)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp "${source}")
