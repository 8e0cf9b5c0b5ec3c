// `for (auto [j, i] : stencil::map({0, nj}, {0, ni}))`, as the nest of loops that it stands for.
#include <algorithm>
#include <cstdlib>

#include "frontend/builder.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using llvm::dyn_cast;

namespace {

const clang::CallExpr* map_call(const clang::Expr* range) {
  const auto* call = dyn_cast<clang::CallExpr>(range->IgnoreUnlessSpelledInSource());
  const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  return callee && callee->getQualifiedNameAsString() == "stencil::map" ? call : nullptr;
}

}  // namespace

// Returns false if the range is of another kind.
bool Builder::index_space_loop(const clang::CXXForRangeStmt* source) {
  const clang::CallExpr* call = map_call(source->getRangeInit());
  if (!call) return false;
  const auto* point = dyn_cast<clang::DecompositionDecl>(source->getLoopVariable());
  if (!point) refuse(Message::Statement, "'stencil::map' without a name for each index");

  std::vector<ir::Loop> loops;
  const std::vector<const clang::Expr*> written(call->arg_begin(), call->arg_end());
  const std::vector<Value> ranges = operands(written);
  for (const auto& [range, text, index] : llvm::zip(ranges, written, point->bindings())) {
    const std::string name = index->getNameAsString();
    std::vector<Expr> parts;  // The first value, the bound and the step.
    for (const clang::FieldDecl* field : plain_fields(text->getType()))
      parts.push_back(pin(name + "_" + field->getNameAsString(), number(member(range, field))));
    const std::int64_t step = ir::constant_value(with_values(parts[2])).value_or(0);
    if (step == 0 || std::abs(step) > (1 << 30))
      refuse(Message::Statement, "'stencil::map' with a step that is not a constant");
    const SymbolId counter =
        region_.add({.name = name, .type = ir::wide_type(), .role = ir::Role::Counter});
    stable_.insert(counter);
    if (step > 0 && is_natural(with_values(parts[0]))) natural_.insert(counter);
    loops.push_back({.counter = counter,
                     .first = parts[0],
                     .bound = step > 0 ? parts[1] : ir::offset_by(parts[1], 1),
                     .step = ir::integer(step),
                     .promised = map_pragma(unit_, source) != nullptr});
  }

  ir::Block nest;
  scoped([&] {
    for (const auto& [index, loop] : llvm::zip(point->bindings(), loops))
      bind(index->getHoldingVar(), {Number{region_.read(loop.counter)}});
    nest = loop_body(source->getBody(), add_local("done", ir::bool_type()));
  });
  for (ir::Loop& loop : llvm::reverse(loops)) {
    loop.body = std::move(nest);
    nest = nested([&] { emit(std::move(loop)); });
  }
  if (unit_.has_catalog && !loops.empty()) take_map_clauses(source, *nest[0].as<ir::Loop>());
  append(std::move(nest));
  return true;
}

}  // namespace stencilcc::frontend
