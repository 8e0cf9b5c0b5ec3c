#include "emitters/common/names.h"

#include <algorithm>
#include <cctype>

#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

bool is_identifier_byte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || byte == '$' || code >= 0x80;
}

// b, c, ..., z, ba, ...
std::string letters(std::size_t number) {
  const std::string last(1, static_cast<char>('a' + number % 26));
  return number < 26 ? last : letters(number / 26) + last;
}

}  // namespace

void Names::reserve(std::string_view code) {
  for (const auto* start = code.begin(); start != code.end();) {
    start = std::find_if(start, code.end(), is_identifier_byte);
    const auto* end = std::find_if_not(start, code.end(), is_identifier_byte);
    scopes_.back().emplace(start, end);
    start = end;
  }
}

void Names::reserve(const Region& region) {
  std::set<SymbolId> seen;
  std::function<void(const Expr&)> in_expression;
  const auto in_symbol = [&](SymbolId id) {
    if (!seen.insert(id).second) return;
    const Symbol& symbol = region[id];
    reserve(symbol.type.spelling);
    if (symbol.role == Role::External) reserve(symbol.spelling);
    for (const Axis& axis : symbol.axes) in_expression(axis.stride.value_or(Expr()));
  };
  in_expression = [&](const Expr& expr) {
    visit(expr, [&](const Expr& node) {
      if (node->op == Op::Read) in_symbol(node->symbol);
      if (node->op == Op::Constant || node->op == Op::Call) reserve(node->text);
      if (node->op == Op::Cast || node->op == Op::Convert) reserve(node->type.spelling);
    });
  };
  visit(region.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) in_expression(*expr);
    for (const Expr* expr : schedule_expressions(stmt)) in_expression(*expr);
  });
  for (const SymbolId id : uses(region.body).written) in_symbol(id);
  for (const SymbolId id : region.ids())
    if (region[id].definition) in_symbol(id);  // It may stand in for a stride.
}

bool Names::is_taken(const std::string& name) const {
  return macros_->contains(name) ||
         std::ranges::any_of(scopes_, [&](const auto& scope) { return scope.contains(name); });
}

std::string Names::fresh(const std::string& wish) {
  for (std::size_t attempt = 0;; ++attempt) {
    const std::string name = attempt == 0 ? wish : wish + "_" + letters(attempt);
    if (is_taken(name)) continue;
    scopes_.back().insert(name);
    made_.insert(name);
    return name;
  }
}

const std::string& Names::declare(const Region& region, SymbolId id) {
  return symbols_[id] = fresh(region[id].name);
}

const std::string& Names::of(const Region& region, SymbolId id) const {
  const SymbolId owner = region.owner(id);
  return region[owner].role == Role::External && !symbols_.contains(owner) ? region[owner].spelling
                                                                           : symbols_.at(owner);
}

void Names::inherit(const Names& outer) {
  symbols_ = outer.symbols_;
  scopes_.back().insert(outer.made_.begin(), outer.made_.end());
}

}  // namespace stencilcc::emitters
