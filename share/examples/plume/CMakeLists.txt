cmake_minimum_required(VERSION 3.21)
project(plume CXX)
find_package(OpenMP REQUIRED)

add_executable(plume main.cpp transport.cpp chemistry.cpp)
target_compile_options(plume PRIVATE -O3 -march=native -ffp-contract=off)
target_link_libraries(plume PRIVATE OpenMP::OpenMP_CXX)
