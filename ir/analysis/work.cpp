#include "ir/analysis/work.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include "ir/analysis/extents.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

// The points of a box, which has some if `when` holds.
struct Volume {
  Expr when;
  std::vector<Polynomial> lengths;
};

Expr real(std::int64_t value) {
  return Expr(Node{.type = {Kind::Floating, 64, "double"}, .text = fmt::format("{}.0", value)});
}

// A weighted sum of volumes. It is computed in floating point, which cannot overflow.
class Sum {
 public:
  void add(std::int64_t weight, const std::optional<Volume>& volume) {
    known_ = known_ && volume;
    if (!volume || constant_value(volume->when) == 0) return;
    std::vector<Polynomial> lengths = volume->lengths;
    std::erase(lengths, Polynomial(1));
    terms_[volume->when][lengths] += weight;
  }

  [[nodiscard]] std::optional<Expr> expr() const {
    if (!known_) return std::nullopt;
    std::optional<Expr> total;
    for (const auto& [when, products] : terms_) {
      std::optional<Expr> part;
      for (const auto& [lengths, weight] : products) {
        Expr product = real(weight);
        for (const Polynomial& length : lengths)
          product = binary(Op::Multiply, product, short_form(length));
        part = plus(part, product);
      }
      total = plus(total, constant_value(when) == 1 ? *part : select(when, *part, real(0)));
    }
    return total.value_or(real(0));
  }

 private:
  static Expr plus(const std::optional<Expr>& sum, const Expr& term) {
    return sum ? binary(Op::Add, *sum, term) : term;
  }

  // A length is positive, so one variable less a margin fits the variable's type.
  static Expr short_form(const Polynomial& length) {
    const std::int64_t margin = length.constant_term();
    return margin <= 0 && (length - margin).as_symbol() ? length.expr() : safe_expr(length);
  }

  std::map<Expr, std::map<std::vector<Polynomial>, std::int64_t>> terms_;
  bool known_ = true;
};

Polynomial length_of(const Range& range) {
  return Polynomial(range.last) - Polynomial(range.first) + 1;
}

// The most iterations that the loop has, where `scope` runs.
std::optional<Polynomial> longest_run(Model& model, const Header& loop, const Scope& scope) {
  const auto step = constant_value(loop.step);
  if (!step) return std::nullopt;
  std::optional<Polynomial> length;
  if (model.is_stable(loop.first) && model.is_stable(loop.bound)) {
    // Conditions on the counter narrow this.
    if (const auto range = model.range(scope, Polynomial(model.region().read(loop.counter))))
      length = length_of(*range);
  } else {
    const Polynomial ahead = Polynomial(loop.bound) - Polynomial(loop.first);
    if (const auto range = polynomial_range(model, scope, *step > 0 ? ahead : 1 - ahead))
      length = Polynomial(range->last);
  }
  const std::int64_t stride = std::abs(*step);
  if (!length || stride == 1) return length;
  return Polynomial(binary(Op::Divide, safe_expr(*length + (stride - 1)), integer(stride)));
}

std::optional<Volume> points_of(Model& model, const Scope& scope) {
  const auto when = model.entry_condition(scope);
  if (!when) return std::nullopt;
  Volume volume{*when, {}};
  if (constant_value(*when) == 0) return volume;
  for (const Enclosing* level : levels(scope)) {
    if (!level->repeats && !level->loop) continue;
    const auto length = level->loop ? longest_run(model, *level->loop, scope) : std::nullopt;
    if (!length) return std::nullopt;
    volume.lengths.push_back(*length);
  }
  return volume;
}

// Flops

std::int64_t flops_of_node(const Expr& node) {
  const bool complex = node->type.kind == Kind::Complex;
  if (!complex && node->type.kind != Kind::Floating) return 0;
  const auto is_complex = [&](std::size_t n) {
    return node->operands[n]->type.kind == Kind::Complex;
  };
  switch (node->op) {
    case Op::Add:
    case Op::Subtract:
      return is_complex(0) && is_complex(1) ? 2 : 1;
    case Op::Multiply:
      if (!complex) return 1;
      return is_complex(0) && is_complex(1) ? 6 : 2;
    case Op::Divide:
      if (!complex) return 1;
      return is_complex(1) ? 11 : 2;
    case Op::Call:
      return 1;
    default:
      return 0;
  }
}

void add_flops(Model& model, const Block& block, const Scope& scope, Sum& sum) {
  std::int64_t flops = 0;
  for (const Stmt& stmt : block) {
    for (const Expr* expr : expressions(stmt)) flops += count_flops(*expr);
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      add_flops(model, *inner[n], inside(scope, stmt, n), sum);
  }
  if (flops > 0) sum.add(flops, points_of(model, scope));
}

// Bytes

struct Patch {
  Expr when;
  std::vector<Range> ranges;
};

std::optional<Patch> patch_of(Model& model, const Access& access) {
  const auto when = model.entry_condition(access.scope);
  if (!when) return std::nullopt;
  Patch patch{*when, {}};
  for (const Expr& index : access.index) {
    // The points of a stencil share one question to the model.
    const Polynomial position(index);
    const std::int64_t offset = position.constant_term();
    const auto range = polynomial_range(model, access.scope, position - offset);
    if (!range) return std::nullopt;
    patch.ranges.push_back({offset_by(range->first, offset), offset_by(range->last, offset)});
  }
  return patch;
}

// The box around both, if they are as close as a stencil's points, with no gap between them.
std::optional<Patch> joined(Model& model, const Patch& a, const Patch& b) {
  constexpr std::int64_t widest_stencil = 16;
  Patch result = a;
  for (std::size_t axis = 0; axis < a.ranges.size(); ++axis) {
    const Range& one = a.ranges[axis];
    const Range& other = b.ranges[axis];
    const auto before = constant_difference(other.first, one.first);
    const auto after = constant_difference(other.last, one.last);
    if (!before || !after || std::max(std::abs(*before), std::abs(*after)) > widest_stencil ||
        constant_difference(other.first, one.last) > 1 ||
        constant_difference(one.first, other.last) > 1)
      return std::nullopt;
    result.ranges[axis] = {*before < 0 ? other.first : one.first,
                           *after > 0 ? other.last : one.last};
  }
  if (a.when == b.when) return result;
  const Expr when = either(a.when, b.when);
  result.when = model.expr(model.may_hold(when)).value_or(when);
  return result;
}

void add_patch(Model& model, Patch patch, std::vector<Patch>& patches) {
  for (auto old = patches.begin(); old != patches.end();) {
    if (const auto hull = joined(model, *old, patch)) {
      patch = *hull;
      patches.erase(old);
      old = patches.begin();
    } else {
      ++old;
    }
  }
  patches.push_back(std::move(patch));
}

// Where both are touched.
bool lies_within(Model& model, const Patch& inner, const Patch& outer) {
  const Set where = model.facts() & model.may_hold(both(inner.when, outer.when));
  const auto is_ordered = [&](const Expr& low, const Expr& high) {
    return model.proves_nonnegative(where, Polynomial(high) - Polynomial(low));
  };
  return std::ranges::equal(inner.ranges, outer.ranges, [&](const Range& in, const Range& out) {
    return is_ordered(out.first, in.first) && is_ordered(in.last, out.last);
  });
}

// A boundary's patch often lies in the interior's, and then counts only if that is empty.
void discount_covered(Model& model, std::vector<Patch>& patches) {
  for (Patch& inner : patches) {
    for (const Patch& outer : patches) {
      if (&inner == &outer || constant_value(outer.when) == 0 || !lies_within(model, inner, outer))
        continue;
      const Set alone = model.may_hold(inner.when) - model.may_hold(outer.when);
      inner.when = model.expr(alone).value_or(inner.when);
    }
  }
}

// For the reads or the writes of one field.
void add_elements(Model& model, const std::vector<Access>& list, std::int64_t bytes, Sum& sum) {
  std::vector<Patch> patches;
  for (const Access& access : list) {
    if (constant_value(model.entry_condition(access.scope).value_or(boolean(true))) == 0) continue;
    if (const auto patch = patch_of(model, access)) add_patch(model, *patch, patches);
  }
  // Subscripts that depend on data are taken to reach one new element at each point.
  if (patches.empty()) sum.add(bytes, points_of(model, list[0].scope));
  discount_covered(model, patches);
  for (const Patch& patch : patches) {
    Volume volume{patch.when, {}};
    for (const Range& range : patch.ranges) volume.lengths.push_back(length_of(range));
    sum.add(bytes, volume);
  }
}

void add_bytes(Model& model, Sum& sum) {
  const Region& region = model.region();
  std::map<std::pair<SymbolId, bool>, std::vector<Access>> lists;
  for (const Access& access : all_accesses(region, region.body, nullptr)) {
    if (access.index.empty() || region[region.owner(access.symbol)].is_temporary()) continue;
    // What is written before it is read need not be fetched.
    if (!access.write && lists.contains({access.symbol, true}) &&
        !lists.contains({access.symbol, false}))
      continue;
    lists[{access.symbol, access.write}].push_back(access);
  }
  for (const auto& [key, list] : lists)
    add_elements(model, list, region[key.first].type.bits / 8, sum);
}

}  // namespace

std::int64_t count_flops(const Expr& expr) {
  std::int64_t flops = 0;
  visit(expr, [&](const Expr& node) { flops += flops_of_node(node); });
  return flops;
}

Work count_work(const Region& region) {
  Model model(region);
  Sum bytes;
  add_bytes(model, bytes);
  Sum flops;
  add_flops(model, region.body, nullptr, flops);
  return {bytes.expr(), flops.expr()};
}

}  // namespace stencilcc::ir
