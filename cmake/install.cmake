# Three components: `program`, `manual` (the man page and the completion scripts) and `library`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(SKBUILD)
  # One copy for the Python package and one for PATH: a launcher would cost more than a short command does.
  install(TARGETS spark-on-k8s DESTINATION spark_on_k8s/_bin COMPONENT program)
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_DATADIR ${SKBUILD_DATA_DIR}/share)
  set(CMAKE_INSTALL_MANDIR ${SKBUILD_DATA_DIR}/share/man)
endif()
install(TARGETS spark-on-k8s DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT program)

# Installs what the program prints for the further arguments.
function(install_output folder name)
  set(file ${PROJECT_BINARY_DIR}/manual/${name})
  list(JOIN ARGN " " arguments)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:spark-on-k8s>\" ${arguments} OUTPUT_FILE \"${file}\"
                                COMMAND_ERROR_IS_FATAL ANY)" COMPONENT manual)
  install(FILES ${file} DESTINATION ${folder} COMPONENT manual)
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual)
install_output(${CMAKE_INSTALL_MANDIR}/man1 spark-on-k8s.1 man)
install_output(${CMAKE_INSTALL_DATADIR}/bash-completion/completions spark-on-k8s completion bash)
install_output(${CMAKE_INSTALL_DATADIR}/zsh/site-functions _spark-on-k8s completion zsh)
install_output(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d spark-on-k8s.fish completion fish)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/spark_on_k8s)
install(TARGETS spark_on_k8s EXPORT spark_on_k8s LIBRARY COMPONENT library FILE_SET HEADERS COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT spark_on_k8s NAMESPACE spark_on_k8s:: FILE spark_on_k8sConfig.cmake DESTINATION ${config_folder}
        COMPONENT library)
write_basic_package_version_file(spark_on_k8sConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/spark_on_k8sConfigVersion.cmake DESTINATION ${config_folder} COMPONENT library)
