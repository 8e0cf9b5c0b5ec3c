#include "frontend/site_shapes.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::frontend {
namespace {

// The integers that the statements use to count or to subscript.
std::set<ir::SymbolId> shaping(std::span<const ir::Stmt> statements) {
  std::set<ir::SymbolId> result;
  const auto add = [&](const ir::Expr& expr) {
    ir::visit(expr, [&](const ir::Expr& node) {
      if (node->op == ir::Op::Read) result.insert(node->symbol);
    });
  };
  for (const ir::Stmt& outer : statements) {
    ir::visit(outer, [&](const ir::Stmt& stmt) {
      for (const ir::Expr* expr : ir::expressions(stmt)) {
        if (stmt.as<ir::Loop>() || (stmt.as<ir::Declare>() && (*expr)->type.is_integer()))
          add(*expr);
        ir::visit(*expr, [&](const ir::Expr& node) {
          if (node->op == ir::Op::Read) std::ranges::for_each(node->operands, add);
        });
      }
    });
  }
  return result;
}

// Of the innermost loops, whose lengths are all fixed.
double iterations(const ir::Block& block) {
  double total = 0;
  for (const ir::Stmt& stmt : block) {
    double inner = 0;
    for (const ir::Block* body : ir::blocks(stmt)) inner += iterations(*body);
    const auto* loop = stmt.as<ir::Loop>();
    total += loop ? double(std::abs(*ir::constant_difference(loop->bound, loop->first))) *
                        std::max(inner, 1.0)
                  : inner;
  }
  return total;
}

}  // namespace

bool uses_data(const ir::Region& region, std::span<const ir::Stmt> statements) {
  return std::ranges::any_of(statements, [&](const ir::Stmt& stmt) {
    const ir::Uses used = ir::uses(stmt);
    const auto is_data = [&](ir::SymbolId id) {
      if (!region[id].is_field()) return used.written.contains(id) && region[id].is_pointee();
      return region[id].role == ir::Role::External &&
             (used.written.contains(id) || !region[id].type.is_integer());
    };
    return ir::swapped({&stmt, 1}).empty() &&
           (std::ranges::any_of(used.written, is_data) || std::ranges::any_of(used.read, is_data));
  });
}

bool reshapes(const ir::Region& region, std::size_t position) {
  const ir::Stmt& stmt = region.body[position];
  const auto* declare = stmt.as<ir::Declare>();
  std::vector<ir::SymbolId> integers;
  for (const ir::SymbolId id : ir::uses(stmt).written)
    if (region[id].type.is_integer() && !region[id].is_field() &&
        (declare || region[id].role == ir::Role::External))
      integers.push_back(id);
  if (integers.empty() || ir::has_loop({&stmt, 1})) return false;
  if (declare) {
    const auto written = ir::assigned(region.body);
    if (!declare->value || !ir::any(*declare->value, [&](const ir::Expr& node) {
          return node->op == ir::Op::Read &&
                 (region[node->symbol].is_field() || written.contains(node->symbol));
        }))
      return false;
  }
  const auto used = shaping(std::span(region.body).subspan(position + 1));
  return std::ranges::any_of(integers, [&](ir::SymbolId id) { return used.contains(id); });
}

int outer_loops(std::span<const ir::Stmt> block) {
  int count = 0;
  ir::visit(block, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    count += loop && ir::has_loop(loop->body) && !ir::constant_value(loop->bound) ? 1 : 0;
  });
  return count;
}

bool is_slight(const ir::Region& region) {
  constexpr std::int64_t few = 16;
  bool found = false;
  bool slight = true;
  ir::visit(region.body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    const auto length = loop ? ir::constant_difference(loop->bound, loop->first) : std::nullopt;
    found = found || loop;
    if (loop || stmt.as<ir::While>()) slight = slight && length && std::abs(*length) <= few;
  });
  return found && slight;
}

bool is_tiny(const ir::Region& region) {
  constexpr double few = 1000;
  return is_slight(region) && iterations(region.body) <= few;
}

}  // namespace stencilcc::frontend
