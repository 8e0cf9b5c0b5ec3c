cmake_minimum_required(VERSION 3.21)
project(stencilcc VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
# The expression keeps a generator from adding a folder for each configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions stay on: a compiler that stops is better than one that writes wrong code.
set(CMAKE_CXX_FLAGS_RELEASE -O1)
if(NOT PROJECT_IS_TOP_LEVEL)
  # A model's own flags, such as -ffast-math or -fno-exceptions, are not for its tools.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  set(CMAKE_CXX_FLAGS "")
  set(CMAKE_CXX_FLAGS_${build_type} "")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS "" INCLUDE_DIRECTORIES "")
endif()

option(STENCILCC_WERROR "Treat warnings in stencilcc's own code as errors" OFF)
option(STENCILCC_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19 /usr/lib/llvm-22)
if(NOT LLVM_VERSION_MAJOR MATCHES "^(19|22)$")
  message(FATAL_ERROR "stencilcc needs LLVM 19 or 22, not ${LLVM_PACKAGE_VERSION}; set LLVM_DIR to one of them")
endif()
find_package(Clang REQUIRED CONFIG HINTS ${LLVM_INSTALL_PREFIX})
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${STENCILCC_WERROR}>:-Werror>)
# Clang 19 warns about libstdc++ 12's own use of get_temporary_buffer, in every std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# One object library for each folder, so that passes and emitters can register themselves.
# Most of the time for a file goes into its headers, so files are compiled, and linted, in batches.
function(stencilcc_component name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(stencilcc_${name} OBJECT ${sources})
  set_target_properties(stencilcc_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # Each folder of passes has its own, so that a new file does not reshuffle them all.
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${source})
    string(REGEX MATCH "^passes/[a-z]+/|^[a-z]+" group ${group})
    string(REPLACE / _ group ${group})
    math(EXPR batch "(0${count_${group}}) / 12")
    math(EXPR count_${group} "0${count_${group}} + 1")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group}${batch})
  endforeach()
  target_include_directories(stencilcc_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(stencilcc_${name} PUBLIC fmt::fmt ${ARGN})
endfunction()

stencilcc_component(ir ${ISL_LIBRARY})
stencilcc_component(passes yaml-cpp)
stencilcc_component(emitters)
stencilcc_component(frontend clang-cpp LLVM)
stencilcc_component(cli CLI11::CLI11 LLVM)

# It uses the IR's names unqualified, and its neighbours use Clang's.
set_source_files_properties(frontend/jumps.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(stencilcc_frontend SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_include_directories(stencilcc_cli SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(stencilcc_cli PRIVATE STENCILCC_VERSION="${PROJECT_VERSION}")

include(plugin/interface.cmake)
target_include_directories(stencilcc_cli PRIVATE ${PROJECT_BINARY_DIR}/include)

# libLLVM exports Polly's own copy of isl, so ours must come before it on the link line.
add_executable(stencilcc)
target_link_libraries(stencilcc PRIVATE
  stencilcc_ir stencilcc_passes stencilcc_emitters stencilcc_frontend stencilcc_cli ${CMAKE_DL_LIBS})
# Plug-ins call into it.
target_link_options(stencilcc PRIVATE "LINKER:--export-dynamic-symbol=_Z*9stencilcc*")

add_executable(stencilcc::stencilcc ALIAS stencilcc)

# The binary finds its data and Clang's own headers from its place, here as in an installed tree.
file(REAL_PATH ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR} clang_resources)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share ${PROJECT_BINARY_DIR}/lib/stencilcc)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/share ${PROJECT_BINARY_DIR}/share/stencilcc SYMBOLIC)
file(CREATE_LINK ${clang_resources} ${PROJECT_BINARY_DIR}/lib/stencilcc/clang SYMBOLIC)

include(share/cmake/stencilcc_add_plugin.cmake)
include(share/cmake/stencilcc_translate.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(packaging/install.cmake)
endif()

if(STENCILCC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
