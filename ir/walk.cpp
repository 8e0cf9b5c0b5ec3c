#include "ir/walk.h"

#include <algorithm>
#include <utility>

#include "ir/polynomial.h"

namespace stencilcc::ir {
namespace {

template <class Result, class Statement>
std::vector<Result*> blocks_of(Statement& stmt) {
  if (auto* branch = stmt.template as<If>()) return {&branch->then_body, &branch->else_body};
  if (auto* loop = stmt.template as<Loop>()) return {&loop->body};
  if (auto* loop = stmt.template as<While>()) return {&loop->body};
  if (auto* call = stmt.template as<Call>()) return {&call->effects};
  if (auto* team = stmt.template as<Team>()) return {&team->body};
  if (auto* leader = stmt.template as<Leader>()) return {&leader->body};
  if (auto* launch = stmt.template as<Launch>()) return {&launch->body, &launch->after};
  if (auto* computation = stmt.template as<Computation>()) return {&computation->body};
  if (auto* sweep = stmt.template as<MultiStage>()) return {&sweep->body};
  return {};
}

template <class Result, class Statement>
std::vector<Result*> expressions_of(Statement& stmt) {
  if (auto* declare = stmt.template as<Declare>(); declare && declare->value)
    return {&*declare->value};
  if (auto* assign = stmt.template as<Assign>()) return {&assign->target, &assign->value};
  if (auto* branch = stmt.template as<If>()) return {&branch->condition};
  if (auto* loop = stmt.template as<Loop>()) return {&loop->first, &loop->bound, &loop->step};
  if (auto* loop = stmt.template as<While>()) return {&loop->condition};
  if (auto* check = stmt.template as<Assert>()) return {&check->condition};
  if (auto* call = stmt.template as<Call>()) return {&call->call};
  std::vector<Result*> result;
  if (auto* exchange = stmt.template as<HaloExchange>()) {
    for (auto& halo : exchange->halos) {
      result.push_back(&halo.when);
      for (auto& range : halo.box) result.insert(result.end(), {&range.first, &range.last});
      for (auto& side : halo.sides) result.insert(result.end(), {&side.least, &side.most});
    }
  }
  if (auto* preview = stmt.template as<Preview>()) {
    for (auto& each : preview->boxes) {
      result.push_back(&each.when);
      for (auto& range : each.box) result.insert(result.end(), {&range.first, &range.last});
    }
  }
  if (auto* share = stmt.template as<Contribute>())
    for (auto& argument : share->arguments) result.push_back(&argument);
  if (auto* combine = stmt.template as<Combine>())
    for (auto& scalar : combine->results) result.push_back(&scalar);
  return result;
}

template <class Result, class Statement>
std::vector<Result*> schedule_expressions_of(Statement& stmt) {
  if (auto* team = stmt.template as<Team>(); team && team->worthwhile) return {&*team->worthwhile};
  std::vector<Result*> result;
  if (auto* launch = stmt.template as<Launch>())
    for (auto& count : launch->counts) result.push_back(&count);
  if (auto* computation = stmt.template as<Computation>())
    for (auto& range : computation->domain)
      result.insert(result.end(), {&range.first, &range.last});
  auto* loop = stmt.template as<Loop>();
  if (!loop) return result;
  if (loop->schedule.chunk) result.push_back(&*loop->schedule.chunk);
  for (auto* expr : {&loop->schedule.worthwhile, &loop->schedule.line_copy})
    if (*expr) result.push_back(&**expr);
  for (auto* list : {&loop->schedule.line_clauses, &loop->schedule.prefetch})
    for (auto& element : *list) result.push_back(&element);
  return result;
}

void add_own_uses(const Stmt& stmt, Uses& result) {
  const auto add_reads = [&](const Expr& expr) {
    visit(expr, [&](const Expr& node) {
      if (node->op == Op::Read) result.read.insert(node->symbol);
    });
  };
  if (const auto* assign = stmt.as<Assign>()) {
    result.written.insert(assign->target->symbol);
    std::ranges::for_each(assign->target->operands, add_reads);
    add_reads(assign->value);
    return;
  }
  for (const Expr* expr : expressions(stmt)) add_reads(*expr);
  for (const Expr* expr : schedule_expressions(stmt)) add_reads(*expr);
  if (const auto* declare = stmt.as<Declare>()) result.written.insert(declare->symbol);
  if (const auto* loop = stmt.as<Loop>()) result.written.insert(loop->counter);
  for (const SymbolId id : read_whole(stmt)) result.read.insert(id);
  for (const SymbolId id : changed_whole(stmt)) {
    result.read.insert(id);
    result.written.insert(id);
  }
}

Rewriter substituter(const Substitution& values) {
  return [&values](const Expr& node) {
    const auto found = node->op == Op::Read ? values.find(node->symbol) : values.end();
    return found == values.end() ? node : convert(found->second, node->type);
  };
}

}  // namespace

std::vector<Block*> blocks(Stmt& stmt) { return blocks_of<Block>(stmt); }
std::vector<const Block*> blocks(const Stmt& stmt) { return blocks_of<const Block>(stmt); }
std::vector<Expr*> expressions(Stmt& stmt) { return expressions_of<Expr>(stmt); }
std::vector<const Expr*> expressions(const Stmt& stmt) { return expressions_of<const Expr>(stmt); }

std::vector<Expr*> schedule_expressions(Stmt& stmt) { return schedule_expressions_of<Expr>(stmt); }
std::vector<const Expr*> schedule_expressions(const Stmt& stmt) {
  return schedule_expressions_of<const Expr>(stmt);
}

std::vector<SymbolId> changed_whole(const Stmt& stmt) {
  if (const auto* swap = stmt.as<Swap>()) return {swap->a, swap->b};
  if (const auto* await = stmt.as<Await>()) return await->fields;
  std::vector<SymbolId> ids;
  if (const auto* exchange = stmt.as<HaloExchange>())
    for (const Halo& halo : exchange->halos) ids.insert(ids.end(), {halo.field, halo.into});
  if (const auto* combine = stmt.as<Combine>())
    for (const Expr& scalar : combine->results) ids.push_back(scalar->symbol);
  return ids;
}

std::vector<SymbolId> read_whole(const Stmt& stmt) {
  std::vector<SymbolId> ids;
  if (const auto* preview = stmt.as<Preview>())
    std::ranges::transform(preview->boxes, std::back_inserter(ids), &PreviewedBox::field);
  return ids;
}

void visit(const Expr& expr, const std::function<void(const Expr&)>& action) {
  action(expr);
  for (const Expr& operand : expr->operands) visit(operand, action);
}

void visit(const Stmt& stmt, const std::function<void(const Stmt&)>& action) {
  action(stmt);
  for (const Block* block : blocks(stmt)) visit(*block, action);
}

void visit(std::span<const Stmt> block, const std::function<void(const Stmt&)>& action) {
  for (const Stmt& stmt : block) visit(stmt, action);
}

void modify(Block& block, const std::function<void(Stmt&)>& action) {
  for (Stmt& stmt : block) {
    action(stmt);
    for (Block* inner : blocks(stmt)) modify(*inner, action);
  }
}

bool any(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  return test(expr) ||
         std::ranges::any_of(expr->operands, [&](const Expr& part) { return any(part, test); });
}

bool mentions(const Expr& expr, SymbolId symbol) {
  if (!expr.may_read(symbol)) return false;
  return (expr->op == Op::Read && expr->symbol == symbol) ||
         std::ranges::any_of(expr->operands,
                             [&](const Expr& part) { return mentions(part, symbol); });
}

bool touches(const Stmt& stmt, SymbolId symbol) {
  if (std::ranges::count(changed_whole(stmt), symbol) > 0 ||
      std::ranges::count(read_whole(stmt), symbol) > 0)
    return true;
  if (const auto* declare = stmt.as<Declare>())
    return declare->value && mentions(*declare->value, symbol);
  return std::ranges::any_of(expressions(stmt),
                             [&](const Expr* expr) { return mentions(*expr, symbol); }) ||
         std::ranges::any_of(blocks(stmt), [&](const Block* block) {
           return std::ranges::any_of(*block,
                                      [&](const Stmt& inner) { return touches(inner, symbol); });
         });
}

bool declares(const Block& block, SymbolId symbol) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    return stmt.as<Declare>() && stmt.as<Declare>()->symbol == symbol;
  });
}

std::int64_t statement_count(std::span<const Stmt> block) {
  std::int64_t count = 0;
  visit(block, [&](const Stmt&) { ++count; });
  return count;
}

std::size_t node_count(const Expr& expr) {
  std::size_t count = 1;
  for (const Expr& operand : expr->operands) count += node_count(operand);
  return count;
}

int loop_depth(std::span<const Stmt> block) {
  int most = 0;
  for (const Stmt& stmt : block)
    for (const Block* inner : blocks(stmt))
      most = std::max(most, loop_depth(*inner) + (stmt.as<If>() ? 0 : 1));
  return most;
}

bool has_call(std::span<const Stmt> block) {
  bool found = false;
  visit(block, [&](const Stmt& stmt) { found = found || stmt.as<Call>(); });
  return found;
}

bool has_loop(std::span<const Stmt> block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    if (const auto* branch = stmt.as<If>())
      return has_loop(branch->then_body) || has_loop(branch->else_body);
    if (const auto* launch = stmt.as<Launch>()) return has_loop(launch->body);
    return stmt.as<Loop>() || stmt.as<While>() || stmt.as<Computation>() || stmt.as<MultiStage>();
  });
}

Expr rewrite(const Expr& expr, const Rewriter& rewriter) {
  std::vector<Expr> operands;
  operands.reserve(expr->operands.size());
  bool changed = false;
  for (const Expr& operand : expr->operands) {
    operands.push_back(rewrite(operand, rewriter));
    changed = changed || &*operands.back() != &*operand;
  }
  return rewriter(changed ? expr.with(std::move(operands)) : expr);
}

void rewrite(Block& block, const Rewriter& rewriter) {
  modify(block, [&](Stmt& stmt) {
    for (Expr* expr : expressions(stmt)) *expr = rewrite(*expr, rewriter);
    for (Expr* expr : schedule_expressions(stmt)) *expr = rewrite(*expr, rewriter);
  });
}

Expr replace_elements(const Expr& expr, const Replacements& replacements) {
  const auto found = expr->op == Op::Read ? replacements.find(expr) : replacements.end();
  const Expr& result = found == replacements.end() ? expr : found->second;
  std::vector<Expr> operands;
  operands.reserve(result->operands.size());
  for (const Expr& operand : result->operands)
    operands.push_back(replace_elements(operand, replacements));
  return operands.empty() ? result : result.with(std::move(operands));
}

void replace_elements(Block& block, const Replacements& replacements) {
  modify(block, [&](Stmt& stmt) {
    for (Expr* expr : expressions(stmt)) *expr = replace_elements(*expr, replacements);
  });
}

Expr substitute(const Expr& expr, const Substitution& values) {
  return rewrite(expr, substituter(values));
}

void substitute(Block& block, const Substitution& values) { rewrite(block, substituter(values)); }

void substitute_counters(Block& block, const Substitution& values) {
  const auto is_named = [](const Expr& node) { return node->op == Op::Constant; };
  const auto exact = [&](const Expr& atom) {
    // An unrolled `c >> 1` is a number. The source's constants keep their names.
    if (const auto value = constant_value(atom); value && !any(atom, is_named))
      return Polynomial(*value);
    // A narrowing conversion would hide the value from the analyses, and here it changes nothing.
    const bool narrowed =
        atom->op == Op::Convert && std::ranges::any_of(values, [&](const auto& entry) {
          return atom->operands[0] == entry.second;
        });
    return Polynomial(narrowed ? atom->operands[0] : atom);
  };
  const Rewriter plain = substituter(values);
  rewrite(block, [&](const Expr& node) {
    if (node->op != Op::Read || node->operands.empty()) return plain(node);
    std::vector<Expr> index;
    for (const Expr& subscript : node->operands)
      index.push_back(Polynomial(subscript).map_atoms(exact).expr(
          subscript->type == wide_type() ? wide_type() : int_type()));
    return node.with(std::move(index));
  });
}

void replace(Block& block, std::size_t position, Block stmts) {
  const auto place = block.erase(block.begin() + static_cast<std::ptrdiff_t>(position));
  block.insert(place, std::make_move_iterator(stmts.begin()), std::make_move_iterator(stmts.end()));
}

void rename(Block& block, const std::map<SymbolId, SymbolId>& names) {
  const auto update = [&](SymbolId& id) {
    if (const auto found = names.find(id); found != names.end()) id = found->second;
  };
  rewrite(block, [&](const Expr& node) {
    if (node->op != Op::Read || !names.contains(node->symbol)) return node;
    return read(names.at(node->symbol), node->type, node->operands);
  });
  modify(block, [&](Stmt& stmt) {
    if (auto* declare = stmt.as<Declare>()) update(declare->symbol);
    if (auto* loop = stmt.as<Loop>()) update(loop->counter);
    if (auto* swap = stmt.as<Swap>()) {
      update(swap->a);
      update(swap->b);
    }
    if (auto* await = stmt.as<Await>()) std::ranges::for_each(await->fields, update);
    if (auto* preview = stmt.as<Preview>())
      for (PreviewedBox& each : preview->boxes) update(each.field);
    if (auto* exchange = stmt.as<HaloExchange>()) {
      for (Halo& halo : exchange->halos) {
        update(halo.field);
        update(halo.into);
      }
    }
  });
}

Block clone(Region& region, Block block) {
  std::map<SymbolId, SymbolId> copies;
  const auto copy = [&](SymbolId id) {
    copies[id] = region.add(region[id]);
    if (region.extents.contains(id)) region.extents[copies[id]] = region.extents[id];
  };
  visit(block, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) copy(declare->symbol);
    if (const auto* loop = stmt.as<Loop>()) copy(loop->counter);
  });
  std::set<SymbolId> views;
  const Uses used = uses(block);
  for (const auto* ids : {&used.read, &used.written})
    for (const SymbolId id : *ids)
      if (region[id].view_of && copies.contains(region.owner(id))) views.insert(id);
  for (const SymbolId view : views) {
    copy(view);
    region[copies[view]].view_of = copies[region.owner(view)];
  }
  for (const auto& [id, twin] : copies)
    if (auto& origin = region[twin].alias_of; origin && copies.contains(*origin))
      origin = copies[*origin];
  rename(block, copies);
  return block;
}

Uses uses(const Stmt& stmt) {
  Uses result;
  visit(stmt, [&](const Stmt& inner) { add_own_uses(inner, result); });
  return result;
}

Uses uses(const Block& block) {
  Uses result;
  visit(block, [&](const Stmt& inner) { add_own_uses(inner, result); });
  return result;
}

bool has_effect(const Stmt& stmt) {
  return stmt.as<Assert>() || stmt.as<Contribute>() || communicates(stmt);
}

bool has_effects(std::span<const Stmt> block) {
  bool found = false;
  visit(block, [&](const Stmt& stmt) { found = found || has_effect(stmt); });
  return found;
}

std::set<Exit> exits(std::span<const Stmt> block) {
  std::set<Exit> found;
  visit(block, [&](const Stmt& stmt) {
    if (const auto* check = stmt.as<Assert>(); check && check->exit) found.insert(*check->exit);
  });
  return found;
}

std::set<SymbolId> declared(std::span<const Stmt> block) {
  std::set<SymbolId> result;
  visit(block, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) result.insert(declare->symbol);
    if (const auto* loop = stmt.as<Loop>()) result.insert(loop->counter);
  });
  return result;
}

std::set<SymbolId> swapped(std::span<const Stmt> block) {
  std::set<SymbolId> result;
  visit(block, [&](const Stmt& stmt) {
    if (const auto* swap = stmt.as<Swap>()) result.insert({swap->a, swap->b});
  });
  return result;
}

std::set<SymbolId> assigned(std::span<const Stmt> block) {
  std::set<SymbolId> result;
  visit(block, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>()) result.insert(assign->target->symbol);
    for (const SymbolId id : changed_whole(stmt)) result.insert(id);
  });
  return result;
}

}  // namespace stencilcc::ir
