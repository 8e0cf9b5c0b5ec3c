#include "ir/analysis/access.h"

#include <algorithm>
#include <set>

#include "ir/text/print.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

class Collector {
 public:
  explicit Collector(const Region& region) : region_(&region) {}

  void add(std::span<const Stmt> stmts, const Scope& scope) {
    for (const Stmt& stmt : stmts) add(stmt, scope);
  }

  void add_reads(const Expr& expr, const Scope& scope) {
    for (std::size_t n = 0; n < expr->operands.size(); ++n)
      add_reads(expr->operands[n], operand_scope(scope, expr, n));
    if (expr->op == Op::Read) note(expr->symbol, expr->operands, false, scope);
  }

  std::vector<Access> found;
  std::set<SymbolId> declared;

 private:
  void note(SymbolId id, const std::vector<Expr>& index, bool write, const Scope& scope) {
    const Role role = (*region_)[id].role;
    if (role == Role::External || role == Role::Local)
      found.push_back({id, index, write, scope, static_cast<int>(found.size()), location_});
  }

  // An element that both branches store is stored whatever the condition is.
  void add_common_stores(const If& branch, const Scope& scope) {
    for (const Stmt& stmt : branch.then_body) {
      const auto* store = stmt.as<Assign>();
      if (store && std::ranges::any_of(branch.else_body, [&](const Stmt& other) {
            return other.as<Assign>() && other.as<Assign>()->target == store->target;
          }))
        note(store->target->symbol, store->target->operands, true, scope);
    }
  }

  // What is done through an alias counts as done to all of its field.
  void add_declaration(SymbolId id, const Scope& scope) {
    declared.insert(id);
    if (const auto origin = (*region_)[id].alias_of)
      for (const bool write : {false, true}) note(*origin, {}, write, scope);
  }

  void add(const Stmt& stmt, const Scope& scope) {
    location_ = stmt.location;
    if (const auto& ranks = region_->distribution;
        ranks && ranks->traffic && (communicates(stmt) || stmt.as<Contribute>()))
      note(*ranks->traffic, {}, communicates(stmt), scope);
    for (const SymbolId id : read_whole(stmt)) note(id, {}, false, scope);
    if (const auto* assign = stmt.as<Assign>()) {
      add_reads(assign->value, scope);
      for (const Expr& subscript : assign->target->operands) add_reads(subscript, scope);
      note(assign->target->symbol, assign->target->operands, true, scope);
    } else if (const std::vector<SymbolId> whole = changed_whole(stmt); !whole.empty()) {
      for (const Expr* expr : expressions(stmt)) add_reads(*expr, scope);
      for (const bool write : {false, true})
        for (const SymbolId id : whole) note(id, {}, write, scope);
    } else if (const auto* loop = stmt.as<While>()) {
      const Scope body = inside(scope, stmt);
      add_reads(loop->condition, body);
      add(loop->body, body);
    } else {
      for (const Expr* expr : expressions(stmt)) add_reads(*expr, scope);
      const auto inner = blocks(stmt);
      for (std::size_t n = 0; n < inner.size(); ++n) add(*inner[n], inside(scope, stmt, n));
      if (const auto* branch = stmt.as<If>()) add_common_stores(*branch, scope);
      if (const auto* declare = stmt.as<Declare>()) add_declaration(declare->symbol, scope);
    }
  }

  const Region* region_;
  Location location_;
};

}  // namespace

std::vector<Access> accesses(const Region& region, std::span<const Stmt> stmts,
                             const Scope& scope) {
  Collector collector(region);
  collector.add(stmts, scope);
  std::erase_if(collector.found, [&](const Access& access) {
    return collector.declared.contains(region.owner(access.symbol));
  });
  return std::move(collector.found);
}

std::vector<Access> reads(const Region& region, const Expr& expr, const Scope& scope) {
  Collector collector(region);
  collector.add_reads(expr, scope);
  return std::move(collector.found);
}

std::vector<Access> all_accesses(const Region& region, std::span<const Stmt> stmts,
                                 const Scope& scope) {
  Collector collector(region);
  collector.add(stmts, scope);
  return std::move(collector.found);
}

Set touched(Model& model, const Access& access) {
  Set result = model.domain(access.scope);
  for (std::size_t axis = 0; axis < access.index.size(); ++axis)
    if (const auto index = model.value(access.index[axis]))
      result = result & equal(Value::variable(Model::element(axis)), *index);
  return result;
}

bool has_known_index(Model& model, const Access& access) {
  return access.index.size() == model.region()[access.symbol].axes.size() &&
         std::ranges::all_of(access.index,
                             [&](const Expr& index) { return model.value(index).has_value(); });
}

std::string describe(const Region& region, const Access& access) {
  if (access.index.empty()) return region[access.symbol].name;
  return print(region, region.read(access.symbol, access.index));
}

}  // namespace stencilcc::ir
