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
//
// A work array that may be read after the region is made private too, if every iteration stores to
// the same elements. The last iteration then stores to the real one as well.

#include "passes/schedule/shrink_temporaries.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/analysis/lifetimes.h"
#include "ir/calls.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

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

// All of an axis whose length was declared, for stores that go as far as the data say.
std::optional<BufferAxis> whole_axis(const Model& model, SymbolId field, std::size_t axis) {
  const Symbol& symbol = model.region()[field];
  std::optional<Expr> length = symbol.nested ? symbol.axes[axis].extent : std::nullopt;
  if (!length && symbol.axes.size() == 1) length = symbol.size;
  if (symbol.role != Role::Local || !length || !model.is_stable(*length)) return std::nullopt;
  return BufferAxis{axis, integer(0), convert(*length, wide_type())};
}

// Whether the innermost loop around the lifetime runs along some stored field, unlike a time loop.
bool is_in_spatial_loop(const Region& region, const Lifetime& lifetime) {
  const std::vector<Header> around = loops(lifetime.scope);
  return !around.empty() &&
         std::ranges::any_of(
             accesses(region, *lifetime.block, lifetime.scope),
             [&](const Access& a) { return a.write && last_axis_with(a, around.back().counter); });
}

void store_to_twin(const Region& region, Block& body, SymbolId field, SymbolId twin,
                   const Expr& is_last) {
  innermost_first(body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* store = block[n].as<Assign>();
      if (!store || store->target->symbol != field) continue;
      const Stmt copy = {Assign{region.read(twin, store->target->operands), store->target},
                         block[n].location};
      replace(block, n, {block[n], {If{is_last, {copy}, {}}, copy.location}});
    }
  });
}

// The last iteration of the loops around the lifetime in which it stores to the same elements.
std::optional<Expr> last_iteration(Model& model, const Lifetime& lifetime,
                                   const std::vector<Access>& all) {
  std::vector<Header> inner;
  const auto is_alike_throughout = [&](SymbolId counter) {
    const auto in_header = [&](const Header& loop) {
      return mentions(loop.first, counter) || mentions(loop.bound, counter);
    };
    return std::ranges::none_of(inner, in_header) &&
           std::ranges::all_of(all, [&](const Access& access) {
             return !last_axis_with(access, counter) &&
                    (!access.write ||
                     (has_known_index(model, access) &&
                      model.is_exact(access.scope, lifetime.scope) &&
                      std::ranges::none_of(
                          levels(access.scope, lifetime.scope), [&](const Enclosing* level) {
                            return level->loop ? in_header(*level->loop)
                                               : mentions(*level->condition, counter);
                          })));
           });
  };
  Expr is_last = boolean(true);
  for (Scope scope = lifetime.scope; scope && scope->loop; scope = scope->outer) {
    const Header& loop = *scope->loop;
    if (std::abs(constant_value(loop.step).value_or(0)) != 1 ||
        !model.is_exact(scope, scope->outer) ||
        model.region()[loop.counter].type.kind != Kind::Signed ||
        !is_alike_throughout(loop.counter))
      break;
    is_last = both(binary(Op::Equal, model.region().read(loop.counter), last_value(loop)), is_last);
    inner.push_back(loop);
  }
  return inner.empty() ? std::nullopt : std::optional(is_last);
}

void replace_field(Region& region, const Lifetime& lifetime, const std::vector<BufferAxis>& kept,
                   const std::optional<Expr>& is_last = std::nullopt) {
  const SymbolId field = lifetime.field;
  std::vector<Expr> lengths;
  std::ranges::transform(kept, std::back_inserter(lengths), &BufferAxis::length);
  const Symbol& old = region[field];
  const SymbolId small = kept.empty() ? region.add({.name = old.name, .type = old.type})
                                      : add_buffer(region, old.name, old.type, lengths);
  if (old.index_type == int_type()) region[small].index_type = int_type();
  const std::span<Stmt> place = lifetime.statements();
  Block body(std::make_move_iterator(place.begin()), std::make_move_iterator(place.end()));
  // A twin stands for the real field while the others are renamed.
  const SymbolId twin = is_last ? region.add(old) : field;
  if (is_last) store_to_twin(region, body, field, twin, *is_last);
  rewrite(body, [&](const Expr& node) {
    if (node->op != Op::Read || node->symbol != field) return node;
    std::vector<Expr> index;
    index.reserve(kept.size());
    for (const BufferAxis& axis : kept)
      index.push_back((Polynomial(node->operands[axis.axis]) - Polynomial(axis.origin)).expr());
    return region.read(small, std::move(index));
  });
  rename(body, {{twin, field}});
  if (const auto* store = body[0].as<Assign>(); store && store->target == region.read(small))
    body[0].node = Declare{small, store->value};
  else
    body.insert(body.begin(), {Declare{small, std::nullopt}, body[0].location});
  const auto first = lifetime.block->begin() + static_cast<std::ptrdiff_t>(lifetime.begin);
  lifetime.block->erase(first + 1, first + std::ssize(place));
  replace(*lifetime.block, lifetime.begin, std::move(body));
}

void drop_initial_value(Region& region, SymbolId field) {
  modify(region.body, [&](Stmt& stmt) {
    if (auto* declare = stmt.as<Declare>(); declare && declare->symbol == field)
      declare->value.reset();
  });
}

bool is_used_by_call(const Region& region, SymbolId field) {
  bool found = false;
  visit(region.body,
        [&](const Stmt& stmt) { found = found || (stmt.as<Call>() && touches(stmt, field)); });
  return found;
}

void privatize(Region& region, Context& context, Dependences& dependences, SymbolId field) {
  // Most fields are results, which no loop stores to twice; they are not worth the search.
  const auto is_stored_again = [&](const Access& access) {
    return access.write && std::ranges::any_of(loops(access.scope), [&](const Header& loop) {
             return !last_axis_with(access, loop.counter);
           });
  };
  const auto is_view = [&](const Symbol& symbol) { return symbol.view_of == field; };
  if (std::ranges::none_of(accesses_to(region, region.body, nullptr, field), is_stored_again) ||
      std::ranges::any_of(region.symbols, is_view))
    return;
  const Lifetimes all = lifetimes(dependences, region.body, field);
  for (const Lifetime& lifetime : all.found) {
    const auto own = accesses_to(region, lifetime.statements(), lifetime.scope, lifetime.field);
    const auto is_last = last_iteration(dependences.model(), lifetime, own);

    if (!is_last || !is_in_spatial_loop(region, lifetime) || has_communication(*lifetime.block) ||
        std::ranges::all_of(own, &Access::write))
      continue;
    const std::vector<std::size_t> axes = varying_axes(dependences.model(), lifetime, own);
    std::vector<BufferAxis> kept;
    for (const std::size_t axis : axes)
      if (const auto measured = stored_part(dependences.model(), own, axis))
        kept.push_back(*measured);
    Verdict verdict = dependences.separate_from_all(field);
    verdict &= dependences.distinct_elements(lifetime.field);
    if (kept.size() < axes.size() || !verdict) continue;
    context.applied(own[0].location,
                    fmt::format("{} becomes private; the last iteration stores to the real one too",
                                region[field].name));
    region.assumptions.add(verdict.assumptions);
    region.assumptions.add(all.complete.assumptions);
    replace_field(region, lifetime, kept, is_last);
  }
}

void run_shrink_temporaries(Region& region, Context& context) {
  Dependences dependences(region);
  for (const SymbolId field : temporary_fields(region))
    shrink_temporary(region, context, dependences, field);
  for (const SymbolId id : assigned(region.body))
    if (const Symbol& field = region[id];
        field.is_field() && !field.is_temporary() && field.path.empty() && !field.view_of &&
        !region.in_team && swap_group(region, id).size() == 1 && !is_used_by_call(region, id))
      privatize(region, context, dependences, id);
  remove_unused(region, region.body);
}

const bool shrink_temporaries_added =
    add_pass({"ShrinkTemporaries",
              "Makes work arrays private, and cuts temporaries down to slabs, columns or scalars",
              Stage::Gtir,
              {},
              run_shrink_temporaries,
              false,
              any_platform()});

}  // namespace

void shrink_temporary(Region& region, Context& context, Dependences& dependences, SymbolId field) {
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
    const auto own = accesses_to(region, lifetime.statements(), lifetime.scope, lifetime.field);
    if (own.empty()) continue;
    const std::vector<std::size_t> axes = varying_axes(dependences.model(), lifetime, own);
    if (axes.size() == region[lifetime.field].axes.size() &&
        (declares(*lifetime.block, field) || !is_in_spatial_loop(region, lifetime)))
      continue;
    std::vector<BufferAxis> kept;
    for (const std::size_t axis : axes) {
      auto measured = stored_part(dependences.model(), own, axis);
      if (!measured) measured = whole_axis(dependences.model(), lifetime.field, axis);
      if (measured) kept.push_back(*measured);
    }
    Verdict fits = dependences.distinct_elements(lifetime.field);
    fits &= verdict;
    if (kept.size() < axes.size() || !fits) continue;
    context.applied(own[0].location,
                    kept.empty()
                        ? fmt::format("{} becomes a scalar", name)
                        : fmt::format("{} becomes a private array with {} of its {} axes", name,
                                      kept.size(), region[lifetime.field].axes.size()));
    region.assumptions.add(fits.assumptions);
    replace_field(region, lifetime, kept);
  }
}

}  // namespace stencilcc::passes
