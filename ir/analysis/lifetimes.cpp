#include "ir/analysis/lifetimes.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

class Search {
 public:
  Search(Dependences& dependences, SymbolId field) : dependences_(&dependences), field_(field) {}

  // Cuts the block's accesses into lifetimes, from the end for as long as that works.
  Lifetimes within(Block& block, const Scope& scope) {
    Lifetimes result;
    std::optional<std::size_t> end;
    Verdict closed;
    for (std::size_t n = block.size(); n-- > 0;) {
      if (!touches(block[n], field_)) continue;
      const Lifetime candidate{&block, n, end.value_or(n + 1), scope};
      end = candidate.end;
      closed = is_closed(candidate);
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
      if (!touches(stmt, field_)) continue;
      const auto inner = blocks(stmt);
      for (std::size_t n = 0; n < inner.size(); ++n)
        if (auto found = from_declaration(*inner[n], inside(scope, stmt, n))) return found;
    }
    return std::nullopt;
  }

 private:
  Verdict is_closed(const Lifetime& candidate) const {
    std::vector<Access> writes;
    std::vector<Access> reads;
    for (Access& access :
         accesses_to(dependences_->region(), candidate.statements(), candidate.scope, field_))
      (access.write ? writes : reads).push_back(std::move(access));
    return dependences_->covers(writes, reads, candidate.scope);
  }

  Lifetimes inside_of(const Lifetime& outer) {
    Lifetimes result;
    Stmt& stmt = outer.statements()[0];
    const bool in_header = std::ranges::any_of(
        expressions(stmt), [&](const Expr* expr) { return mentions(*expr, field_); });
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
};

}  // namespace

Lifetimes lifetimes(Dependences& dependences, Block& body, SymbolId field) {
  const Region& region = dependences.region();
  const auto is_view = [&](const Symbol& symbol) { return symbol.view_of == field; };
  if (std::ranges::any_of(region.symbols, is_view))
    return {{}, Verdict::no(fmt::format("{} is used in two shapes", region[field].name))};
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
