# find_package(stencilcc) gives the program stencilcc::stencilcc and the function stencilcc_translate.
include("${CMAKE_CURRENT_LIST_DIR}/stencilccTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../../../share/stencilcc/cmake/stencilcc_translate.cmake")
