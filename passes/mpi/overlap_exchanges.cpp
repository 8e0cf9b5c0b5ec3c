// Works on the interior of a rank's part while its halos are on their way.
//
//   exchange a; await a                     exchange a
//   for (j = j_first; j < j_end; ++j)       for (rim = -1; rim < 2; ++rim) {  // -1 is the interior
//     b[j] = a[j - 1] + a[j + 1];     =>      for (j in that rim) ...
//                                             await a  // which has nothing to do after the first
//                                           }
//
// Statements that use none of the awaited fields go first as they are. Cutting up a nest is legal
// when its loops are parallel down to the last that is cut, and each access to those fields is at a
// constant distance from their counters.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/walk.h"
#include "passes/mpi/rewrite.h"
#include "passes/rewrites/interchange.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// How far the accesses reach from a loop's counter.
struct BoundaryStrip {
  std::size_t dimension = 0;
  Polynomial least;
  Polynomial most;
  std::int64_t scale = 1;
};

class Overlapper {
 public:
  Overlapper(Region& region, Context& context) : region_(&region), context_(&context) {}

  void run(Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 1;) {
      if (!block[n].as<Await>() || !block[n - 1].as<HaloExchange>()) continue;
      const std::vector<Halo> halos = block[n - 1].as<HaloExchange>()->halos;
      const std::vector<SymbolId> fields = block[n].as<Await>()->fields;
      std::size_t at = n;
      for (; at + 1 < block.size() && can_go_first(block[at + 1], fields); ++at)
        std::swap(block[at], block[at + 1]);
      if (at + 1 == block.size() || !block[at + 1].as<Loop>() || meets(block[at + 1])) continue;
      const Verdict verdict = cut_up(block, at, scope, halos);
      if (verdict)
        context_->applied(block[at].location, "the interior runs while the halos are on their way");
      else
        context_->refused(block[at + 1].location,
                          "this nest waits for its halos: " + *verdict.refusal);
    }
  }

 private:
  static bool meets(const Stmt& stmt) { return has_communication({&stmt, 1}); }

  static bool can_go_first(const Stmt& stmt, const std::vector<SymbolId>& fields) {
    return !meets(stmt) &&
           std::ranges::none_of(fields, [&](SymbolId id) { return touches(stmt, id); });
  }

  Verdict find_rims(const std::vector<Access>& all, const Model& model, const Await& await,
                    std::map<SymbolId, BoundaryStrip>& rims) const {
    for (const Access& access : all) {
      if (std::ranges::count(await.fields, access.symbol) == 0) continue;
      const Part& part = region_->distribution->parts.at(access.symbol);
      const auto& dimensions = part.dimensions;
      for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
        if (!dimensions[axis]) continue;
        const Polynomial index =
            access.index.empty() ? 0
                                 : Polynomial(access.index[axis]) - Polynomial(part.origins[axis]);
        const std::vector<Header> around = loops(access.scope);
        const auto offset_from = [&](const Header& loop) {
          return index - Polynomial(region_->read(loop.counter));
        };
        const auto loop = std::ranges::find_if(
            around, [&](const Header& each) { return model.is_stable(offset_from(each).expr()); });
        const Verdict no = Verdict::no(describe(*region_, access) + " does not move with the nest");
        if (loop == around.end()) return no;
        const Polynomial offset = offset_from(*loop);
        BoundaryStrip& rim =
            rims.try_emplace(loop->counter,
                             BoundaryStrip{*dimensions[axis], offset, offset, part.scales[axis]})
                .first->second;
        if (rim.dimension != *dimensions[axis] || rim.scale != part.scales[axis] ||
            !(offset - rim.least).as_constant())
          return no;
        if ((offset - rim.least).as_constant() < 0) rim.least = offset;
        if ((offset - rim.most).as_constant() > 0) rim.most = offset;
      }
    }
    return {};
  }

  // The loops from the outermost to the last that has rims.
  static std::vector<Stmt*> band_of(Stmt& nest, const std::map<SymbolId, BoundaryStrip>& rims) {
    std::vector<Stmt*> band;
    std::size_t found = 0;
    for (Stmt* stmt = &nest; stmt && found < rims.size();) {
      Loop& loop = *band.emplace_back(stmt)->as<Loop>();
      found += rims.count(loop.counter);
      stmt = next_in_band(loop) ? &loop.body.back() : nullptr;
    }
    return found == rims.size() ? band : std::vector<Stmt*>();
  }

  Verdict cut_up(Block& block, std::size_t at, const Scope& scope, const std::vector<Halo>& halos) {
    Stmt& nest = block[at + 1];
    const std::vector<Access> all = accesses(*region_, {&nest, 1}, scope);
    std::set<std::size_t> crossed;
    for (const Halo& halo : halos) {
      if (!touches(nest, halo.into)) continue;
      if (halo.into != halo.field)
        return Verdict::no("it reads " + (*region_)[halo.field].name + " from afar");
      for (std::size_t axis = 0; axis < halo.sides.size(); ++axis)
        if (halo.sides[axis].is != HaloSide::Is::Own)
          crossed.insert(*region_->distribution->parts.at(halo.field).dimensions[axis]);
    }
    if (has_effects({&nest, 1})) return Verdict::no("it has a reduction or an assertion");
    Dependences dependences(*region_);
    std::map<SymbolId, BoundaryStrip> rims;
    Verdict verdict = find_rims(all, dependences.model(), *block[at].as<Await>(), rims);
    if (!verdict) return verdict;
    std::erase_if(rims,
                  [&](const auto& entry) { return !crossed.contains(entry.second.dimension); });
    const std::vector<Stmt*> band = band_of(nest, rims);
    if (band.empty()) return Verdict::no("its loops are not directly within one another");
    Scope where = scope;
    for (const Stmt* level : band) {
      const Loop& loop = *level->as<Loop>();
      verdict &= dependences.is_parallel(loop, where);
      if (rims.contains(loop.counter) &&
          (constant_value(loop.step) != 1 ||
           !dependences.model().is_stable(binary(Op::Less, loop.first, loop.bound))))
        verdict &= Verdict::no("a loop does not count up by one between fixed bounds");
      where = inside(where, *level);
    }
    if (!verdict) return verdict;
    region_->assumptions.add(verdict.assumptions);
    block[at] = by_rims(nest, band, rims, block[at]);
    block.erase(block.begin() + static_cast<std::ptrdiff_t>(at) + 1);
    return verdict;
  }

  // Each bound stays within the old one, which tells the analyses and the work space enough.
  Stmt by_rims(Stmt& nest, const std::vector<Stmt*>& band,
               const std::map<SymbolId, BoundaryStrip>& rims, const Stmt& await) {
    const SymbolId counter =
        region_->add({.name = "rim", .type = int_type(), .role = Role::Counter});
    Loop outer{counter, integer(-1), integer(2 * static_cast<std::int64_t>(rims.size())),
               integer(1)};
    outer.notes = {"the interior, then the rims"};
    std::int64_t level = 0;
    for (Stmt* stmt : band) {
      Loop& loop = *stmt->as<Loop>();
      if (!rims.contains(loop.counter)) continue;
      const BoundaryStrip& rim = rims.at(loop.counter);
      const Dimension& own = region_->distribution->dimensions[rim.dimension];
      const auto inner = [&](Op op, const Expr& bound, SymbolId limit, const Polynomial& reach) {
        return binary(op, bound,
                      (Polynomial(region_->read(limit)) * rim.scale - reach).expr(wide_type()));
      };
      const Expr first = convert(loop.first, wide_type());
      const Expr end = convert(loop.bound, wide_type());
      const Expr inner_first = inner(Op::Max, first, own.first, rim.least);
      const Expr inner_end = inner(Op::Min, end, own.end, rim.most);
      const auto clip = [&](Op op, Intrinsic function, const Expr& bound) {
        return binary(
            op, bound,
            call(function, wide_type(),
                 {region_->read(counter), integer(level), bound, inner_first, inner_end}));
      };
      loop.first = clip(Op::Max, Intrinsic::RimFirst, first);
      loop.bound = clip(Op::Min, Intrinsic::RimEnd, end);
      ++level;
    }
    const Location location = nest.location;
    std::string comment = std::exchange(nest.comment, {});
    outer.body = {std::move(nest), await};
    return {std::move(outer), location, std::move(comment)};
  }

  Region* region_;
  Context* context_;
};

void run_overlap(Region& region, Context& context) {
  Overlapper overlapper(region, context);
  innermost_first(region.body, nullptr,
                  [&](Block& block, const Scope& scope) { overlapper.run(block, scope); });
}

const bool overlap_added = add_pass({"OverlapExchanges",
                                     "Works on a rank's interior while its halos are on their way",
                                     Stage::Oir,
                                     {},
                                     run_overlap,
                                     false,
                                     {Platform::Host, Platform::Device}});

}  // namespace
}  // namespace stencilcc::passes::mpi
