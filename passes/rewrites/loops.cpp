#include "passes/rewrites/loops.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/extents.h"
#include "ir/calls.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;

Loop* only_inner_loop(Loop& loop) {
  return loop.body.size() == 1 ? loop.body[0].as<Loop>() : nullptr;
}

const Loop* only_inner_loop(const Loop& loop) {
  return loop.body.size() == 1 ? loop.body[0].as<Loop>() : nullptr;
}

bool has_plain_header(const Model& model, const Loop& loop) {
  return model.is_positional(loop.first) && model.is_positional(loop.bound) &&
         constant_value(loop.step) && !loop.schedule.threads && !loop.schedule.simd &&
         !loop.schedule.in_lanes;
}

Verdict has_free_header(const Model& model, const Loop& loop) {
  const std::string& name = model.region()[loop.counter].name;
  if (loop.schedule != Schedule())
    return Verdict::no("the " + name + " loop already has its schedule");
  if (model.is_positional(loop.first) && model.is_positional(loop.bound)) return {};
  return Verdict::no("the bounds of the " + name + " loop depend on data or on a variable");
}

bool has_signed_header(const Region& region, const Loop& loop) {
  const Type& type = region[loop.counter].type;
  return type.kind == Kind::Signed && type.bits >= int_type().bits &&
         holds_all_values(wide_type(), loop.first->type) &&
         holds_all_values(wide_type(), loop.bound->type);
}

bool has_threads(std::span<const Stmt> stmts) {
  bool found = false;
  visit(stmts, [&](const Stmt& stmt) {
    found = found || (stmt.as<Loop>() && stmt.as<Loop>()->schedule.threads);
  });
  return found;
}

bool has_launch(std::span<const Stmt> stmts) {
  bool found = false;
  visit(stmts, [&](const Stmt& stmt) { found = found || stmt.as<Launch>(); });
  return found;
}

bool header_mentions(const Loop& loop, SymbolId counter) {
  return mentions(loop.first, counter) || mentions(loop.bound, counter);
}

bool reads_setting(const Region& region, const Expr& expr) {
  return any(expr, [&](const Expr& node) {
    return node->op == Op::Read && region[node->symbol].role == Role::Setting;
  });
}

Expr within(const Expr& counter, const Header& loop) {
  const bool backward = runs_backward(loop.step);
  return both(binary(backward ? Op::LessEqual : Op::GreaterEqual, counter, loop.first),
              binary(backward ? Op::GreaterEqual : Op::Less, counter, loop.bound));
}

bool fails_only_at_edges(const Region& region, const Expr& condition) {
  const auto& sides = condition->operands;
  if (condition->op == Op::And)
    return fails_only_at_edges(region, sides[0]) && fails_only_at_edges(region, sides[1]);
  const bool is_least = condition->op == Op::GreaterEqual || condition->op == Op::Greater;
  if ((!is_least && condition->op != Op::Less && condition->op != Op::LessEqual) ||
      !sides[0]->type.is_integer())
    return false;
  const auto is_counter = [&](const Expr& node) {
    return node->op == Op::Read && region[node->symbol].role == Role::Counter;
  };
  const auto counter = Polynomial(sides[0]).as_symbol();
  const Polynomial limit(sides[1]);
  constexpr std::int64_t few = 8;
  if (!counter || region[*counter].role != Role::Counter || any(sides[1], is_counter) ||
      std::abs(limit.constant_term()) > few)
    return false;
  return is_least ? limit.as_constant().has_value()
                  : (limit - limit.constant_term()).as_symbol().has_value();
}

bool is_short(const Loop& loop) {
  constexpr std::int64_t few = 8;
  return constant_value(loop.step) && constant_difference(loop.bound, loop.first) &&
         std::abs(*constant_difference(loop.bound, loop.first)) <= few;
}

bool suits_vectors(const Region& region, const Loop& loop) {
  // A loop that is collapsed into the one around it can have no directive of its own.
  const bool is_collapsed = region[loop.counter].wish.run == ScheduleRequest::For::Threads;
  bool suits = !has_loop(loop.body) && !is_short(loop) && !is_collapsed;
  visit(loop.body, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (has_effect(stmt) || stmt.as<Call>() || (declare && region[declare->symbol].is_field()))
      suits = false;
  });
  return suits;
}

bool meets_itself(Dependences& dependences, const Loop& loop, const Scope& scope) {
  std::map<SymbolId, std::vector<Access>> by_symbol;
  for (Access& access : accesses(dependences.region(), loop.body, inside(scope, header(loop))))
    by_symbol[access.symbol].push_back(std::move(access));
  return std::ranges::any_of(by_symbol, [&](const auto& own) {
    return !dependences.no_conflict(own.second, own.second, scope,
                                    {{header(loop), header(loop), Order::Is::Later}}) &&
           dependences.distinct_elements(own.first);
  });
}

bool is_recurrence(Dependences& dependences, const Loop& loop, const Scope& scope) {
  if (has_loop(loop.body) || is_short(loop)) return false;
  const Region& region = dependences.region();
  const std::vector<Access> all = accesses(region, loop.body, inside(scope, header(loop)));
  const auto is_updated = [&](const Access& store) {
    return store.write && !region[store.symbol].type.is_integer() &&
           std::ranges::any_of(
               all, [&](const Access& read) { return !read.write && read.symbol == store.symbol; });
  };
  return std::ranges::any_of(all, is_updated) && !dependences.is_parallel(loop, scope) &&
         meets_itself(dependences, loop, scope);
}

bool suits_line_buffers(const Model& model, const Loop& rows) {
  const Loop* inner = only_inner_loop(rows);
  return inner && !has_loop(inner->body) && has_plain_header(model, rows) &&
         has_plain_header(model, *inner) && constant_value(rows.step) == 1 &&
         constant_value(inner->step) == 1 &&
         model.is_stable(binary(Op::Less, without_rim(inner->first), without_rim(inner->bound)));
}

std::optional<std::size_t> last_axis_with(const Access& access, SymbolId counter) {
  for (std::size_t axis = access.index.size(); axis-- > 0;)
    if (mentions(access.index[axis], counter)) return axis;
  return std::nullopt;
}

bool is_contiguous(const Access& access, SymbolId counter) {
  const auto moved = [&](const Expr& index) { return mentions(index, counter); };
  return std::ranges::count_if(access.index, moved) == 1 && moved(access.index.back());
}

bool crosses_rows(const Access& access, SymbolId counter) {
  return last_axis_with(access, counter) && !is_contiguous(access, counter);
}

bool is_along_row(const Region& region, const Access& access, SymbolId counter) {
  const Symbol& field = region[access.symbol];
  return !access.index.empty() && field.path.empty() && field.type.kind != Kind::Complex &&
         (field.type.bits == 32 || field.type.bits == 64) &&
         constant_value(*field.axes.back().stride) == 1 && is_contiguous(access, counter) &&
         Polynomial(access.index.back()).coefficient(counter) == 1;
}

Expr element_at(const Expr& element, SymbolId counter, const Expr& value) {
  Block holder = {{Assert{element}}};
  substitute_counters(holder, {{counter, value}});
  return holder[0].as<Assert>()->condition;
}

std::set<SymbolId> counters_in_lanes(const Block& block) {
  std::set<SymbolId> all;
  visit(block, [&](const Stmt& stmt) {
    if (stmt.as<Loop>() && stmt.as<Loop>()->schedule.in_lanes) all.merge(declared({&stmt, 1}));
  });
  return all;
}

Expr without_rim(const Expr& bound) {
  if (bound->op != Op::Max && bound->op != Op::Min) return bound;
  const Intrinsic rim = bound->op == Op::Max ? Intrinsic::RimFirst : Intrinsic::RimEnd;
  // A constant may have been added to both sides.
  const auto is_rim = [&](const Expr& side) {
    const Polynomial value(side);
    return (value - value.constant_term()).expr(wide_type())->intrinsic == rim;
  };
  for (const int side : {0, 1})
    if (is_rim(bound->operands[side])) return bound->operands[1 - side];
  return bound;
}

Polynomial for_all_rims(const Polynomial& value) {
  Polynomial result = value;
  for (const auto& [product, factor] : value.terms())
    if (product.size() == 1 && (product[0]->op == Op::Min) == (factor > 0))
      if (const Expr whole = without_rim(product[0]); whole != product[0])
        result = result + (Polynomial(whole) - Polynomial::term(product, 1)) * factor;
  return result;
}

std::optional<Expr> upper_bound(Model& model, const Scope& scope, const Expr& value) {
  if (model.is_stable(value)) return value;
  const auto range = polynomial_range(model, scope, for_all_rims(Polynomial(value)));
  return range ? std::optional(range->last) : std::nullopt;
}

void for_each_loop(Dependences& dependences, Block& block, const Scope& scope,
                   const std::vector<Header>& team, const LoopAction& action) {
  for (Stmt& stmt : block) {
    if (stmt.as<Loop>() && action(stmt, scope, team)) continue;
    std::vector<Header> wider = team;
    if (const auto* loop = stmt.as<Loop>(); loop && has_loop(loop->body) &&
                                            !has_threads(loop->body) &&
                                            dependences.is_parallel(*loop, scope))
      wider.push_back(header(*loop));
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      for_each_loop(dependences, *inner[n], inside(scope, stmt, n), wider, action);
  }
}

void offer(Stmt& stmt, If choice, Block If::* rest) {
  const Location location = stmt.location;
  std::string comment = std::exchange(stmt.comment, {});
  (choice.*rest).push_back(std::move(stmt));
  stmt = {std::move(choice), location, std::move(comment)};
}

void add_note(Loop& loop, const std::string& note) {
  if (std::ranges::count(loop.notes, note) == 0) loop.notes.push_back(note);
}

}  // namespace stencilcc::passes
