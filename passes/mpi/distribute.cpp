// Splits a region over the ranks of a communicator, along up to three of its axes.
//
//   for (t ...) {                          for (t ...) {
//     for (j = 1; j < nj - 1; ++j)           exchange a at j - 1; await a
//       b[j] = a[j - 1] + a[j];       =>     for (j = j_first; j < j_end; ++j)
//     swap(a, b);                              b[j] = a[j - 1] + a[j];
//   }                                        swap(a, b);
//                                          }
//
// Legal along an axis when the loops over it are parallel but for reductions, each subscript is
// near its point or in a narrow band, and no nest needs what another rank stores in that same nest.

#include "passes/mpi/distribute.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/mpi/prepare.h"
#include "passes/mpi/rewrite.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace mpi {
namespace {

constexpr std::size_t most_dimensions = 3;

// Splits the region. Throws Refusal. Returns the sweep, if any, with an exchange at each level.
std::optional<Location> split(Region& region, const std::vector<GridAxis>& cuts, std::int64_t steps,
                              bool is_trial, Context& context) {
  Dependences dependences(region);
  Ownership found = survey(region, dependences, cuts);
  const Exchanges exchanges = plan_exchanges(region, dependences, found, steps, context);
  const Previews previews =
      is_trial ? Previews() : plan_previews(region, dependences, found, exchanges, context);
  for (const GridAxis& cut : cuts)
    region.distribution->dimensions.push_back({cut.name,
                                               add_entry_value(region, cut.name + "_own_first"),
                                               add_entry_value(region, cut.name + "_own_end")});
  make_parts(region, dependences, found, exchanges);
  rewrite_for_rank(region, found, exchanges, previews, context);
  region.distribution->traffic = add_entry_value(region, "MPI's state");
  return exchanges.sweep;
}

struct Trial {
  std::optional<Location> sweep;
  std::set<SymbolId> rows_fit;  // The next trial need not ask again whether they can.
};

std::variant<Trial, Refusal> try_cuts(Region region, const std::vector<GridAxis>& cuts,
                                      std::int64_t steps) {
  std::vector<Remark> remarks;
  Context context("", region.stage, {}, remarks);
  try {
    const std::optional<Location> sweep = split(region, cuts, steps, true, context);
    return Trial{sweep, region.assumptions.rows_fit};
  } catch (Refusal& obstacle) {
    return std::move(obstacle);
  }
}

// What a domain must measure for its boundaries to stay apart, at each try. None after the last.
std::vector<std::pair<SymbolId, Polynomial>> least_sizes(const GridAxis& cut, std::size_t tries) {
  constexpr std::array<std::int64_t, 2> points = {4, 12};
  // A size may count the ghost cells at both ends, and there may be other boundary statements.
  constexpr std::array<std::pair<std::int64_t, std::int64_t>, 3> widths = {
      {{1, 0}, {3, 0}, {4, 12}}};
  std::vector<std::pair<SymbolId, Polynomial>> least;
  if (cut.ghost_widths.empty() && tries < points.size())
    for (const SymbolId id : cut.sizes) least.emplace_back(id, points.at(tries));
  if (tries < widths.size())
    for (const auto& [id, width] : cut.ghost_widths)
      least.emplace_back(id, width * widths.at(tries).first + widths.at(tries).second);
  return least;
}

class Distributor {
 public:
  Distributor(Region region, Context& context) : region_(std::move(region)), context_(&context) {
    std::vector<GridAxis> candidates = find_cuts(region_);
    const auto skipped =
        std::min<std::size_t>(context_->option("whole_outer_axes"), candidates.size());
    candidates.erase(candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(skipped));
    // An exchange at each level of a sweep is the last resort.
    for (const bool allows_sweeps : {false, true}) {
      if (best_) break;
      obstacles_.clear();
      for (const GridAxis& cut : candidates) {
        if (cuts_.size() < most_dimensions)
          add(cut, allows_sweeps);
        else
          left_over_.push_back(cut.name);
      }
    }
  }

  [[nodiscard]] bool has_obstacles() const {
    return !obstacles_.empty() || (best_ && best_->sweep);
  }
  // More axes come first, and then fewer exchanges.
  [[nodiscard]] std::pair<std::size_t, bool> merit() const {
    return {cuts_.size(), best_ && !best_->sweep};
  }

  Region result() {
    if (!best_) return unsplit();
    report();
    split(region_, cuts_, context_->option("steps_per_exchange"), false, *context_);
    return std::move(region_);
  }

 private:
  // A table or a profile, which each rank can hold.
  [[nodiscard]] bool may_be_whole(SymbolId id, const GridAxis& cut) const {
    constexpr std::int64_t small = 4096;
    const Symbol& field = region_[id];
    const bool is_small = field.size && constant_value(*field.size).value_or(small + 1) <= small;
    return std::ranges::any_of(cut.axes, [&](const auto& entry) {
      const Symbol& other = region_[entry.first];
      return other.axes.size() > field.axes.size() ||
             (is_small && other.size != field.size && !stored_.contains(id));
    });
  }

  bool make_whole(SymbolId id, GridAxis& cut) const {
    const std::set<SymbolId> group = swap_group(region_, id);
    const auto is_member = [&](const auto& entry) {
      return group.contains(region_.owner(entry.first));
    };
    return std::ranges::all_of(cut.axes,
                               [&](const auto& entry) {
                                 return !is_member(entry) || may_be_whole(entry.first, cut);
                               }) &&
           std::erase_if(cut.axes, is_member) > 0;
  }

  // Blocks whose origins differ need wider halos. So where some fields have none, an offset is
  // first taken for a distant read.
  void add(const GridAxis& cut, bool allows_sweeps) {
    GridAxis plain = cut;
    plain.origins.clear();
    if (!cut.origins.empty() && cut.origins.size() < cut.axes.size() &&
        !attempt(plain, allows_sweeps))
      return;
    if (const auto obstacle = attempt(cut, allows_sweeps))
      obstacles_.emplace_back(*obstacle, cut.name);
  }

  std::optional<Refusal> attempt(const GridAxis& cut, bool allows_sweeps) {
    std::vector<GridAxis> cuts = cuts_;
    cuts.push_back(cut);
    Region region = region_;
    std::size_t tries = 0;
    std::vector<std::pair<Refusal, std::string>> whole;

    while (true) {
      auto result = try_cuts(region, cuts, context_->option("steps_per_exchange"));
      if (const auto* trial = std::get_if<Trial>(&result); trial && trial->sweep && !allows_sweeps)
        // One ghost cell is filled from another only on a domain of a few points.
        result = Refusal{*trial->sweep, "the ranks would have to meet at each level of this loop",
                         std::nullopt, cuts.size() - 1, !cut.ghost_widths.empty()};
      if (auto* trial = std::get_if<Trial>(&result)) {
        best_ = *trial;
        region.assumptions.rows_fit = trial->rows_fit;
        region_ = std::move(region);
        cuts_ = std::move(cuts);
        std::ranges::move(whole, std::back_inserter(whole_));
        return std::nullopt;
      }
      const Refusal& obstacle = std::get<Refusal>(result);
      GridAxis& blocked = cuts[obstacle.cut];
      if (const auto least = least_sizes(blocked, tries); obstacle.is_flow && !least.empty()) {
        // Boundary statements meet on a domain of a few points.
        region = region_;
        for (const auto& [id, size] : least) leave_out_tiny(region, region.read(id), size);
        ++tries;
      } else if (obstacle.field && make_whole(*obstacle.field, blocked)) {
        whole.emplace_back(obstacle, blocked.name);
      } else {
        // One that names no field may only follow from making another whole.
        return obstacle.field || whole.empty() ? obstacle : whole[0].first;
      }
    }
  }

  void report() {
    std::vector<std::string> names;
    std::ranges::transform(cuts_, std::back_inserter(names), &GridAxis::name);
    context_->applied(
        region_.location,
        fmt::format("the region is split over ranks along {}{}", fmt::join(names, ", "),
                    left_over_.empty() ? ""
                                       : fmt::format("; three axes are the most, so not along {}",
                                                     fmt::join(left_over_, ", "))));
    for (const auto& [obstacle, name] : obstacles_)
      context_->refused(obstacle.location,
                        fmt::format("no rank splits {}: {}", name, obstacle.text));
    for (const auto& [obstacle, name] : whole_)
      context_->refused(obstacle.location,
                        fmt::format("each rank holds {} whole along {}: {}",
                                    region_[*obstacle.field].name, name, obstacle.text));
    if (region_.declined)
      context_->applied(region_.location, "a domain of a few points runs the original code");
  }

  // Every rank runs all of it, which for a few statements is no loss.
  Region unsplit() {
    std::optional<Access> example;
    visit(region_.body, [&](const Stmt& stmt) {
      if (example || !(stmt.as<While>() || (stmt.as<Loop>() && !is_short(*stmt.as<Loop>()))))
        return;
      for (const Access& access : accesses(region_, {&stmt, 1}, nullptr))
        if (!access.index.empty() && (!example || (access.write && !example->write)))
          example = access;
    });
    if (!example) {
      context_->refused(region_.location,
                        "every rank runs all of this region, as it has no long loop");
      return std::move(region_);
    }
    const Refusal obstacle = obstacles_.empty()
                                 ? Refusal{example->location, "no counted loop runs along " +
                                                                  describe(region_, *example)}
                                 : obstacles_[0].first;
    context_->warn(
        obstacle.location,
        fmt::format("'{}' cannot be split over ranks here, so each runs all of lines {} to {}, "
                    "and takes no block: {}",
                    region_.kernel, region_.location.line, region_.location.last_line,
                    obstacle.text));
    return std::move(region_);
  }

  Region region_;
  Context* context_;
  std::set<SymbolId> stored_ = assigned(region_.body);
  std::vector<GridAxis> cuts_;
  std::optional<Trial> best_;
  std::vector<std::string> left_over_;
  // Each with its cut's name.
  std::vector<std::pair<Refusal, std::string>> obstacles_;
  std::vector<std::pair<Refusal, std::string>> whole_;
};

void run_distribute(Region& region, Context& context) {
  if (!region.distribution) throw InputError({}, "the pass Distribute is only for --target mpi");
  if (std::exchange(region.distribution->is_made, true)) return;
  prepare(region);
  Distributor chosen(region, context);
  if (chosen.has_obstacles() && enable_decomposition(region))
    if (Distributor eased(region, context); eased.merit() > chosen.merit())
      chosen = std::move(eased);
  region = chosen.result();
}

const bool distribute_added = add_pass(
    {"Distribute",
     "Splits the parallel axes over MPI's ranks, and adds the exchanges of halos",
     Stage::Oir,
     {{"steps_per_exchange", 1, 1, 16, "A time loop exchanges wider halos once in so many steps"},
      {"whole_outer_axes", 0, 0, 5, "So many outermost axes are not split"}},
     run_distribute,
     false,
     {Platform::Host, Platform::Device}});

}  // namespace
}  // namespace mpi

Steps distribution_before(const Steps& steps) {
  RunPass step{&registered_passes().at("Distribute")};
  for (const Option& option : step.pass->options) step.options[option.name] = option.default_value;
  const Step* last = nullptr;
  for (const Step& each : steps)
    if (const auto* run = std::get_if<RunPass>(&each.action); run && run->pass == step.pass)
      last = &each;
  if (!last) return {{step}};
  return last == steps.data() ? Steps() : Steps{*last};
}

void with_source_strides(Region& region, const std::function<void()>& action) {
  const auto swap_strides = [&] {
    if (!region.distribution) return;
    for (auto& [id, part] : region.distribution->parts)
      for (std::size_t axis = 0; axis < part.strides.size(); ++axis)
        std::swap(part.strides[axis], *region[id].axes[axis].stride);
  };
  swap_strides();
  action();
  swap_strides();
}

void prune_distribution(Region& region) {
  if (!region.distribution) return;
  std::set<SymbolId> used;
  const Uses all = uses(region.body);
  for (const auto* ids : {&all.read, &all.written})
    for (const SymbolId id : *ids) used.insert(region.owner(region[id].alias_of.value_or(id)));
  std::erase_if(region.distribution->envelopes,
                [&](const auto& entry) { return !used.contains(entry.first); });
  std::erase_if(region.distribution->parts, [&](const auto& entry) {
    const auto& [id, part] = entry;
    if (used.contains(id)) return false;
    // The guard may still have a view of it.
    for (std::size_t axis = 0; axis < part.strides.size(); ++axis)
      region[id].axes[axis].stride = part.strides[axis];
    if (part.memory == Part::Memory::Own) region[id].role = Role::Local;
    region.distribution->previewed.erase(id);
    return true;
  });
}

}  // namespace stencilcc::passes
