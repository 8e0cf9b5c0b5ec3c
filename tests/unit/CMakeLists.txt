find_package(Catch2 2.13 REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests main.cpp ${unit_sources})
target_link_libraries(unit_tests PRIVATE
  stencilcc_ir stencilcc_passes stencilcc_emitters Catch2::Catch2)
target_compile_definitions(unit_tests PRIVATE
  CATCH_CONFIG_FAST_COMPILE STENCILCC_SHARE="${PROJECT_SOURCE_DIR}/share")
# Catch2's macros are slow to optimise, and the tests take no time to run.
target_compile_options(unit_tests PRIVATE -O0)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND unit_tests)

add_executable(ir_round_trip ir_round_trip.cpp)
target_link_libraries(ir_round_trip PRIVATE stencilcc_ir)
