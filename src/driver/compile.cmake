# Compiles the Java sources below a folder into an empty one.
function(compile_java sources_folder classes class_path)
  file(REMOVE_RECURSE ${classes})
  file(GLOB_RECURSE sources ${sources_folder}/*.java)
  # The lints that are left out are of the jars: their manifests' paths, and annotations that they lack.
  # Joining strings through invokedynamic would slow the driver's start.
  execute_process(
    COMMAND ${JAVAC} --release 17 -encoding UTF-8 -g:source,lines -XDstringConcat=inline -proc:none
            -Xlint:all,-path,-classfile -Werror -cp ${class_path} -d ${classes} ${sources} ${ARGN}
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()
