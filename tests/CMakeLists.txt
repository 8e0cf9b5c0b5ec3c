add_subdirectory(unit)

# Never built here, as ./dev bench chooses its own flags. It tells clang-tidy how to read the files.
file(GLOB_RECURSE bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_library(bench_sources OBJECT EXCLUDE_FROM_ALL ${bench_sources})
find_package(MPI COMPONENTS C)
target_include_directories(bench_sources PRIVATE bench)
target_include_directories(bench_sources SYSTEM PRIVATE ../share/include ${MPI_C_INCLUDE_DIRS})
target_compile_options(bench_sources PRIVATE -fopenmp)

# Nor is this: the tests build it with the sanitizers.
add_library(stand_in_sources OBJECT EXCLUDE_FROM_ALL cuda/stand_in/machine.cpp cuda/stand_in/runtime.cpp
  cuda/stand_in/threads.cpp)

find_program(STENCILCC_PYTEST NAMES pytest pytest-3 HINTS ${PROJECT_SOURCE_DIR}/build/venv/bin
             DOC "pytest 7 or later, which runs all but the unit tests")
if(NOT STENCILCC_PYTEST)
  message(WARNING "pytest was not found, so ctest will run only the unit tests, and not those of "
                  "the command line, programs, diagnostics, golden files, docs, benchmark and "
                  "fuzzer. Install tests/requirements.txt with pip, or use ./dev test.")
  return()
endif()

execute_process(COMMAND ${STENCILCC_PYTEST} -VV OUTPUT_VARIABLE plugins ERROR_VARIABLE plugins)
if(plugins MATCHES "xdist")
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set(spread -n ${cores} --dist loadgroup)
  # Two suites run at once, so that one's start and last tests leave no core idle.
  math(EXPR share "(${cores} + 1) / 2")
else()
  set(share 1)
endif()

function(add_pytest name path)
  add_test(NAME ${name} COMMAND ${STENCILCC_PYTEST} -q ${spread} tests/${path}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES PROCESSORS ${share} TIMEOUT 3600 ENVIRONMENT
    "STENCILCC=$<TARGET_FILE:stencilcc>;IR_ROUND_TRIP=$<TARGET_FILE:ir_round_trip>")
endfunction()

add_pytest(cli cli)
add_pytest(choosing choosing)
add_pytest(diagnostics test_diagnostics.py)
add_pytest(golden test_golden.py)
add_pytest(docs test_docs.py)
add_pytest(programs test_programs.py)
add_pytest(cuda cuda)
add_pytest(gridtools gridtools)
add_pytest(adoption adoption)
add_pytest(libraries libraries)
add_pytest(advice test_advice.py)
add_pytest(plugins plugins)
add_pytest(catalog catalog)
add_pytest(stored stored)
add_pytest(mpi mpi)
add_pytest(runtime test_runtime.py)
add_pytest(profile test_profile.py)
add_pytest(tune test_tune.py)
add_pytest(bench bench)
add_pytest(fuzz fuzz)
