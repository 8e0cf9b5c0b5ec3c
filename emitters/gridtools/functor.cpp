#include "emitters/gridtools/functor.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "emitters/common/source_lines.h"
#include "emitters/common/statements.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gridtools {
using namespace ir;
namespace {

std::string evaluation(const Argument& argument, const Offset& offset) {
  const std::size_t count = offset[dim_k] != 0 ? 3 : offset != Offset() ? 2 : 0;
  return fmt::format("eval({}({}))", argument.name,
                     fmt::join(std::span(offset).first(count), ", "));
}

std::string print_accessor(const Accessor& accessor, std::size_t index) {
  return fmt::format("using {} = {}_accessor<{}{}>;\n", accessor.argument->name,
                     accessor.is_stored ? "inout" : "in", index,
                     accessor.extent == HaloExtent() ? "" : ", " + print_extent(accessor.extent));
}

}  // namespace

std::string print_extent(const HaloExtent& extent) {
  std::vector<std::int64_t> ends;
  for (std::size_t dim = 0; dim <= (extent.is_vertical() ? dim_k : dim_j); ++dim)
    ends.insert(ends.end(), {extent.minus[dim], extent.plus[dim]});
  return fmt::format("extent<{}>", fmt::join(ends, ", "));
}

Functor::Functor(const Outline& outline, StageView stage, Arguments& arguments)
    : outline_(&outline), stage_(std::move(stage)) {
  // A field's plain name goes to the place where it is stored.
  for (const FieldUse& use : stage_.uses())
    if (use.write) arguments.of(use);
  for (const Interval& interval : stage_.intervals) {
    bodies_.push_back(with_accessors(interval, arguments));
    outline.add_needs(bodies_.back(), needs_);
  }
  for (const SymbolId parameter : needs_.parameters) evaluated({&arguments.value(parameter)}, {});
  std::ranges::stable_sort(accessors_, {}, [](const Accessor& accessor) {
    return std::pair(!accessor.is_stored, accessor.argument->kind);
  });
}

Expr Functor::evaluated(const Reference& reference, const Type& type, bool is_stored) {
  auto accessor = std::ranges::find(accessors_, reference.argument, &Accessor::argument);
  if (accessor == accessors_.end()) accessor = accessors_.insert(accessor, {reference.argument});
  accessor->extent.add(reference.offset);
  accessor->is_stored = accessor->is_stored || is_stored;
  return Expr({.op = Op::Constant,
               .type = type,
               .text = evaluation(*reference.argument, reference.offset)});
}

// Each access becomes the text that makes it. What is left reads global parameters.
Block Functor::with_accessors(const Interval& interval, Arguments& arguments) {
  std::map<Expr, Expr> texts;
  for (const FieldUse& use : interval.uses)
    if (use.place) texts[use.element] = evaluated(arguments.of(use), use.element->type, use.write);
  Block body = interval.loop->body;
  rewrite(body, [&](const Expr& node) {
    const auto text = node->op == Op::Read ? texts.find(node) : texts.end();
    return text == texts.end() ? node : text->second;
  });
  for (const std::size_t dim : {dim_i, dim_j, dim_k}) {
    const SymbolId counter = interval.counters[dim];
    if (std::ranges::any_of(body, [&](const Stmt& stmt) { return touches(stmt, counter); }))
      body.insert(body.begin(), {Declare{counter, evaluated({&arguments.position(dim)},
                                                            outline_->region[counter].type)}});
  }
  return body;
}

std::string Functor::text(const std::string& name, const std::vector<std::string>& intervals,
                          const Dialect& dialect, Names names) const {
  std::string members;
  std::vector<std::string> list;
  for (const Accessor& accessor : accessors_) {
    const Argument& argument = *accessor.argument;
    members += print_accessor(accessor, list.size());
    list.push_back(argument.name);
    if (argument.kind == Argument::Kind::Value || argument.kind == Argument::Kind::Pointer)
      names.bind(argument.symbol, evaluation(argument, {}));
  }
  members += fmt::format("using param_list = make_param_list<{}>;\n", fmt::join(list, ", "));
  StatementPrinter print(outline_->region, dialect, names);
  for (std::size_t n = 0; n < bodies_.size(); ++n)
    members += fmt::format(
        "\ntemplate <class Eval>\nGT_FUNCTION static void apply(Eval&& eval{}) {{\n{}}}\n",
        intervals.empty() ? "" : ", " + intervals[n], print.block(bodies_[n]));
  const Computation& computation = *outline_->region.body[0].as<Computation>();
  if (computation.body[stage_.sweep].as<MultiStage>()->body.size() > 1 &&
      !stage_.covers(computation.domain[dim_k]))
    members +=
        "\n// At the other levels, a GPU's threads must still wait here for the stages before.\n"
        "template <class Eval>\nGT_FUNCTION static void apply(Eval&&) {}\n";
  return fmt::format("\n{}{}struct {} {{\n{}}};\n",
                     comment(SourceLines(*stage_.stmt).title() + "."),
                     comment(stage_.stmt->comment), name, members);
}

}  // namespace stencilcc::emitters::gridtools
