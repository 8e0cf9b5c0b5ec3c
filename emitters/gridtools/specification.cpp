#include "emitters/gridtools/specification.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "ir/text/syntax.h"

namespace stencilcc::emitters::gridtools {
using namespace ir;
namespace {

// GridTools extends a stage to all that any stage needs of what it stores.
bool infers_extents(const std::vector<Functor>& functors) {
  std::map<const Argument*, HaloExtent> needed;
  for (const Functor& functor : functors)
    for (const auto& [argument, extent, is_stored] : functor.accessors())
      for (const Offset& corner : {extent.minus, extent.plus})
        needed[argument].add(corner, functor.stage().extent);
  return std::ranges::all_of(functors, [&](const Functor& functor) {
    HaloExtent inferred;
    for (const Accessor& accessor : functor.accessors())
      if (accessor.is_stored) inferred.add({}, needed[accessor.argument]);
    return inferred.horizontal() == functor.stage().extent;
  });
}

std::string print_caches(const MultiStage& sweep, const Arguments& arguments) {
  std::map<std::tuple<CacheKind, bool, bool>, std::vector<std::string>> groups;
  for (const auto& [field, kind, fill, flush] : sweep.caches)
    groups[{kind, fill, flush}].push_back(arguments.cached(field).name);
  std::string result;
  for (const auto& [policy, names] : groups) {
    const auto [kind, fill, flush] = policy;
    result += fmt::format(".{}({}{}{})", text::word(text::cache_words, kind),
                          fill ? "cache_io_policy::fill(), " : "",
                          flush ? "cache_io_policy::flush(), " : "", fmt::join(names, ", "));
  }
  return result;
}

std::string print_stage(const Functor& functor, const std::string& type, bool with_extent) {
  std::vector<std::string> list = {type + "()"};
  for (const Accessor& accessor : functor.accessors()) list.push_back(accessor.argument->name);
  if (with_extent) list.insert(list.begin(), print_extent(functor.stage().extent) + "()");
  return fmt::format(".stage{}({})", with_extent ? "_with_extent" : "", fmt::join(list, ", "));
}

}  // namespace

std::string print_specification(const Outline& outline, const ExpressionPrinter& print,
                                const std::vector<Functor>& functors,
                                const std::vector<std::string>& types, const Arguments& arguments,
                                const std::vector<const Argument*>& passed) {
  std::map<std::string, std::vector<std::string>> temporaries;
  for (const Argument& argument : arguments.all())
    if (argument.kind == Argument::Kind::Temporary)
      temporaries[print.type(outline.region[argument.symbol].type)].push_back(argument.name);
  std::string body;
  for (const auto& [type, names] : temporaries)
    body += fmt::format("GT_DECLARE_TMP({}, {});\n", type, fmt::join(names, ", "));

  const Block& parts = outline.region.body[0].as<Computation>()->body;
  const bool with_extents = !infers_extents(functors);
  std::vector<std::string> sweeps;
  for (std::size_t n = 0; n < functors.size(); ++n) {
    const StageView& stage = functors[n].stage();
    if (n == 0 || functors[n - 1].stage().sweep != stage.sweep)
      sweeps.push_back(fmt::format("execute_{}(){}",
                                   text::word(text::execution_words, stage.execution),
                                   print_caches(*parts[stage.sweep].as<MultiStage>(), arguments)));
    sweeps.back() += print_stage(functors[n], types[n], with_extents);
  }
  std::vector<std::string> parameters;
  parameters.reserve(passed.size());
  for (const Argument* argument : passed) parameters.push_back("auto " + argument->name);
  return fmt::format(
      "[]({}) {{\n{}return {};\n}}", fmt::join(parameters, ", "), body,
      sweeps.size() == 1 ? sweeps[0] : fmt::format("multi_pass({})", fmt::join(sweeps, ", ")));
}

}  // namespace stencilcc::emitters::gridtools
