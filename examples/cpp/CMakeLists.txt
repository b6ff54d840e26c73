cmake_minimum_required(VERSION 3.16)
project(lifecycle LANGUAGES CXX)

find_package(spark_on_k8s 0.1 REQUIRED)
add_executable(lifecycle lifecycle.cpp)
target_link_libraries(lifecycle PRIVATE spark_on_k8s::spark_on_k8s)
