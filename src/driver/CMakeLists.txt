find_package(Java 17 REQUIRED COMPONENTS Development)

file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS *.java)
file(GLOB scripts CONFIGURE_DEPENDS *.sh)
add_custom_command(
  OUTPUT assets.cpp
  BYPRODUCTS extension.jar
  COMMAND ${CMAKE_COMMAND} -DJAVAC=${Java_JAVAC_EXECUTABLE} -DJAR=${Java_JAR_EXECUTABLE}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${java_sources} ${scripts} assets.cpp.in embed.cmake
  COMMENT "Building the driver extension"
  VERBATIM)

add_library(sok_driver STATIC ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_include_directories(sok_driver PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_compile_features(sok_driver PUBLIC cxx_std_20)
