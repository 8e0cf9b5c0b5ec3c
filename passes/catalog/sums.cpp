// Recognises matrix products, matrix-vector products, dot products and sums, by which of the loops
// move each operand.
//
//   for (i ...) for (j ...) {                      for (i ...) for (j ...)
//     double s = 0;                                  c[i, j] = beta * c[i, j];
//     for (p ...) s += a[i, p] * b[p, j];    =>    matMul(alpha, a, b, 1, c)
//     c[i, j] = alpha * s + beta * c[i, j];
//   }
//
// Legal when no store to the result meets an operand, the factors are the same throughout, and each
// loop that holds other statements is parallel, so that those can run before or after the call.
// BLAS does not read what it would multiply by zero, and so loses NaNs. Hence beta is only ever 0
// for a result that the source clears, or else 1, and our loops run if alpha is 0.

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "ir/calls.h"
#include "ir/walk.h"
#include "passes/catalog/factors.h"
#include "passes/catalog/match.h"

namespace stencilcc::passes::catalog {
using namespace ir;
namespace {

// As stencil/catalog.h and CBLAS have them.
Expr named_int(const std::string& name, std::int64_t value) {
  return Expr({.op = Op::Constant, .value = value, .text = name});
}
Expr row_major() { return named_int("stencil_row_major", 101); }
Expr transposition(bool is_transposed) {
  return is_transposed ? named_int("stencil_trans", 112) : named_int("stencil_no_trans", 111);
}

// The elements that a nest stores to, in a form that does not depend on its loops.
using Footprint =
    std::tuple<std::vector<Expr>, Polynomial, std::multiset<std::pair<Polynomial, Polynomial>>>;

Footprint footprint_of(const Region& region, const LoopNest& nest, const Operand& operand) {
  std::vector<std::pair<Polynomial, Polynomial>> runs;  // The stride and the count.
  for (std::size_t n = 0; n < nest.layers.size(); ++n)
    if (operand.varies(n))
      runs.emplace_back(operand.strides[n].folded(), nest.layers[n].count().folded());
  for (const std::size_t inner : {0U, 1U})
    if (runs.size() == 2 && runs[1 - inner].first == runs[inner].first * runs[inner].second)
      runs = {{runs[inner].first, runs[0].second * runs[1].second}};
  return {table_entry(region, operand.first),
          offset_in_row(region, operand.first).folded(),
          {runs.begin(), runs.end()}};
}

class SumFinder {
 public:
  SumFinder(const Setting& setting, LoopNest nest)
      : setting_(&setting), region_(&setting.region), match_{.nest = std::move(nest)} {}

  std::optional<Match> run() {
    match_.may_be_inexact = is_permitted(nest().layers.back(), nest().core.target->symbol);
    if (!read_term() || !take_accumulator()) return std::nullopt;
    const std::optional<Operand> result = nest().operand(*region_, nest().core.target);
    if (!result) return std::nullopt;
    result_ = *result;
    if (!(result_.rank() == 0 ? as_number() : as_product())) return std::nullopt;
    check_legality();
    if (!is_in_order_) match_.exact_if = boolean(false);
    return std::move(match_);
  }

 private:
  LoopNest& nest() { return match_.nest; }

  [[nodiscard]] bool is_permitted(const Layer& layer, SymbolId id) const {
    const auto allowed = region_->reductions.find(id);
    return (allowed != region_->reductions.end() && allowed->second == Op::Add) ||
           std::ranges::count(layer.loop().sums, (*region_)[id].name) > 0;
  }

  bool read_term() {
    const auto& [target, value] = nest().core;
    if (value->op != Op::Add && value->op != Op::Subtract) return false;
    const bool is_first = value->operands[0] == target;
    if (!is_first && (value->op == Op::Subtract || value->operands[1] != target)) return false;
    term_ = value->operands[is_first ? 1 : 0];
    Product product{.is_negated = value->op == Op::Subtract};
    product.multiply(term_);
    scale_.is_negated = product.is_negated;
    for (const Expr& factor : product.factors) {
      if (!nest().has_counter(factor)) {
        scale_.factors.push_back(factor);
        continue;
      }
      const std::optional<Operand> input = nest().operand(*region_, factor);
      if (!input) return false;
      inputs_.push_back(*input);
    }
    is_in_order_ = !scale_.value(target->type);
    return true;
  }

  // A scalar that starts just before its loop, and is stored just after it, gives way to the
  // element that it is stored to.
  bool take_accumulator() {
    const Expr sum = nest().core.target;
    const auto home = std::ranges::find_if(
        nest().layers, [&](const Layer& layer) { return declares(layer.before, sum->symbol); });
    if (home == nest().layers.end()) return true;
    const auto* start = home->before.back().as<Declare>();
    const auto* end = home->after.empty() ? nullptr : home->after[0].as<Assign>();
    if (!sum->operands.empty() || !start || start->symbol != sum->symbol || !start->value || !end ||
        end->target->type != sum->type || mentions(end->target, sum->symbol) ||
        !mentions(end->value, sum->symbol))
      return false;
    const Expr first = *start->value;
    const auto [element, last] = *end;
    const auto moves = [&](const Layer& layer) { return mentions(element, layer.loop().counter); };
    if (!std::all_of(nest().layers.begin(), home + 1, moves)) return false;
    match_.may_be_inexact |= is_permitted(*home, element->symbol);
    accumulator_ = sum->symbol;
    nest().core = {element, binary(Op::Add, element, term_)};

    const bool starts_at_zero = is_plus_zero(first) == true;
    const std::optional<Linear> linear = linear_in(
        last, sum->symbol, [&](const Expr& factor) { return !nest().has_counter(factor); });
    Expr initial = first;
    if (linear) {
      initial =
          starts_at_zero ? linear->rest.value_or(first) : substitute(last, {{sum->symbol, first}});
      std::ranges::copy(linear->scale.factors, std::back_inserter(scale_.factors));
      scale_.is_negated = scale_.is_negated != linear->scale.is_negated;
      if (linear->rest) home->before.back().location = home->after[0].location;
      home->after.erase(home->after.begin());
    } else {
      match_.verdict &= reads_elsewhere(last, element->symbol);
      home->after[0].node = Assign{element, substitute(last, {{sum->symbol, element}})};
    }
    home->before.back().node = Assign{element, initial};
    if (initial == element) home->before.pop_back();
    is_in_order_ = is_in_order_ && starts_at_zero && !(linear && linear->is_regrouped);
    adds_at_the_end_ = linear && linear->rest;
    return true;
  }

  Verdict reads_elsewhere(const Expr& expr, SymbolId result) {
    Verdict verdict;
    for (const Access& read : reads(*region_, expr, setting_->scope))
      verdict &= setting_->dependences.separate(read.symbol, result);
    return verdict ? verdict
                   : Verdict::no(fmt::format("the old value of {} may be needed after the sum",
                                             (*region_)[result].name));
  }

  // As one of BLAS's ints, of at least `least`.
  Expr blas_int(const Polynomial& value, const std::optional<Polynomial>& least = {}) {
    if (least) match_.conditions.push_back(is_nonnegative(value - *least));
    constexpr std::int64_t most = std::numeric_limits<int>::max();
    const bool is_an_int = value.natural_type() == int_type() &&
                           (value.as_constant() || (value.constant_term() <= 0 &&
                                                    (value - value.constant_term()).as_symbol()));
    if (is_an_int && value.as_constant().value_or(0) <= most) return value.expr();
    match_.conditions.push_back(
        binary(Op::LessEqual, safe_expr(value), named_int("__INT_MAX__", most)));
    return cast(safe_expr(value), int_type());
  }

  Expr size(std::size_t layer) { return blas_int(nest().layers[layer].count()); }

  void add_vector(const Operand& vector, std::size_t layer) {
    add({slice(vector.first, 0), blas_int(vector.strides[layer], 1)});
  }

  static bool is_transposed(const Operand& matrix, std::size_t columns) {
    return matrix.strides[columns].as_constant() != 1;
  }

  void add_matrix(const Operand& matrix, std::size_t rows, std::size_t columns) {
    if (is_transposed(matrix, columns)) std::swap(rows, columns);
    if (is_transposed(matrix, columns))
      match_.verdict &=
          Verdict::no(fmt::format("neither the rows nor the columns of {} are contiguous",
                                  (*region_)[matrix.first->symbol].name));
    add({slice(matrix.first, 0), blas_int(matrix.strides[rows], nest().layers[columns].count())});
  }

  void add(std::initializer_list<Expr> arguments) {
    match_.arguments.insert(match_.arguments.end(), arguments);
  }

  bool as_number() {
    const std::size_t depth = nest().layers.size();
    const auto order = nest().as_one_run(inputs_);
    if (inputs_.empty() || inputs_.size() > 2 || !nest().is_perfect() || (depth > 1 && !order))
      return false;
    is_in_order_ = is_in_order_ && std::ranges::none_of(nest().layers, &Layer::runs_backward) &&
                   (depth == 1 || std::ranges::is_sorted(*order, std::greater()));
    const Expr& sum = nest().core.target;
    match_.factor = scale_.value(sum->type);
    if (inputs_.size() == 1) {
      match_.operation = &operations().at("sumAll");
      if (!order) match_.verdict &= Verdict::no("its elements are not next to each other");
      add({safe_expr(nest().points()), slice(inputs_[0].first, 0),
           match_.factor ? integer(0, sum->type) : sum});
      return true;
    }
    match_.operation = &operations().at("dot");
    add({blas_int(nest().points())});
    for (const Operand& input : inputs_) add_vector(input, order ? order->front() : 0);
    // The kernel starts from +0.
    match_.exact_if = call(Intrinsic::IsPlusZero, bool_type(), {sum});
    return true;
  }

  bool as_product() {
    const std::size_t depth = nest().layers.size();
    if (inputs_.size() != 2 || depth > 3 || result_.rank() + 1 != depth) return false;
    std::vector<std::size_t> kept;
    std::size_t k = 0;
    for (std::size_t n = 0; n < depth; ++n)
      if (result_.varies(n))
        kept.push_back(n);
      else
        k = n;
    // A result that is stored by columns is the transposed product, stored by rows.
    if (is_transposed(result_, kept.back())) std::ranges::reverse(kept);
    const std::size_t i = kept.front();
    const std::size_t j = kept.back();
    if (!inputs_[0].varies(i)) std::swap(inputs_[0], inputs_[1]);
    const Operand& a = inputs_[0];
    const Operand& b = inputs_[1];
    if (a.rank() != 2 || b.rank() != depth - 1 || !a.varies(i) || !a.varies(k) || !b.varies(k) ||
        b.varies(i))
      return false;

    match_.operation = &operations().at(depth == 3 ? "matMul" : "gemv");
    const bool turns = is_transposed(a, k);
    add({row_major(), transposition(turns)});
    if (depth == 3)
      add({transposition(is_transposed(b, j)), size(i), size(j), size(k), alpha()});
    else
      add({size(turns ? k : i), size(turns ? i : k), alpha()});
    add_matrix(a, i, k);
    depth == 3 ? add_matrix(b, k, j) : add_vector(b, k);
    const bool clears = take_clearing();
    add({integer(clears ? 0 : 1, match_.type())});
    depth == 3 ? add_matrix(result_, i, j) : add_vector(result_, i);
    is_in_order_ =
        is_in_order_ && (clears || adds_at_the_end_) && !nest().layers[k].runs_backward();
    return true;
  }

  Expr alpha() {
    const Expr value = scale_.value(match_.type()).value_or(integer(1, match_.type()));
    if (is_plus_zero(value) != false)
      match_.conditions.push_back(binary(Op::NotEqual, value, integer(0)));
    return value;
  }

  bool clears_result(const Stmt& stmt) {
    const std::optional<LoopNest> other = take_apart(*region_, stmt);
    if (!other || !other->is_perfect() || is_plus_zero(other->core.value) != true) return false;
    const std::optional<Operand> cleared = other->operand(*region_, other->core.target);
    return cleared && cleared->rank() == other->layers.size() &&
           region_->owner(cleared->first->symbol) == region_->owner(result_.first->symbol) &&
           footprint_of(*region_, *other, *cleared) == footprint_of(*region_, nest(), result_);
  }

  // Leaves it to the kernel to set the result to zero, if that is all that comes before the sum.
  bool take_clearing() {
    // `alpha * s + 0` turns -0 into +0, and a kernel with a beta of 0 does not.
    if (adds_at_the_end_) return false;
    const Block before = nest().side(*region_, &Layer::before);
    if (before.empty())
      return match_.takes_previous = setting_->previous && clears_result(*setting_->previous);
    if (!clears_result(before[0])) return false;
    for (std::size_t n = 0; n < nest().layers.size(); ++n) {
      if (!nest().layers[n].before.empty()) separated_ = n + 1;
      nest().layers[n].before.clear();
    }
    return true;
  }

  void check_legality() {
    Verdict& verdict = match_.verdict;
    for (const auto* values : {&scale_.factors, &nest().moved})
      for (const Expr& value : *values) verdict &= is_unchanged(*setting_, value);

    Scope scope = setting_->scope;
    for (const Layer& layer : nest().layers) scope = inside(scope, layer.shell);
    const Expr& result = nest().core.target;
    const Access store{result->symbol, result->operands, true, scope, 0, setting_->loop.location};
    std::vector<Access> loads = reads(*region_, term_, scope);
    for (Access& load : loads) load.location = store.location;
    verdict &= setting_->dependences.no_conflict({store}, loads, setting_->scope, {});
    verdict &= may_run_apart();
  }

  Verdict may_run_apart() {
    if (accumulator_) separated_ = std::max(separated_, result_.rank());
    std::set<SymbolId> own;
    if (accumulator_) own.insert(*accumulator_);
    Block later = {{nest().core}};
    for (std::size_t n = 0; n < nest().layers.size(); ++n) {
      const Layer& layer = nest().layers[n];
      if (!layer.before.empty() || !layer.after.empty()) separated_ = std::max(separated_, n + 1);
      if (has_effects(layer.before) || has_effects(layer.after))
        return Verdict::no("the nest holds an assertion");
      own.merge(declared(layer.before));
      std::ranges::copy(layer.after, std::back_inserter(later));
    }
    const Uses used = uses(later);
    for (const auto* ids : {&used.read, &used.written})
      for (const SymbolId id : *ids)
        if (own.contains(region_->owner(id)))
          return Verdict::no(
              fmt::format("{} is handed on within an iteration", (*region_)[id].name));

    Verdict verdict;
    const Stmt* stmt = &setting_->loop;
    Scope scope = setting_->scope;
    for (std::size_t n = 0; n < separated_; ++n) {
      const Loop& loop = *stmt->as<Loop>();
      const Verdict parallel = setting_->dependences.is_parallel(loop, scope);
      if (!parallel)
        return Verdict::no(fmt::format("the {} loop holds other statements, and {}",
                                       (*region_)[loop.counter].name, *parallel.refusal));
      verdict &= parallel;
      if (n + 1 == separated_) break;
      scope = inside(scope, *stmt);
      stmt = &*std::ranges::find_if(loop.body, [&](const Stmt& part) {
        return part.as<Loop>() && part.as<Loop>()->counter == nest().layers[n + 1].loop().counter;
      });
    }
    return verdict;
  }

  const Setting* setting_;
  Region* region_;
  Match match_;
  Expr term_;
  Product scale_;
  std::vector<Operand> inputs_;
  Operand result_;
  std::optional<SymbolId> accumulator_;
  std::size_t separated_ = 0;     // The outer loops that hold more than the next loop.
  bool is_in_order_ = true;       // The source rounds as an exact kernel does.
  bool adds_at_the_end_ = false;  // What the result starts as is added to the whole sum.
};

}  // namespace

std::optional<Match> as_sum(const Setting& setting, LoopNest nest) {
  return SumFinder(setting, std::move(nest)).run();
}

}  // namespace stencilcc::passes::catalog
