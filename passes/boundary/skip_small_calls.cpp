// Leaves a call to the original code if it has too little work to pay for a team and work space.
//
//   for (j = 1; j < nj - 1; ++j)
//     for (i = 0; i < ni; ++i)           =>    small stencil_is_small(5.0 * (nj - 2) * ni)
//       b[j, i] = a[j - 1, i] + ...
//
// Legal when the original code gives the same bits, as it does unless it starts a team
// or a clause allows other bits. A catalog's kernel has sizes of its own.

#include <algorithm>
#include <map>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The statements that run over one domain, give or take a halo.
struct Work {
  std::vector<Polynomial> trips;  // Of the dearest.
  std::int64_t dearest = 0;
  std::int64_t each = 0;
};
using Domain = std::multiset<Polynomial>;

class Estimator {
 public:
  explicit Estimator(Model& model) : model_(&model) {}

  // False if a loop's length is not known on entry.
  bool add(const Block& block, const Scope& scope, std::int64_t times) {
    std::int64_t each = 0;
    for (const Stmt& stmt : block) {
      if (stmt.as<While>()) return false;
      for (const Expr* expr : expressions(stmt)) each += cost(*expr);
      if (stmt.as<Loop>() && !add_loop(stmt, scope, times)) return false;
      if (const auto* branch = stmt.as<If>();
          branch && !(add(branch->then_body, inside(scope, stmt, 0), times) &&
                      add(branch->else_body, inside(scope, stmt, 1), times)))
        return false;
    }
    if (each > 0) note(std::min(each * times, most));
    return true;
  }

  // A boundary or a set-up loop beside a whole domain is left out.
  [[nodiscard]] Expr is_small() const {
    std::optional<Expr> all;
    for (const auto& [domain, work] : domains_) {
      const std::int64_t each = work.each;
      const auto covers = [&](const auto& other) {
        return other.first != domain && (domain.size() == 1 || 4 * each <= other.second.each) &&
               std::includes(other.first.begin(), other.first.end(), domain.begin(), domain.end());
      };
      if (!domain.empty() && std::ranges::any_of(domains_, covers)) continue;
      if (domain.empty() && domains_.size() > 1 && work.each < few) continue;
      // In floating point, which cannot overflow.
      Expr total(
          {.type = {Kind::Floating, 64, "double"}, .text = std::to_string(work.each) + ".0"});
      for (const Polynomial& trips : work.trips)
        total = binary(Op::Multiply, total, safe_expr(trips));
      all = all ? binary(Op::Add, *all, total) : total;
    }
    return all ? call(Intrinsic::IsSmall, bool_type(), {*all}) : boolean(true);
  }

 private:
  static constexpr std::int64_t few = 1000;
  static constexpr std::int64_t most = std::int64_t{1} << 30;

  bool add_loop(const Stmt& stmt, const Scope& scope, std::int64_t times) {
    const Loop& loop = *stmt.as<Loop>();
    const auto trips = upper_bound(*model_, scope, trip_count(header(loop)));
    if (!trips) return false;
    if (const auto count = constant_value(*trips))
      return add(loop.body, inside(scope, stmt),
                 std::min(times * std::clamp<std::int64_t>(*count, 0, most), most));
    trips_.emplace_back(*trips);
    const bool is_known = add(loop.body, inside(scope, stmt), times);
    trips_.pop_back();
    return is_known;
  }

  void note(std::int64_t each) {
    Domain domain;
    for (const Polynomial& trips : trips_) domain.insert(trips - trips.constant_term());
    Work& work = domains_[domain];
    work.each += each;
    if (each <= work.dearest) return;
    work.dearest = each;
    work.trips = trips_;
  }

  Model* model_;
  std::vector<Polynomial> trips_;
  std::map<Domain, Work> domains_;
};

void run_skip_small_calls(Region& region, Context& context) {
  if (region.small || region.distribution || (region.has_own_threads && !region.in_team) ||
      region.vector_math || !region.reductions.empty() || !region.library_kernels.empty())
    return;
  Model model(region);
  Estimator estimator(model);
  // In the user's team only the guard is to be paid for. Less is gained where they have `omp simd`.
  const std::int64_t weight = !region.in_team ? 1 : region.has_own_threads ? 5 : 100;
  if (!estimator.add(region.body, nullptr, weight)) {
    context.refused(region.location,
                    "small calls run the tuned code too: the work is not known on entry");
    return;
  }
  const Expr is_small = estimator.is_small();
  // With fixed sizes the choice would be made once and for all, and the translation be for nothing.
  if (!region.in_team && !any(is_small, [](const Expr& node) { return node->op == Op::Read; }))
    return;
  region.small = is_small;
  context.applied(region.location, "a call with little work runs the original code");
}

const bool skip_small_calls_added =
    add_pass({"SkipSmallCalls",
              "Leaves a call to the original code if it is too small to pay for the set-up",
              Stage::Gtir,
              {},
              run_skip_small_calls});

}  // namespace
}  // namespace stencilcc::passes
