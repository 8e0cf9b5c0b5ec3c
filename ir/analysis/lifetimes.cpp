#include "ir/analysis/lifetimes.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

// The integers in the bounds of the stores' loops that come from data, as a column's depth does.
std::set<Expr> data_in_bounds(const Model& model, const Lifetime& lifetime) {
  const Region& region = model.region();
  std::set<Expr> found;
  for (const Access& access :
       accesses_to(region, lifetime.statements(), lifetime.scope, lifetime.field))
    for (const Header& loop :
         access.write ? loops(access.scope, lifetime.scope) : std::vector<Header>())
      for (const Expr& end : {loop.first, loop.bound})
        visit(end, [&](const Expr& node) {
          if (node->op == Op::Read && node->type.kind == Kind::Signed && !model.is_positional(node))
            found.insert(node);
        });
  return found;
}

// Those that have one value throughout the lifetime and the conditions around it.
std::vector<Expr> fixed_bounds(const Model& model, const Lifetime& lifetime) {
  const Region& region = model.region();
  const std::set<Expr> found = data_in_bounds(model, lifetime);
  if (found.empty()) return {};
  const std::set<SymbolId> inner = declared(lifetime.statements());
  const std::set<SymbolId> stored = assigned(region.body);
  const auto is_fixed = [&](const Expr& read) {
    const auto is_inner = [&](const Expr& node) {
      return node->op == Op::Read && inner.contains(node->symbol);
    };
    const auto changes_it = [&](SymbolId id) {
      return may_overlap(region, id, read->symbol) && may_share_type(region, id, read->symbol);
    };
    return !any(read, is_inner) && !region[read->symbol].may_change &&
           std::ranges::none_of(stored, changes_it) &&
           std::ranges::all_of(read->operands,
                               [&](const Expr& at) { return model.is_positional(at); });
  };
  std::vector<Expr> result;
  std::ranges::copy_if(found, std::back_inserter(result), is_fixed);
  return result;
}

Verdict stores_what_it_reads(Dependences& dependences, const Lifetime& lifetime,
                             const Scope& scope) {
  std::vector<Access> writes;
  std::vector<Access> reads;
  for (Access& access :
       accesses_to(dependences.region(), lifetime.statements(), scope, lifetime.field))
    (access.write ? writes : reads).push_back(std::move(access));
  return dependences.covers(writes, reads, scope);
}

class Search {
 public:
  Search(Dependences& dependences, SymbolId field) : dependences_(&dependences), field_(field) {
    for (const SymbolId id : dependences.region().ids())
      if (dependences.region().owner(id) == field) shapes_.push_back(id);
  }

  // Cuts the block's accesses into lifetimes, from the end for as long as that works.
  Lifetimes within(Block& block, const Scope& scope) {
    Lifetimes result;
    std::optional<std::size_t> end;
    Verdict closed;
    for (std::size_t n = block.size(); n-- > 0;) {
      const std::vector<SymbolId> used = shapes_in({&block[n], 1});
      if (used.empty()) continue;
      const Lifetime candidate{&block, n, end.value_or(n + 1), scope, used[0]};
      end = candidate.end;
      closed = is_closed(candidate);
      // A loop or a branch may hold the lifetimes of several shapes, or of several depths.
      if (!closed && candidate.end == n + 1 &&
          (used.size() > 1 || !data_in_bounds(dependences_->model(), candidate).empty())) {
        const Lifetimes parts = inside_of(candidate);
        if (!parts.complete || parts.found.empty()) continue;
        result.complete &= parts.complete;
        std::ranges::copy(parts.found, std::back_inserter(result.found));
        end.reset();
      }
      if (!closed) continue;
      result.complete &= closed;
      const Lifetimes shorter = inside_of(candidate);
      const bool split = shorter.complete && !shorter.found.empty();
      if (split) result.complete &= shorter.complete;
      for (const Lifetime& lifetime : split ? shorter.found : std::vector{candidate})
        result.found.push_back(lifetime);
      end.reset();
    }
    if (end) result.complete.refusal = closed.refusal;
    return result;
  }

  std::optional<Lifetimes> from_declaration(Block& block, const Scope& scope) {
    if (declares(block, field_)) return within(block, scope);
    for (Stmt& stmt : block) {
      if (shapes_in({&stmt, 1}).empty()) continue;
      const auto inner = blocks(stmt);
      for (std::size_t n = 0; n < inner.size(); ++n)
        if (auto found = from_declaration(*inner[n], inside(scope, stmt, n))) return found;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::vector<SymbolId> shapes_in(std::span<const Stmt> stmts) const {
    std::vector<SymbolId> used;
    for (const SymbolId id : shapes_)
      if (std::ranges::any_of(stmts, [&](const Stmt& stmt) { return touches(stmt, id); }))
        used.push_back(id);
    return used;
  }

  Verdict is_closed(const Lifetime& candidate) const {
    if (shapes_.size() > 1 && shapes_in(candidate.statements()).size() > 1)
      return Verdict::no(
          fmt::format("{} is used in two shapes", dependences_->region()[field_].name));
    std::vector<Expr> given = fixed_bounds(dependences_->model(), candidate);
    if (given.empty()) return stores_what_it_reads(*dependences_, candidate, candidate.scope);
    Dependences informed(dependences_->region(), std::move(given));
    return stores_what_it_reads(informed, candidate, unseen_copy(candidate.scope));
  }

  Lifetimes inside_of(const Lifetime& outer) {
    Lifetimes result;
    Stmt& stmt = outer.statements()[0];
    const bool in_header = std::ranges::any_of(expressions(stmt), [&](const Expr* expr) {
      return std::ranges::any_of(shapes_, [&](SymbolId id) { return mentions(*expr, id); });
    });
    if (outer.statements().size() > 1 || in_header) return result;
    const auto inner = blocks(stmt);
    for (std::size_t n = inner.size(); n-- > 0;) {
      const Lifetimes part = within(*inner[n], inside(outer.scope, stmt, n));
      result.complete &= part.complete;
      std::ranges::copy(part.found, std::back_inserter(result.found));
    }
    return result;
  }

  Dependences* dependences_;
  SymbolId field_;
  std::vector<SymbolId> shapes_;
};

}  // namespace

Lifetimes lifetimes(Dependences& dependences, Block& body, SymbolId field) {
  const Region& region = dependences.region();

  Search search(dependences, field);
  Lifetimes result = region[field].role == Role::Local
                         ? search.from_declaration(body, nullptr).value_or(Lifetimes())
                         : search.within(body, nullptr);
  std::ranges::stable_sort(result.found, std::greater(),
                           [](const Lifetime& each) { return levels(each.scope).size(); });
  return result;
}

std::vector<Access> accesses_to(const Region& region, std::span<const Stmt> stmts,
                                const Scope& scope, SymbolId field) {
  std::vector<Access> found = all_accesses(region, stmts, scope);
  std::erase_if(found, [&](const Access& access) { return access.symbol != field; });
  return found;
}

std::vector<SymbolId> temporary_fields(const Region& region) {
  std::vector<SymbolId> fields;
  const std::set<SymbolId> swapped = ir::swapped(region.body);
  visit(region.body, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    if (!assign) return;
    const SymbolId id = region.owner(assign->target->symbol);
    if (region[id].is_field() && region[id].is_temporary() && std::ranges::count(fields, id) == 0)
      fields.push_back(id);
  });
  // Under another name, a swapped field's values may be read anywhere.
  std::erase_if(fields, [&](SymbolId id) { return swapped.contains(id); });
  return fields;
}

}  // namespace stencilcc::ir
