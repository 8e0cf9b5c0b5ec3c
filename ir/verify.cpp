#include "ir/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/analysis/lanes.h"
#include "ir/custom_schedules.h"
#include "ir/gridtools/rules.h"
#include "ir/path.h"
#include "ir/text/print.h"
#include "ir/text/syntax.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

bool is_bool(const Expr& expr) { return expr->type.kind == Kind::Bool; }
bool is_complex(const Expr& expr) { return expr->type.kind == Kind::Complex; }
bool is_integer(const Expr& expr) { return expr->type.is_integer(); }
bool is_record(const Expr& expr) { return expr->type.kind == Kind::Record; }
bool is_number(const Expr& expr) {
  return !is_bool(expr) && !is_record(expr) && expr->type.kind != Kind::Pointer;
}

bool has_right_operand_count(const Expr& expr) {
  const std::size_t count = expr->operands.size();
  switch (expr->op) {
    case Op::Literal:
    case Op::Constant:
      return count == 0;
    case Op::Read:
      return true;
    case Op::Cast:
    case Op::Convert:
      return count == 1;
    case Op::Call:
      return count > 0 || !expr->text.starts_with('.');
    case Op::Select:
      return count == 3;
    default:
      return count == (info(expr->op).notation == Notation::Prefix ? 1 : 2);
  }
}

// Whether the operands of a binary operator can be combined in `type`.
bool operands_have(const Expr& expr, const Type& type) {
  const auto fits = [&](const Expr& operand) {
    return operand->type == type ||
           (type.kind == Kind::Complex && is_number(operand) && !is_complex(operand));
  };
  return std::ranges::all_of(expr->operands, fits) &&
         std::ranges::any_of(expr->operands, [&](const Expr& e) { return e->type == type; });
}

// The rule that a comparison breaks, or nothing.
std::string_view comparison_fault(const Expr& expr) {
  const Expr& widest = expr->operands[is_complex(expr->operands[0]) ? 0 : 1];
  if (!is_bool(expr)) return "a comparison is Bool";
  if (!operands_have(expr, widest->type)) return "the operands of a comparison have one type";
  if (widest->type.kind == Kind::Pointer) return "a Pointer is only converted to Bool";
  if (is_complex(widest) && expr->op != Op::Equal && expr->op != Op::NotEqual)
    return "Complex values have no order";
  return {};
}

// The rule that a node with the right number of operands breaks, or nothing.
std::string_view type_fault(const Expr& expr) {
  const auto unless = [](bool holds, std::string_view rule) { return holds ? "" : rule; };
  const auto& operands = expr->operands;
  if (expr->op != Op::Call &&
      (std::ranges::any_of(operands, is_record) || (is_record(expr) && expr->op != Op::Read)))
    return "only a Call takes or makes a Record";
  switch (expr->op) {
    case Op::Literal:
      return unless(!expr->text.empty() && expr->text[0] != '-' && expr->value.value_or(0) >= 0,
                    "a Literal is spelled, and is not negative");
    case Op::Constant:
    case Op::Call:
      return unless(!expr->text.empty(), "a Constant or a Call has a name");
    case Op::Read:
      return unless(std::ranges::all_of(operands, is_integer), "an index is an integer");
    case Op::Cast:
    case Op::Convert:
      return unless(expr->type.kind != Kind::Pointer &&
                        (operands[0]->type.kind != Kind::Pointer || is_bool(expr)),
                    "a Pointer is only converted to Bool");
    case Op::Select:
      if (!is_bool(operands[0])) return "a condition is Bool";
      return unless(operands[1]->type == expr->type && operands[2]->type == expr->type,
                    "both arms of a Select have its type");
    case Op::Not:
    case Op::And:
    case Op::Or:
      return unless(is_bool(expr) && std::ranges::all_of(operands, is_bool),
                    "logic takes and gives Bool");
    case Op::ShiftLeft:
    case Op::ShiftRight:
      return unless(is_integer(expr) && operands[0]->type == expr->type && is_integer(operands[1]),
                    "a shift has the integer type of its left operand, and an integer count");
    case Op::Negate:
    case Op::Multiply:
    case Op::Divide:
    case Op::Add:
    case Op::Subtract:
      return unless(is_number(expr) && operands_have(expr, expr->type),
                    "the operands of an arithmetic operator have its type, which is a number");
    default:
      if (is_comparison(expr->op)) return comparison_fault(expr);
      if (expr->op == Op::FloorDivide && constant_value(operands[1]).value_or(1) <= 0)
        return "FloorDivide is by a positive integer";
      return unless(is_integer(expr) && operands_have(expr, expr->type),
                    "the operands of an integer operator have its type, which is an integer");
  }
}

// Which symbols an expression may read.
enum class Scope : std::uint8_t {
  Body,      // Those in scope at the current statement.
  Entry,     // Those that exist before the first statement.
  Anywhere,  // Descriptions of symbols belong to no one place.
};

class Verifier {
 public:
  explicit Verifier(const Region& region) : region_(region), states_(region.symbols.size()) {}

  void run() {
    for (const auto& [id, transfer] : region_.transfers) block(transfer.scan);
    block(region_.body);
    location_ = region_.location;
    knowledge();
    entry_checks();
    if (region_.distribution) distribution(*region_.distribution);
    // Describing a symbol may bring up more.
    while (!undescribed_.empty()) {
      const SymbolId id = undescribed_.back();
      undescribed_.pop_back();
      description(id);
    }
  }

 private:
  struct State {
    bool used = false;
    bool declared = false;
    bool in_scope = false;
    int bounds = 0;  // How many of the enclosing loops' bounds read it.
  };

  void require(bool holds, std::string_view rule, std::string_view subject = {}) const {
    if (holds) return;
    std::string message = fmt::format("broken rule: {}", rule);
    if (!subject.empty()) message += fmt::format(": '{}'", subject);
    if (location_.line > 0) message += fmt::format(" at line {}", location_.line);
    throw std::logic_error(message);
  }

  State& state(SymbolId id) { return states_[static_cast<std::size_t>(id)]; }

  const Symbol& use(SymbolId id, Scope scope) {
    require(static_cast<std::size_t>(id) < states_.size(), "a symbol is in the table");
    const Symbol& symbol = region_[id];
    if (!std::exchange(state(id).used, true)) undescribed_.push_back(id);
    if (scope == Scope::Anywhere) return symbol;
    const SymbolId owner = region_.owner(id);
    const Role role = use(owner, Scope::Anywhere).role;
    if (role != Role::Local && role != Role::Counter) return symbol;
    require(scope == Scope::Body, "what is tested on entry reads no Local or Counter", symbol.name);
    require(state(owner).in_scope,
            role == Role::Local ? "a Local is used only within the scope of its Declare"
                                : "a Counter is used only within its Loop",
            symbol.name);
    return symbol;
  }

  void expression(const Expr& expr, Scope scope) {
    for (const Expr& operand : expr->operands) expression(operand, scope);
    require(has_right_operand_count(expr), "an operator has the right number of operands",
            info(expr->op).spelling);
    if (expr->op == Op::Read) {
      const Symbol& symbol = use(expr->symbol, scope);
      require(expr->type == symbol.type, "a Read has the type of its symbol", symbol.name);
      require(expr->operands.size() == symbol.axes.size(), "a Read has an index for each axis",
              symbol.name);
    }
    if (const std::string_view rule = type_fault(expr); !rule.empty())
      require(false, rule, print(region_, expr));
  }

  void condition(const Expr& expr, Scope scope) {
    expression(expr, scope);
    if (!is_bool(expr)) require(false, "a condition is Bool", print(region_, expr));
  }

  void count(const Expr& expr, Scope scope) {
    expression(expr, scope);
    if (!is_integer(expr))
      require(false, "bounds, steps, sizes and strides are integers", print(region_, expr));
  }

  void block(const Block& statements) {
    for (const Stmt& stmt : statements) {
      location_ = stmt.location;
      std::visit([&](const auto& node) { statement(node); }, stmt.node);
    }
    for (const Stmt& stmt : statements)
      if (const auto* declare = stmt.as<Declare>()) state(declare->symbol).in_scope = false;
  }

  void statement(const Declare& declare) {
    const Symbol& symbol = use(declare.symbol, Scope::Anywhere);
    require(symbol.role == Role::Local && !symbol.view_of,
            "only a Local that is not a view has a Declare", symbol.name);
    require(!state(declare.symbol).declared, "no symbol is declared twice", symbol.name);
    if (symbol.alias_of)
      require(!declare.value && use(*symbol.alias_of, Scope::Body).type == symbol.type,
              "an alias has the type of its field, and no value", symbol.name);
    if (declare.value) {
      expression(*declare.value, Scope::Body);
      require((*declare.value)->type == symbol.type, "a value has the type of its target",
              symbol.name);
    }
    state(declare.symbol).declared = state(declare.symbol).in_scope = true;
  }

  void statement(const Assign& assign) {
    require(assign.target->op == Op::Read, "the target of an Assign is a Read");
    expression(assign.target, Scope::Body);
    expression(assign.value, Scope::Body);
    const Symbol& symbol = region_[assign.target->symbol];
    require(assign.value->type == symbol.type, "a value has the type of its target", symbol.name);
    require(symbol.role != Role::Counter, "a Counter is never assigned", symbol.name);
    require(symbol.role != Role::Setting, "a Setting is never assigned", symbol.name);
    require(symbol.is_field() || state(assign.target->symbol).bounds == 0,
            "a Loop's body does not change what its bounds read", symbol.name);
  }

  void statement(const Call& call) {
    require(call.call->op == Op::Call, "a call statement has a function");
    statement(If{ir::call(Intrinsic::GoesOn, bool_type(), {call.call}), call.effects, {}});
  }

  void statement(const If& branch) {
    condition(branch.condition, Scope::Body);
    block(branch.then_body);
    block(branch.else_body);
  }

  void statement(const While& loop) {
    condition(loop.condition, Scope::Body);
    block(loop.body);
  }

  void statement(const Swap& swap) {
    const Symbol& a = use(swap.a, Scope::Body);
    const Symbol& b = use(swap.b, Scope::Body);
    require(a.is_field() && b.is_field() && a.type == b.type, "a Swap is of fields of one type",
            a.name);
  }

  void statement(const Assert& check) { condition(check.condition, Scope::Body); }

  void statement(const Team& team) {
    require(region_.stage == Stage::Oir && !in_team_ && !in_threads_ && !in_simd_,
            "a team is started in OIR, outside other threads");
    if (team.worthwhile) condition(*team.worthwhile, Scope::Body);
    in_team_ = true;
    block(team.body);
    in_team_ = false;
  }

  void statement(const Leader& leader) {
    require(in_team_ && !in_threads_ && !in_simd_, "a leader is chosen where the whole team runs");
    in_threads_ = true;
    block(leader.body);
    in_threads_ = false;
  }

  void statement(const Barrier& /*barrier*/) {
    if (in_launch_)
      require(!diverged_, "a barrier stands where the whole block runs");
    else
      require(in_team_ && !in_threads_ && !in_simd_, "a barrier stands where the whole team runs");
  }

  void statement(const Launch& launch) {
    require(region_.stage == Stage::Oir && region_.on_device() && !in_launch_,
            "a launch is made in OIR for a device, by the host");
    constexpr int most_threads = 1024;
    const auto& [x, y, z] = launch.block;
    require(std::min({x, y, z}) >= 1 && std::int64_t{x} * y * z <= most_threads &&
                launch.counts.size() <= launch.block.size(),
            "a block has up to 1024 threads along three axes");
    for (const Expr& expr : launch.counts) count(expr, Scope::Body);
    in_launch_ = true;
    block(launch.body);
    in_launch_ = false;
    block(launch.after);
  }

  void statement(const Computation& computation) {
    require(
        region_.stage == Stage::Oir && region_.platform == Platform::GridTools && !in_computation_,
        "a computation is run in OIR for GridTools, by the host");
    for (const Range& axis : computation.domain) range(axis, Scope::Body);
    in_computation_ = true;
    block(computation.body);
    in_computation_ = false;
    const std::string fault = broken_rule(region_, computation);
    require(fault.empty(), fault);
  }

  void statement(const MultiStage& sweep) {
    require(in_computation_, "a sweep is part of a computation");
    for (const Cache& cache : sweep.caches) use(cache.field, Scope::Body);
    block(sweep.body);
  }

  void between_ranks() const {
    require(region_.distribution && region_.distribution->is_made && !in_team_ && !in_threads_ &&
                !in_simd_,
            "ranks meet in a region that is split, outside its threads");
  }

  void split_field(SymbolId id) {
    const std::string& name = use(id, Scope::Body).name;
    require(region_.distribution->parts.contains(id), "only a part is exchanged", name);
  }

  void statement(const HaloExchange& exchange) {
    between_ranks();
    for (const Halo& halo : exchange.halos) {
      for (const SymbolId id : {halo.field, halo.into}) {
        split_field(id);
        require(region_[id].axes.size() == halo.box.size() && halo.sides.size() == halo.box.size(),
                "a halo has a range and a side for each axis", region_[id].name);
      }
      condition(halo.when, Scope::Body);
      for (const Range& axis : halo.box) range(axis, Scope::Body);
      for (const HaloSide& side : halo.sides) range({side.least, side.most}, Scope::Body);
    }
  }

  void statement(const Await& await) {
    between_ranks();
    for (const SymbolId id : await.fields) split_field(id);
  }

  void statement(const Preview& preview) {
    between_ranks();
    for (const PreviewedBox& each : preview.boxes) {
      const Symbol& field = use(each.field, Scope::Body);
      require(field.role == Role::External && table_axes(field) == 0 && field.is_field() &&
                  field.axes.size() == each.box.size() && each.box.size() <= most_split_axes,
              "a preview has a range for each axis of one of the caller's arrays", field.name);
      condition(each.when, Scope::Body);
      for (const Range& axis : each.box) range(axis, Scope::Body);
    }
  }

  void statement(const Contribute& share) {
    require(region_.distribution && !in_simd_ &&
                share.arguments.size() >= (share.fold >= ReduceOp::FirstLeast ? 2U : 1U),
            "a contribution has its values, in a region that is split and outside simd loops");
    for (const Expr& argument : share.arguments) expression(argument, Scope::Body);
  }

  void statement(const Combine& combine) {
    between_ranks();
    require(combine.results.size() == (combine.fold >= ReduceOp::FirstLeast ? 2U : 1U),
            "a combination has its results");
    for (const Expr& scalar : combine.results) {
      require(scalar->op == Op::Read, "a combination's result is a Read");
      expression(scalar, Scope::Body);
    }
  }

  void distribution(const Distribution& split) {
    for_each_expression(split, [&](const Expr& expr) { expression(expr, Scope::Entry); });
    for (const auto& [id, part] : split.parts) {
      const std::size_t axes = known(id).axes.size();
      const auto fits = [&](const Box& box) { return box.ranges.size() == axes; };
      const auto exists = [&](const auto& along) { return along < split.dimensions.size(); };
      require(axes <= most_split_axes && part.dimensions.size() == axes &&
                  part.strides.size() == axes && part.reach.size() == axes &&
                  part.origins.size() == axes && part.scales.size() == axes &&
                  std::ranges::all_of(part.scales, [](std::int64_t scale) { return scale > 0; }) &&
                  std::ranges::all_of(part.touched, fits) &&
                  std::ranges::all_of(part.stored, fits) &&
                  std::ranges::all_of(part.dimensions, exists),
              "a part describes each of its axes", known(id).name);
    }
    for (const auto& [id, envelope] : split.envelopes)
      for (const PreviewedBox& each : envelope.boxes)
        require(known(each.field).axes.size() == each.box.size(),
                "an envelope has a range for each axis", known(id).name);
  }

  void statement(const Loop& loop) {
    header(loop);
    schedule(loop);
    const auto outer = std::tuple(in_threads_, in_simd_, diverged_);
    diverged_ = diverged_ || (loop.schedule.spread != GpuMapping::None &&
                              loop.schedule.spread != GpuMapping::Blocks);
    in_threads_ = in_threads_ || loop.schedule.threads;
    in_simd_ = in_simd_ || loop.schedule.simd || loop.schedule.in_lanes;
    state(loop.counter).declared = state(loop.counter).in_scope = true;
    lines(loop);
    count_bounds(loop, 1);
    block(loop.body);
    count_bounds(loop, -1);
    state(loop.counter).in_scope = false;
    std::tie(in_threads_, in_simd_, diverged_) = outer;
  }

  void count_bounds(const Loop& loop, int change) {
    for (const Expr& expr : {loop.first, loop.bound})
      visit(expr, [&](const Expr& node) {
        if (node->op == Op::Read) state(node->symbol).bounds += change;
      });
  }

  [[nodiscard]] bool is_setting(const Expr& expr) const {
    if (expr->op == Op::Convert) return is_setting(expr->operands[0]);
    return expr->op == Op::Read && region_[expr->symbol].role == Role::Setting;
  }

  void header(const Loop& loop) {
    const Symbol& counter = use(loop.counter, Scope::Anywhere);
    require(counter.role == Role::Counter && counter.type.is_integer() && !counter.is_field(),
            "a Loop counts with an integer Counter", counter.name);
    require(!state(loop.counter).declared, "a Counter belongs to one Loop", counter.name);
    for (const Expr& expr : {loop.first, loop.bound, loop.step}) count(expr, Scope::Body);
    const std::int64_t step = constant_value(loop.step).value_or(0);
    const bool is_at_least_one =
        loop.step->op == Op::Max && constant_value(loop.step->operands[1]) == 1;
    require(step != 0 || is_setting(loop.step) || is_at_least_one,
            "a step is a constant other than zero, a Setting, or `max(x, 1)`", counter.name);
    require(region_.stage == Stage::Definition || counter.type.kind == Kind::Signed || step == 1 ||
                step == -1,
            "from GTIR on, an Unsigned counter steps by 1 or -1", counter.name);
  }

  void lines(const Loop& loop) {
    const Schedule& own = loop.schedule;
    const std::string& name = region_[loop.counter].name;
    require((own.line_lanes == 0) == own.line_clauses.empty(),
            "a loop by lines has clauses, and no other has", name);
    if (own.line_lanes == 0) return;
    require(own.simd && !own.threads && own.lanes == 0 && constant_value(loop.step) == 1,
            "a loop by lines is a simd loop with step 1, and no more", name);
    for (const Expr& clause : own.line_clauses) {
      expression(clause, Scope::Body);
      require(clause->op == Op::Call, "a clause is a call", name);
      require(
          clause->intrinsic != Intrinsic::StreamOut ||
              (!clause->operands.empty() && !loop.body.empty() && loop.body.back().as<Assign>()),
          "a loop that streams ends with a store", name);
    }
  }

  void schedule(const Loop& loop) {
    const auto& [threads, collapse, worthwhile, chunk, simd, strided, in_lanes, lanes, block_lanes,
                 line_lanes, line_clauses, prefetch, line_copy, spread, axis, kind] = loop.schedule;
    const std::string& name = region_[loop.counter].name;
    require(region_.stage == Stage::Oir || loop.schedule == Schedule(), "only OIR has schedules",
            name);
    for (const std::string& each : {kind, region_[loop.counter].wish.kind})
      require(each.empty() || schedule_kinds().entries().contains(each),
              "a schedule's plug-in is loaded", each);
    require(kind.empty() || (!simd && collapse == 1 && constant_value(loop.step)),
            "a plug-in's schedule stands alone, on a loop with a constant step", name);
    require(lanes == 0 || simd, "only a simd loop has lanes", name);
    require(!strided || (simd && lanes == 0), "a strided loop is a simd loop without lanes", name);
    require(region_.stage == Stage::Oir || region_[loop.counter].wish == ScheduleRequest(),
            "only OIR has wishes", name);
    require(!threads || !in_threads_, "there are no threads inside threads", name);
    require(!threads || !in_simd_, "there are no threads inside a simd loop", name);
    require(spread == GpuMapping::None || (in_launch_ && constant_value(loop.step)),
            "a spread loop is in a launch, and has a constant step", name);
    require(region_.platform == Platform::Host || (!threads && !simd), "only a host has OpenMP",
            name);
    if (worthwhile) condition(*worthwhile, Scope::Body);
    if (chunk) count(*chunk, Scope::Body);
    require(!in_lanes || (!simd && !in_simd_ && kind.empty() &&
                          region_.platform == Platform::Host && Lanes(region_, loop).verdict()),
            "a loop in lanes has no other vectors, and a body that suits them", name);
    for (const Expr& fetch : prefetch) {
      expression(fetch, Scope::Body);
      require(fetch->op == Op::Call, "a prefetch is made by a call", name);
    }
    if (line_copy) {
      expression(*line_copy, Scope::Body);
      const auto* copy = loop.body.size() == 1 ? loop.body[0].as<Assign>() : nullptr;
      require(copy && copy->value->op == Op::Read && (*line_copy)->op == Op::Call,
              "a line copy is a copy, and is made by a call", name);
    }
    const Loop* inner = &loop;
    for (int n = 1; n < collapse && inner != nullptr; ++n)
      inner = inner->body.size() == 1 ? inner->body[0].as<Loop>() : nullptr;
    require(collapse >= 1 && inner != nullptr, "collapse covers perfectly nested loops", name);
  }

  void description(SymbolId id) {
    const Symbol& symbol = region_[id];
    const std::string& name = symbol.name;
    const bool lowered = region_.stage != Stage::Definition;
    require(text::is_name(name), "a symbol's name is an identifier", name);
    for (const Axis& axis : symbol.axes) {
      require(lowered || !axis.stride, "Definition IR has no strides", name);
      require(!lowered || axis.stride, "from GTIR on, every axis has a stride", name);
      if (axis.extent) count(*axis.extent, Scope::Anywhere);
      if (axis.stride) count(*axis.stride, Scope::Anywhere);
    }
    require(symbol.path.empty() ||
                ((symbol.role == Role::External || symbol.alias_of) && symbol.live_out &&
                 !symbol.nested && symbol.path.size() <= symbol.axes.size() &&
                 table_axes(symbol) <= most_table_axes),
            "a field with a path is External, not scratch or nested, and has an axis for each step",
            name);
    if (symbol.size) count(*symbol.size, Scope::Anywhere);
    if (symbol.definition && symbol.type.kind == Kind::Record) {
      expression(*symbol.definition, Scope::Anywhere);
      require(symbol.definition.value()->type == symbol.type, "a Record is defined by one", name);
    } else if (symbol.definition) {
      count(*symbol.definition, Scope::Anywhere);
    }
    require(symbol.role != Role::Setting || symbol.definition, "a Setting has a definition", name);
    require(region_.stage == Stage::Oir || symbol.storage == Storage::Unplaced,
            "only OIR has storages", name);
    require(symbol.storage_kind.empty() || storage_kinds().entries().contains(symbol.storage_kind),
            "a storage's plug-in is loaded", symbol.storage_kind);
    if (symbol.view_of) {
      require(lowered, "Definition IR has no views", name);
      const Symbol& owner = use(*symbol.view_of, Scope::Anywhere);
      require(!owner.view_of && owner.type == symbol.type,
              "a view is of an owner with its element type", name);
    } else if (symbol.role == Role::Local && !symbol.alias_of) {
      const auto has_extent = [](const Axis& axis) { return axis.extent.has_value(); };
      require(symbol.size || std::ranges::all_of(symbol.axes, has_extent),
              "a Local field has a size, or an extent on every axis", name);
    }
  }

  void range(const Range& range, Scope scope) {
    count(range.first, scope);
    count(range.last, scope);
  }

  // What is known about a symbol may outlast its uses, and does not count as one.
  const Symbol& known(SymbolId id) {
    require(static_cast<std::size_t>(id) < states_.size(), "a symbol is in the table");
    return region_[id];
  }

  void knowledge() {
    for (const Expr& fact : region_.facts) condition(fact, Scope::Entry);
    for (const auto& [id, op] : region_.reductions)
      require(!known(id).is_field() && (op == Op::Add || op == Op::Multiply),
              "a reduction is a scalar's sum or product", known(id).name);
    require(region_.stage != Stage::Definition || region_.extents.empty(),
            "Definition IR has no extents");
    for (const auto& [id, boxes] : region_.extents) {
      const Symbol& field = known(id);
      if (!state(id).used) continue;
      for (const Box& box : boxes) {
        require(box.ranges.size() == field.axes.size(), "a Box has a range for each axis",
                field.name);
        condition(box.when, Scope::Anywhere);
        for (const auto& axis : box.ranges)
          if (axis) range(*axis, Scope::Anywhere);
      }
    }
    for (const auto& [pair, separation] : region_.assumptions.separate) {
      known(pair.second);
      require(pair.first <= pair.second, "the smaller id of a separate pair is first",
              known(pair.first).name);
    }
    for (const SymbolId id : region_.assumptions.rows_fit) known(id);
  }

  void entry_checks() {
    for (const Check& check : region_.checks) condition(check.condition, Scope::Entry);
    if (region_.small) condition(*region_.small, Scope::Entry);
    if (region_.declined) condition(*region_.declined, Scope::Entry);
    if (region_.threads) count(*region_.threads, Scope::Entry);
  }

  const Region& region_;
  std::vector<State> states_;
  std::vector<SymbolId> undescribed_;
  Location location_;
  bool in_team_ = false;
  bool in_threads_ = false;
  bool in_simd_ = false;
  bool in_launch_ = false;
  bool in_computation_ = false;
  bool diverged_ = false;  // The threads of a block may be in different iterations.
};

}  // namespace

void verify(const Region& region) { Verifier(region).run(); }

}  // namespace stencilcc::ir
