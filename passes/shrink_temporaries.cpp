// Replaces a temporary field by one that holds only what is in use at a time.
//
//   for (j ...) {                          for (j ...) {
//     for (i ...) t[j, i] = a[j, i];         double t[ni];
//     for (i ...) b[j, i] = t[j, i - 1];     for (i ...) t[i] = a[j, i];
//   }                                =>      for (i ...) b[j, i] = t[i - 1];
//                                          }
//
// Legal within one lifetime of the field, whose axes that stay fixed are dropped. With none left it
// is a scalar. Being declared inside the loops, it is private to each iteration and each thread.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/analysis/lifetimes.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pass.h"
#include "passes/shared/dead_code.h"
#include "passes/shared/loops.h"
#include "passes/shared/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

std::vector<std::size_t> varying_axes(const Model& model, const Lifetime& lifetime,
                                      const std::vector<Access>& all) {
  std::set<SymbolId> outer;
  for (const Header& loop : loops(lifetime.scope)) outer.insert(loop.counter);
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < all[0].index.size(); ++axis) {
    const Expr& index = all[0].index[axis];
    const bool moves = any(index, [&](const Expr& node) {
      return node->op == Op::Read && !outer.contains(node->symbol) && !model.is_stable(node);
    });
    if (moves || std::ranges::any_of(all, [&](const Access& access) {
          return constant_difference(access.index[axis], index) != 0;
        }))
      axes.push_back(axis);
  }
  return axes;
}

// Whether the innermost loop around the lifetime runs along some stored field, unlike a time loop.
bool is_in_spatial_loop(const Region& region, const Lifetime& lifetime) {
  const std::vector<Header> around = loops(lifetime.scope);
  return !around.empty() &&
         std::ranges::any_of(
             accesses(region, *lifetime.block, lifetime.scope),
             [&](const Access& a) { return a.write && last_axis_with(a, around.back().counter); });
}

void replace_field(Region& region, const Lifetime& lifetime, SymbolId field,
                   const std::vector<BufferAxis>& kept) {
  std::vector<Expr> lengths;
  std::ranges::transform(kept, std::back_inserter(lengths), &BufferAxis::length);
  const Symbol& old = region[field];
  const SymbolId small = kept.empty() ? region.add({.name = old.name, .type = old.type})
                                      : add_buffer(region, old.name, old.type, lengths);
  if (old.index_type == int_type()) region[small].index_type = int_type();
  const std::span<Stmt> place = lifetime.statements();
  Block body(std::make_move_iterator(place.begin()), std::make_move_iterator(place.end()));
  rewrite(body, [&](const Expr& node) {
    if (node->op != Op::Read || node->symbol != field) return node;
    std::vector<Expr> index;
    index.reserve(kept.size());
    for (const BufferAxis& axis : kept)
      index.push_back((Polynomial(node->operands[axis.axis]) - Polynomial(axis.origin)).expr());
    return region.read(small, std::move(index));
  });
  std::ranges::move(body, place.begin());
  if (const auto* store = place[0].as<Assign>(); store && store->target == region.read(small))
    place[0].node = Declare{small, store->value};
  else
    lifetime.block->insert(lifetime.block->begin() + static_cast<std::ptrdiff_t>(lifetime.begin),
                           {Declare{small, std::nullopt}, place[0].location});
}

void drop_initial_value(Region& region, SymbolId field) {
  modify(region.body, [&](Stmt& stmt) {
    if (auto* declare = stmt.as<Declare>(); declare && declare->symbol == field)
      declare->value.reset();
  });
}

void shrink(Region& region, Context& context, Dependences& dependences, SymbolId field) {
  const Lifetimes all = lifetimes(dependences, region.body, field);
  Verdict verdict = dependences.separate_from_all(field);
  verdict.assumptions.add(all.complete.assumptions);
  const std::string name = region[field].name;
  if (const auto& reason = verdict ? all.complete.refusal : verdict.refusal)
    context.refused(region.location, fmt::format("{} is stored whole: {}", name, *reason));
  if (!verdict) return;
  if (all.complete && region[field].role == Role::Local) {
    region.assumptions.add(verdict.assumptions);
    drop_initial_value(region, field);
  }

  for (const Lifetime& lifetime : all.found) {
    const auto own = accesses_to(region, lifetime.statements(), lifetime.scope, field);
    const std::vector<std::size_t> axes = varying_axes(dependences.model(), lifetime, own);
    if (axes.size() == region[field].axes.size() &&
        (declares(*lifetime.block, field) || !is_in_spatial_loop(region, lifetime)))
      continue;
    std::vector<BufferAxis> kept;
    for (const std::size_t axis : axes)
      if (const auto measured = stored_part(dependences.model(), own, axis))
        kept.push_back(*measured);
    Verdict fits = dependences.distinct_elements(field);
    fits &= verdict;
    if (kept.size() < axes.size() || !fits) continue;
    context.applied(own[0].location,
                    kept.empty() ? fmt::format("{} becomes a scalar", name)
                                 : fmt::format("{} becomes a private array with {} of its {} axes",
                                               name, kept.size(), region[field].axes.size()));
    region.assumptions.add(fits.assumptions);
    replace_field(region, lifetime, field, kept);
  }
}

void run(Region& region, Context& context) {
  Dependences dependences(region);
  for (const SymbolId field : temporary_fields(region)) shrink(region, context, dependences, field);
  remove_unused(region, region.body);
}

const bool registered =
    add_pass({"ShrinkTemporaries",
              "Makes work arrays private, and cuts temporaries down to slabs, columns or scalars",
              Stage::Gtir,
              {},
              run});

}  // namespace
}  // namespace stencilcc::passes
