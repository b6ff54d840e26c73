# The executable in the wheel and the .deb: the same objects as spark-on-k8s, linked with nothing but archives
# and against glibc 2.28. SOK_PORTABLE_KIT is a folder that packaging/portable-kit.sh has filled.
set(sysroot ${SOK_PORTABLE_KIT}/glibc/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot)
set(archives ${GRPC_ARCHIVES})
foreach(name curl fmt yaml archive zstd edit tinfo bsd md ssl crypto z)
  # The kit's own first: a hint would come after the prefix of a cross build, which has Debian's libcurl.
  find_library(PORTABLE_${name} lib${name}.a PATHS ${SOK_PORTABLE_KIT}/lib NO_DEFAULT_PATH NO_CACHE)
  find_library(PORTABLE_${name} lib${name}.a NO_CACHE REQUIRED)
  list(APPEND archives ${PORTABLE_${name}})
endforeach()

add_executable(portable EXCLUDE_FROM_ALL src/cli/main.cpp packaging/old_glibc.cpp)
set_target_properties(portable PROPERTIES UNITY_BUILD OFF)
foreach(usage INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
  set_property(TARGET portable PROPERTY ${usage} $<TARGET_PROPERTY:sok_cli,${usage}>)
endforeach()
# Linking the layers as targets would bring their shared libraries along.
get_directory_property(layers DIRECTORY src BUILDSYSTEM_TARGETS)
list(FILTER layers INCLUDE REGEX "^sok_")
list(REMOVE_ITEM layers sok_generated)
foreach(layer IN LISTS layers ITEMS sok_driver)
  list(PREPEND archives $<TARGET_FILE:${layer}>)
  add_dependencies(portable ${layer})
endforeach()
target_link_libraries(portable PRIVATE "$<LINK_GROUP:RESCAN,${archives}>" pthread dl rt)
# libgcc_s stays shared, as every system has one. This machine's needs a newer glibc, which is no matter.
target_link_options(portable PRIVATE --sysroot=${sysroot} -B${sysroot}/usr/lib64 -static-libstdc++ -s
                    LINKER:--allow-shlib-undefined,-z,relro,-z,now)
set_target_properties(portable PROPERTIES OUTPUT_NAME spark-on-k8s RUNTIME_OUTPUT_DIRECTORY portable)
