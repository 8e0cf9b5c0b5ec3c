// The GridTools target: the stages first, and then the source, whose regions run them.

#include <fmt/format.h>

#include <algorithm>

#include "emitters/gridtools/host.h"

namespace stencilcc::emitters::gridtools {
using namespace ir;
namespace {

Code emit(Input& input) {
  Computations computations(input.dialect, input.unit + "_stages");
  Code code;
  for (Function& function : input.functions)
    code.bodies.push_back(print_host_code(function, input.dialect, computations));
  code.definitions = computations.definitions();
  return code;
}

// GridTools' template parameters and variables in capitals.
std::vector<std::string> header_words() {
  std::vector<std::string> words = {"ID", "IJ", "L1", "L2", "LL", "NBI", "NBJ", "SID", "T0",
                                    "T1", "T2", "T3", "T4", "T5", "TV",  "U1",  "U2",  "UV"};
  for (char letter = 'A'; letter <= 'Z'; ++letter) words.emplace_back(1, letter);
  return words;
}

const bool gridtools_added = add_target(
    {.name = "gridtools",
     .summary = "GridTools stages, for any of its backends, which the source's loops run",
     .platform = Platform::GridTools,
     .header = "stencil/gridtools.h",
     .cflags = {"-fopenmp", "-ffp-contract=off"},
     .libs = {"-fopenmp"},
     .emit = emit,
     .header_words = header_words(),
     .writes_cplusplus = true,
     .host_uses = {.of_pointers = true, .of_original = true}});

}  // namespace
}  // namespace stencilcc::emitters::gridtools
