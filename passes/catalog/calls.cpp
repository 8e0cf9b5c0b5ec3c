#include "passes/catalog/calls.h"

#include <fmt/format.h>

#include <utility>

#include "ir/calls.h"
#include "ir/walk.h"

namespace stencilcc::passes::catalog {
using namespace ir;
namespace {

// The core, at indices that no analysis can know. So no pass finds a loop to tile or a temporary to
// shrink. The assertion stands for whatever else a kernel does: a statement with one is neither
// dropped nor repeated, and is not left to one thread of a team, where it could start no others.
Block stand_in(Region& region, const LoopNest& nest, const Expr& target) {
  Block block;
  Substitution anywhere;
  std::vector<Expr> indices;
  for (const Layer& layer : nest.layers) {
    const Symbol& counter = region[layer.loop().counter];
    const SymbolId index = region.add({.name = counter.name, .type = counter.type});
    block.push_back({Declare{index, integer(0, counter.type)}});
    indices.push_back(anywhere[layer.loop().counter] = region.read(index));
  }
  const Expr element = substitute(target, anywhere);
  std::vector<Expr> inputs = {element};
  visit(substitute(nest.core.value, anywhere), [&](const Expr& node) {
    if (node->op == Op::Read && !node->operands.empty() && node != element) inputs.push_back(node);
  });
  const Expr goes_on = call(Intrinsic::GoesOn, bool_type(), indices);
  Block step = {{Assert{goes_on}},
                {Assign{element, call(Intrinsic::Result, element->type, inputs)}}};
  for (const Expr& index : indices)
    step.push_back({Assign{index, call(Intrinsic::Next, index->type, {index})}});
  block.push_back({While{goes_on, std::move(step)}});
  return block;
}

Block call_to(Region& region, const Match& match, const Pick& pick, const Location& lines) {
  const Entry& entry = *pick.entry;
  region.library_kernels.try_emplace(entry.name, LibraryKernel{declaration_of(entry), true})
      .first->second.is_exact &= pick.is_exact;
  std::vector<Expr> arguments = match.arguments;
  if (region.on_device())
    arguments.insert(arguments.begin(), call(Intrinsic::Stream, {Kind::Pointer, 64, "void*"}, {}));
  const Expr made = call(library_function(entry.name), match.type(), std::move(arguments));
  const std::string span = lines.last_line > lines.line
                               ? fmt::format("Lines {}-{}", lines.line, lines.last_line)
                               : fmt::format("Line {}", lines.line);
  const auto node = [&](const Expr& call, const Expr& target) {
    Block body = stand_in(region, match.nest, target);
    modify(body, [&](Stmt& stmt) { stmt.location = stmt.as<While>() ? Location() : lines; });
    return Stmt{Call{call, std::move(body), true}, lines,
                fmt::format("{}: {} by {}.", span, match.operation->mnemonic, entry.name)};
  };
  const Expr& target = match.nest.core.target;
  if (!match.operation->gives_a_number()) return {node(made, target)};

  const auto update = [&](const Expr& value) {
    if (match.factor)
      return constant_value((*match.factor)->op == Op::Convert ? (*match.factor)->operands[0]
                                                               : *match.factor) == -1
                 ? binary(Op::Subtract, target, value)
                 : binary(Op::Add, target, binary(Op::Multiply, *match.factor, value));
    return match.operation->shape == Shape::Dot ? binary(Op::Add, target, value) : value;
  };
  if (!region.on_device()) return {node(kept_store({target, update(made)}), target)};
  // The host gets the number, and the sum may be on either side.
  const Expr part = region.read(
      region.add({.name = region[target->symbol].name + "_part", .type = match.type()}));
  return {{Declare{part->symbol, integer(0, match.type())}, lines},
          node(kept_store({part, made}), part),
          {Assign{target, update(part)}, lines}};
}

}  // namespace

Expr call_condition(const Setting& setting, const std::vector<Expr>& conditions) {
  Model& model = setting.dependences.model();
  Expr result = boolean(true);
  std::set<Expr> seen;
  for (const Expr& condition : conditions) {
    const Scope scope = under(setting.scope, result);
    const auto is_true = [&](const Expr& test) {
      return constant_value(test) == 1 || (model.is_positional(test) && model.proves(scope, test));
    };
    if (is_true(negation(condition))) return boolean(false);
    if (seen.insert(condition).second && !is_true(condition)) result = both(result, condition);
  }
  return result;
}

Block calls_to(Region& region, const Match& match, std::span<const Pick> picks,
               const Location& lines) {
  Block first = call_to(region, match, picks[0], lines);
  if (picks.size() == 1) return first;
  return {{If{picks[0].when, std::move(first), calls_to(region, match, picks.subspan(1), lines)},
           lines}};
}

}  // namespace stencilcc::passes::catalog
