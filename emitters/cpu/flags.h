// What compiles code with OpenMP.
#pragma once

#include <string>
#include <vector>

namespace stencilcc::emitters::cpu {

// Only the first two bear on results. Without the rest g++ vectorises neither a floating ?: on AVX2
// nor a square root, a short loop's speed depends on where its code happens to lie, and both
// compilers use half of each vector on Intel's processors with AVX-512.
inline std::vector<std::string> compiler_flags() {
  return {"-fopenmp",
          "-ffp-contract=off",
          "-fno-trapping-math",
          "-fno-math-errno",
          "-falign-loops=32",
#ifdef __x86_64__
          "-mprefer-vector-width=512"
#endif
  };
}

}  // namespace stencilcc::emitters::cpu
