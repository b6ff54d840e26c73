# libspark_on_k8s, which exports what include/spark_on_k8s declares and nothing else.
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.cpp)
add_library(spark_on_k8s SHARED ${api_sources})
add_library(spark_on_k8s::spark_on_k8s ALIAS spark_on_k8s)
target_sources(spark_on_k8s PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/spark_on_k8s/client.h)
target_compile_features(spark_on_k8s PUBLIC cxx_std_20)
target_link_libraries(spark_on_k8s PRIVATE sok_operations)
# Before 1.0, any minor release may change the interface.
set_target_properties(spark_on_k8s PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} UNITY_BUILD_BATCH_SIZE 0)
if(APPLE)
  target_link_options(spark_on_k8s PRIVATE LINKER:-exported_symbols_list,${CMAKE_CURRENT_LIST_DIR}/exports.txt)
else()
  target_link_options(spark_on_k8s PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
endif()

if(SOK_TESTS)
  # The tests build these against an installed library. Here they only join the compilation database.
  add_library(sok_library_users OBJECT EXCLUDE_FROM_ALL examples/cpp/lifecycle.cpp tests/packages/library_user.cpp)
  set_target_properties(sok_library_users PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(sok_library_users PRIVATE spark_on_k8s)
endif()
