// Ranks that each hold whole arrays may share out the work only if their inputs are the same, and
// may pass on only what is stored. Neither may take them to an element that the source leaves
// alone.
//
//   while (...) {                       while (...) {
//                                         preview { reads a[0 .. n - 1]; stores b[1 .. n - 2] }
//     b[i] = a[i - 1] + a[i + 1];  =>     b[i] = a[i - 1] + a[i + 1];
//     swap(a, b);                         swap(a, b);
//   }                                   }
//
// An array has a preview before each stretch of statements in which its name stands for one memory
// and no data decides whether a nest runs. So a preview is reached just when its stretch is.

#include "passes/mpi/previews.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/mpi/envelopes.h"
#include "passes/mpi/members.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// An access that no box describes. It is thrown.
struct Unforeseen {
  Access access;
};

bool is_within(const Scope& inner, const Scope& outer) {
  return !outer || std::ranges::count(levels(inner), outer.get()) > 0;
}

// What both arms of a choice do is done whatever the condition is, unless that changes in between.
void add_common_accesses(std::vector<Access>& own, const std::vector<Access>& all) {
  const auto are_arms = [&](const Access& a, const Access& b) {
    if (a.order >= b.order || a.write != b.write || !a.scope || !b.scope || !a.scope->condition ||
        a.scope->outer != b.scope->outer || a.index != b.index ||
        b.scope->condition != negation(*a.scope->condition))
      return false;
    return std::ranges::none_of(all, [&](const Access& other) {
      return other.write && a.order < other.order && other.order < b.order &&
             mentions(*a.scope->condition, other.symbol);
    });
  };
  for (std::size_t n = 0; n < own.size(); ++n) {
    for (std::size_t earlier = 0; earlier < n; ++earlier) {
      if (!are_arms(own[earlier], own[n]) && !are_arms(own[n], own[earlier])) continue;
      Access common = (own[earlier].order < own[n].order) == own[n].write ? own[n] : own[earlier];
      common.scope = common.scope->outer;
      own.push_back(std::move(common));
      break;
    }
  }
}

// Accesses in one scope, whose subscripts differ by constants.
class OffsetPattern {
 public:
  explicit OffsetPattern(const Access& access) : first_(access) { add(access); }

  bool add(const Access& access) {
    if (access.scope != first_.scope) return false;
    Offset offset;
    for (std::size_t axis = 0; axis < access.index.size(); ++axis) {
      const auto distance = constant_difference(access.index[axis], first_.index[axis]);
      if (!distance) return false;
      offset.push_back(*distance);
    }
    offsets_.insert(std::move(offset));
    return true;
  }

  [[nodiscard]] const Access& first() const { return first_; }

  // The boxes around rectangles of offsets, so that a cross has no corners.
  [[nodiscard]] std::vector<Box> boxes(Model& model) const {
    std::vector<Box> result;
    std::set<Offset> left = offsets_;
    while (!left.empty()) {
      const std::set<Offset> rectangle = grown_from(*left.begin());
      std::erase_if(left, [&](const Offset& offset) { return rectangle.contains(offset); });
      std::ranges::move(boxes_of(model, {at(*rectangle.begin()), at(*rectangle.rbegin())}),
                        std::back_inserter(result));
    }
    return result;
  }

 private:
  using Offset = std::vector<std::int64_t>;

  [[nodiscard]] std::set<Offset> grown_from(const Offset& start) const {
    std::set<Offset> rectangle = {start};
    for (std::size_t axis = 0; axis < start.size(); ++axis) {
      for (const int step : {-1, 1}) {
        while (true) {
          std::set<Offset> wider = rectangle;
          for (Offset offset : rectangle) {
            offset[axis] += step;
            wider.insert(std::move(offset));
          }
          if (!std::ranges::includes(offsets_, wider)) break;
          rectangle = std::move(wider);
        }
      }
    }
    return rectangle;
  }

  [[nodiscard]] Access at(const Offset& offset) const {
    Access access = first_;
    for (std::size_t axis = 0; axis < offset.size(); ++axis)
      access.index[axis] = offset_by(access.index[axis], offset[axis]);
    return access;
  }

  Access first_;
  std::set<Offset> offsets_;
};

std::vector<OffsetPattern> patterns_of(const std::vector<Access>& accesses) {
  std::vector<OffsetPattern> patterns;
  for (const Access& access : accesses)
    if (std::ranges::none_of(patterns, [&](OffsetPattern& each) { return each.add(access); }))
      patterns.emplace_back(access);
  return patterns;
}

bool holds_box(const PreviewedBox& outer, const PreviewedBox& inner) {
  return outer.field == inner.field && outer.when == inner.when &&
         (outer.is_stored || !inner.is_stored) &&
         std::ranges::equal(outer.box, inner.box, [](const Range& a, const Range& b) {
           return constant_difference(b.first, a.first) >= 0 &&
                  constant_difference(a.last, b.last) >= 0;
         });
}

// One array in one stretch. Its inputs are the elements that are read before they are stored.
class StretchSurvey {
 public:
  StretchSurvey(Dependences& dependences, const std::vector<Access>& own)
      : dependences_(&dependences), model_(&dependences.model()) {
    const auto is_certain = [&](const Access& access) {
      return has_known_index(*model_, access) && model_->is_exact(access.scope);
    };
    for (const Access& access : own) {
      const auto stands_for_it = [&](const Access& other) {
        return other.write == access.write && other.index == access.index && is_certain(other) &&
               is_within(access.scope, other.scope) && (other.write || other.order <= access.order);
      };
      if (access.write) stores_.push_back(access);
      if (is_certain(access))
        (access.write ? certain_stores_ : certain_reads_).push_back(access);
      else if (std::ranges::none_of(own, stands_for_it))
        (access.write ? masked_stores_ : masked_reads_).push_back(access);
    }
    // What a read finds may have come from a masked store.
    std::erase_if(certain_reads_, [&](const Access& read) {
      const bool follows = std::ranges::any_of(
          masked_stores_, [&](const Access& store) { return store.order < read.order; });
      if (follows) masked_reads_.push_back(read);
      return follows;
    });
    std::erase_if(certain_reads_,
                  [&](const Access& read) { return first_read_by(read).is_empty(); });
  }

  // In an order in which the elements that a box of reads adds are all inputs. Throws Unforeseen.
  std::vector<PreviewedBox> boxes(bool stores_matter) {
    for (const Access& read : masked_reads_)
      if (!first_read_by(read).implies(inputs())) throw Unforeseen{read};
    if (stores_matter || !certain_reads_.empty()) add_stores();
    for (const OffsetPattern& pattern : patterns_of(certain_reads_)) {
      const bool is_dense = stores_.empty() && fills_its_box(pattern.first());
      for (const Box& box : pattern.boxes(*model_)) {
        if (!is_dense && !(points_of(*model_, box) - overwritten_).implies(inputs()))
          throw Unforeseen{pattern.first()};
        add(pattern.first(), box, result_);
      }
    }
    std::ranges::move(updated_, std::back_inserter(result_));
    return std::move(result_);
  }

 private:
  Set first_read_by(const Access& read) {
    const auto [known, is_new] = first_reads_.try_emplace({read.order, read.scope}, Set::nothing());
    if (is_new)
      known->second = (stores_.empty() ? touched(*model_, read)
                                       : dependences_->uncovered(stores_, read, nullptr))
                          .exists(Model::is_counter);
    return known->second;
  }

  const Set& inputs() {
    if (inputs_) return *inputs_;
    inputs_ = Set::nothing();
    for (const Access& read : certain_reads_)
      if (const Set more = first_read_by(read); !more.implies(*inputs_)) inputs_ = *inputs_ | more;
    return *inputs_;
  }

  bool fills_its_box(const Access& access) {
    return std::ranges::all_of(boxes_of(*model_, {access}),
                               [&](const Box& box) { return is_filled(*model_, box, {access}); });
  }

  // A box may hold inputs that are not stored, since all ranks have the same values there.
  void add_stores() {
    std::vector<Access> all = certain_stores_;
    std::ranges::copy(masked_stores_, std::back_inserter(all));
    Set stored = Set::nothing();
    for (const Access& store : certain_stores_)
      stored = stored | touched(*model_, store).exists(Model::is_counter);
    for (const OffsetPattern& pattern : patterns_of(all)) {
      for (const Box& box : pattern.boxes(*model_)) {
        const Set points = points_of(*model_, box);
        if (!points.implies(stored) && !(points - stored).implies(inputs()))
          throw Unforeseen{pattern.first()};
        const bool is_overwritten = (points & inputs()).is_empty();
        if (is_overwritten && !certain_reads_.empty()) overwritten_ = overwritten_ | points;
        add(pattern.first(), box, is_overwritten ? result_ : updated_);
      }
    }
  }

  static void add(const Access& access, const Box& box, std::vector<PreviewedBox>& list) {
    PreviewedBox next{access.symbol, access.write, box.when, {}};
    for (const std::optional<Range>& range : box.ranges) {
      if (!range) throw Unforeseen{access};
      next.box.push_back(*range);
    }
    if (std::ranges::any_of(list, [&](const PreviewedBox& old) { return holds_box(old, next); }))
      return;
    std::erase_if(list, [&](const PreviewedBox& old) {
      return old.is_stored == next.is_stored && holds_box(next, old);
    });
    list.push_back(std::move(next));
  }

  Dependences* dependences_;
  Model* model_;
  std::vector<Access> stores_;
  std::vector<Access> certain_stores_;
  std::vector<Access> masked_stores_;
  std::vector<Access> certain_reads_;  // Of inputs.
  std::vector<Access> masked_reads_;
  std::map<std::pair<int, Scope>, Set> first_reads_;
  std::optional<Set> inputs_;
  Set overwritten_ = Set::nothing();
  std::vector<PreviewedBox> result_;
  std::vector<PreviewedBox> updated_;  // Stores that follow the reads.
};

// For an array and those that it is swapped with.
class Previewer {
 public:
  Previewer(Dependences& dependences, const Ownership& survey, std::set<SymbolId> group)
      : dependences_(&dependences),
        region_(&dependences.region()),
        survey_(&survey),
        group_(std::move(group)) {
    is_passed_on_ = std::ranges::any_of(survey.touches, [&](const HaloAccess& touch) {
      return group_.contains(touch.access.symbol) &&
             (touch.needs_others() ||
              std::ranges::any_of(group_, [&](SymbolId id) { return (*region_)[id].live_out; }));
    });
  }

  // Throws Unforeseen.
  Previews run() {
    walk(region_->body, false);
    return is_passed_on_ || has_inputs_ ? std::move(result_) : Previews();
  }

 private:
  // Where a stretch stands.
  struct Stretch {
    std::span<const Stmt> statements;
    const Stmt* next = nullptr;  // Its header is evaluated after them.
  };

  [[nodiscard]] bool is_member(const Access& access) const {
    return group_.contains(region_->owner(access.symbol));
  }

  [[nodiscard]] bool uses_group(const Stmt& stmt) const {
    return std::ranges::any_of(accesses(*region_, {&stmt, 1}, nullptr),
                               [&](const Access& access) { return is_member(access); });
  }

  [[nodiscard]] bool varies(const Expr& expr) const {
    return std::ranges::any_of(counters_, [&](SymbolId id) { return mentions(expr, id); });
  }

  [[nodiscard]] bool runs_along_an_axis(const Stmt& stmt) const {
    const auto* loop = stmt.as<Loop>();
    return loop &&
           std::ranges::any_of(accesses(*region_, loop->body, nullptr), [&](const Access& access) {
             return std::ranges::any_of(
                 access.index, [&](const Expr& index) { return mentions(index, loop->counter); });
           });
  }

  // All ranks must come to a preview, and none may stand in the way of a nest's threads.
  bool ends_stretch(const Stmt& stmt, bool is_in_sweep) {
    if (stmt.as<Swap>()) return group_.contains(stmt.as<Swap>()->a);
    const bool is_sweep = runs_along_an_axis(stmt);
    const bool has_swap = !swapped({&stmt, 1}).empty();
    if (!(stmt.as<Loop>() || stmt.as<While>() || stmt.as<If>()) ||
        survey_->shared.contains(&stmt) || (is_sweep && !has_swap) ||
        (is_in_sweep && !has_swap && !has_loop({&stmt, 1})) || !uses_group(stmt))
      return false;
    if (!dependences_->model().is_exact(inside(nullptr, stmt)) ||
        std::ranges::any_of(expressions(stmt), [&](const Expr* expr) { return varies(*expr); }))
      return true;
    return std::ranges::any_of(blocks(stmt), [&](const Block* block) {
      return std::ranges::any_of(
          *block, [&](const Stmt& inner) { return ends_stretch(inner, is_in_sweep || is_sweep); });
    });
  }

  void walk(const Block& block, bool is_in_sweep) {
    std::size_t begin = 0;
    for (std::size_t n = 0; n < block.size(); ++n) {
      const Stmt& stmt = block[n];
      if (!ends_stretch(stmt, is_in_sweep)) continue;
      add_stretch({std::span(block).subspan(begin, n - begin), &stmt});
      begin = n + 1;
      if (stmt.as<Loop>()) counters_.push_back(stmt.as<Loop>()->counter);
      for (const Block* inner : blocks(stmt)) walk(*inner, is_in_sweep || runs_along_an_axis(stmt));
      if (stmt.as<Loop>()) counters_.pop_back();
    }
    add_stretch({std::span(block).subspan(begin)});
  }

  // Whether boxes that are known on entry can say where it is, at each visit to its stretch.
  [[nodiscard]] bool is_plain(const Access& access) const {
    const Symbol& field = (*region_)[access.symbol];
    const auto moves = [&](const Enclosing* level) {
      return level->loop ? varies(level->loop->first) || varies(level->loop->bound)
                         : level->condition && varies(*level->condition) &&
                               dependences_->model().is_positional(*level->condition);
    };
    return field.role == Role::External && is_strided(field) && !access.index.empty() &&
           field.axes.size() <= most_split_axes &&
           std::ranges::none_of(access.index, [&](const Expr& index) { return varies(index); }) &&
           std::ranges::none_of(levels(access.scope), moves);
  }

  void add_stretch(const Stretch& stretch) {
    std::vector<Access> all = all_accesses(*region_, stretch.statements, nullptr);
    for (const Expr* expr :
         stretch.next ? expressions(*stretch.next) : std::vector<const Expr*>()) {
      for (Access read : reads(*region_, *expr, nullptr)) {
        read.order = static_cast<int>(all.size());
        read.location = stretch.next->location;
        // The condition is evaluated again, when the name may stand for other memory.
        if (is_member(read) && stretch.next->as<While>() && group_.size() > 1)
          throw Unforeseen{read};
        all.push_back(std::move(read));
      }
    }
    std::map<SymbolId, std::vector<Access>> by_shape;
    for (const Access& access : all) {
      if (!is_member(access)) continue;
      is_stored_ = is_stored_ || access.write;
      has_views_ = has_views_ || (*region_)[access.symbol].view_of;
      if (!is_plain(access) || (is_stored_ && has_views_)) throw Unforeseen{access};
      by_shape[access.symbol].push_back(access);
    }
    // A later stretch may read what this one stores.
    const bool stores_matter = is_passed_on_ || stretch.statements.size() < region_->body.size() ||
                               stretch.statements.data() != region_->body.data();
    for (auto& [id, own] : by_shape) {
      add_common_accesses(own, all);
      for (PreviewedBox& box : StretchSurvey(*dependences_, own).boxes(stores_matter)) {
        has_inputs_ = has_inputs_ || !box.is_stored;
        result_[stretch.statements.empty() ? stretch.next : stretch.statements.data()]
            .boxes.push_back(std::move(box));
      }
    }
  }

  Dependences* dependences_;
  const Region* region_;
  const Ownership* survey_;
  std::set<SymbolId> group_;
  bool is_passed_on_ = false;  // What one rank stores goes to others.
  bool has_inputs_ = false;
  bool is_stored_ = false;
  bool has_views_ = false;
  std::vector<SymbolId> counters_;  // Of the loops around the stretch.
  Previews result_;
};

// Whether data decides if the read is made, other than by ending a loop around its nest.
bool is_masked(Model& model, const Access& read) {
  Scope steps;  // The outermost level, if that is a While.
  for (Scope level = read.scope; level; level = level->outer)
    if (!level->outer && level->repeats && !level->loop) steps = level;
  return !has_known_index(model, read) || !model.is_exact(read.scope, steps);
}

// A copy is filled from the box around its reads.
std::set<SymbolId> unmasked_copies(Model& model, const Exchanges& exchanges) {
  std::set<SymbolId> copies;
  for (const auto& [read, copy] : exchanges.copies) copies.insert(copy);
  for (const auto& [read, copy] : exchanges.copies)
    if (is_masked(model, read->access)) copies.erase(copy);
  return copies;
}

}  // namespace

std::vector<Box> boxes_without_corners(Model& model, const std::vector<Access>& accesses) {
  std::vector<Box> all;
  for (const OffsetPattern& pattern : patterns_of(accesses))
    for (Box& box : pattern.boxes(model))
      if (std::ranges::count(all, box) == 0) all.push_back(std::move(box));
  return all;
}

Previews plan_previews(Region& region, Dependences& dependences, const Ownership& survey,
                       const Exchanges& exchanges, Context& context) {
  region.distribution->previewed = unmasked_copies(dependences.model(), exchanges);
  Previews result;
  std::set<SymbolId> seen;
  for (const Access& access : accesses(region, region.body, nullptr)) {
    const SymbolId owner = region.owner(access.symbol);
    if (!region[owner].is_field() || region[owner].role != Role::External || seen.contains(owner))
      continue;
    const std::set<SymbolId> group = swap_group(region, owner);
    seen.insert(group.begin(), group.end());
    try {
      for (auto& [stmt, preview] : Previewer(dependences, survey, group).run())
        std::ranges::move(preview.boxes, std::back_inserter(result[stmt].boxes));
      region.distribution->previewed.insert(group.begin(), group.end());
    } catch (const Unforeseen& unforeseen) {
      const Access& cause = unforeseen.access;
      const std::string reach =
          fmt::format("the elements that the {} {} reaches depend on data, or fill no box",
                      cause.write ? "store to" : "read of", describe(region, cause));
      if (auto envelope = envelope_of(region, dependences.model(), owner)) {
        region.distribution->envelopes[owner] = std::move(*envelope);
        context.applied(cause.location,
                        "whole arrays are compared by their bounding boxes: " + reach);
      } else {
        context.refused(cause.location, "only blocks are split: " + reach);
      }
    }
  }
  return result;
}

}  // namespace stencilcc::passes::mpi
