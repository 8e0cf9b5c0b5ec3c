// The GridTools target: the stages first, and then the source, whose regions run them.

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/site.h"
#include "emitters/gridtools/host.h"

namespace stencilcc::emitters::gridtools {
using namespace ir;
namespace {

Code emit_in(const std::string& unit, const Input& input) {
  const auto is_conditional = [](const Site& site) { return !site.conditions.empty(); };
  Computations computations(input.dialect, unit, std::ranges::any_of(input.sites, is_conditional));
  Code code;
  for (const Site& site : input.sites) {
    Names names = names_at(site, input.dialect);
    SiteParts parts{.entry = names.fresh("entry")};
    for (const Instance& instance : site.instances)
      parts.tuned.push_back(
          print_host_code(instance.region, input.dialect, names, parts.entry, computations));
    parts.before_original = print_before_original(site.instances[0].region, parts.entry);
    code.sites.push_back(print_site(site, input.dialect, parts));
  }
  code.preamble = computations.definitions();
  if (input.dialect.cplusplus) return code;
  // Only the C++ file knows the backend, and so where its memory is.
  const std::string memory = marked_name(unit + "_memory", code.preamble);
  code.callee = fmt::format("{}\nSTENCIL_FOR_C const stencil_memory {} = stencilcc::memory;\n",
                            code.preamble, memory);
  code.preamble =
      fmt::format("\nextern const stencil_memory {0};\n#define STENCIL_MEMORY {0}\n{1}\n", memory,
                  computations.declarations());
  return code;
}

Code emit(const Input& input) { return emit_unit(input, "_stages", emit_in); }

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
     .cflags = {"-fopenmp", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno"},
     .libs = {"-fopenmp"},
     .emit = emit,
     .header_words = header_words()});

}  // namespace
}  // namespace stencilcc::emitters::gridtools
