#include "passes/rewrites/dead_code.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The symbol that the statement sets, if it does nothing else.
std::optional<SymbolId> target_of(const Region& region, const Stmt& stmt) {
  if (const auto* declare = stmt.as<Declare>()) return declare->symbol;
  if (const auto* assign = stmt.as<Assign>()) return region.owner(assign->target->symbol);
  return std::nullopt;
}

// Whether the statement does nothing but run its blocks.
bool only_runs_blocks(const Stmt& stmt) {
  return stmt.as<If>() || stmt.as<Call>() || stmt.as<Loop>() || stmt.as<MultiStage>() ||
         stmt.as<Computation>();
}

struct Needs {
  std::vector<SymbolId> always;
  std::map<SymbolId, std::vector<SymbolId>> of;  // What is needed once that symbol is.
};

// `control` is what the branches and loops around the block read.
void gather_needs(const Region& region, const Block& block, const std::set<SymbolId>& removable,
                  const std::vector<SymbolId>& control, Needs& needs) {
  for (const Stmt& stmt : block) {
    std::vector<SymbolId> inputs = control;
    for (const auto& own : {expressions(stmt), schedule_expressions(stmt)})
      for (const Expr* expr : own)
        visit(*expr, [&](const Expr& node) {
          if (node->op == Op::Read) inputs.push_back(region.owner(node->symbol));
        });
    std::ranges::copy(changed_whole(stmt), std::back_inserter(inputs));
    for (const Block* inner : blocks(stmt)) gather_needs(region, *inner, removable, inputs, needs);
    if (only_runs_blocks(stmt)) continue;
    const auto target = target_of(region, stmt);
    std::ranges::copy(inputs,
                      std::back_inserter(target && removable.contains(*target) ? needs.of[*target]
                                                                               : needs.always));
  }
}

bool remove_settings_of(const Region& region, Block& block, const std::set<SymbolId>& unused) {
  bool changed = false;
  for (Stmt& stmt : block)
    for (Block* inner : blocks(stmt))
      changed = remove_settings_of(region, *inner, unused) || changed;
  // The comment on an index variable is really on the statements that follow it.
  std::string comment;
  Block kept;
  for (Stmt& stmt : block) {
    const auto target = target_of(region, stmt);
    const bool hollow = only_runs_blocks(stmt) && std::ranges::all_of(blocks(stmt), &Block::empty);
    if (hollow || (target && unused.contains(*target))) {
      if (target && region[*target].type.is_integer() && comment.empty()) comment = stmt.comment;
      changed = true;
      continue;
    }
    if (stmt.comment.empty()) stmt.comment = comment;
    comment.clear();
    kept.push_back(std::move(stmt));
  }
  block = std::move(kept);
  return changed;
}

}  // namespace

bool remove_unused(const Region& region, Block& block) {
  std::set<SymbolId> unused;
  visit(block, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>(); declare && !region[declare->symbol].alias_of)
      unused.insert(declare->symbol);
  });
  Needs needs;
  gather_needs(region, block, unused, {}, needs);
  auto& [needed, inputs] = needs;
  while (!needed.empty()) {
    const SymbolId id = needed.back();
    needed.pop_back();
    if (unused.erase(id) > 0) std::ranges::copy(inputs[id], std::back_inserter(needed));
  }
  return remove_settings_of(region, block, unused);
}

void join_declarations(const Region& region, Block& block) {
  for (std::size_t n = block.size(); n-- > 0;) {
    const auto* declare = block[n].as<Declare>();
    if (!declare || region[declare->symbol].is_field() ||
        (declare->value && cost(*declare->value) > 0))
      continue;
    const SymbolId id = declare->symbol;
    const auto from = block.begin() + static_cast<std::ptrdiff_t>(n);
    const auto use =
        std::find_if(from + 1, block.end(), [&](const Stmt& stmt) { return touches(stmt, id); });
    const auto* assign = use == block.end() ? nullptr : use->as<Assign>();
    if (assign && assign->target->symbol == id && !mentions(assign->value, id)) {
      use->node = Declare{id, assign->value};
      if (use->comment.empty()) use->comment = from->comment;
      block.erase(from);
    } else if (!declare->value) {
      std::rotate(from, from + 1, use);
    }
  }
}

void remove_stores(const Region& region, Block& block, SymbolId field) {
  std::erase_if(block, [&](const Stmt& stmt) {
    return stmt.as<Assign>() && target_of(region, stmt) == field;
  });
  for (Stmt& stmt : block)
    for (Block* inner : blocks(stmt)) remove_stores(region, *inner, field);
}

}  // namespace stencilcc::passes
