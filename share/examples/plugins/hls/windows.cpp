// Streams a stencil's input through line buffers and a window, so that each element is read once.
//
//   for (j = 1; j < nj - 1; ++j)         for (j = 0; j < nj; ++j)
//     for (i = 1; i < ni - 1; ++i)         for (i = 0; i < ni; ++i) {
//       b[j][i] = a[j - 1][i] +     =>       shift the window by a column;
//                 a[j + 1][i + 1] ...;       window[2][2] = a[j][i];
//                                            pass its last column through the line buffers;
//                                            if (j >= 2 && i >= 2)
//                                              b[j - 1][i - 1] = window[0][1] + window[2][2] ...;
//                                          }
//
// Legal when no store in the nest reaches those reads. Only elements that the source is certain to
// read are fetched: the corners of a halo may lie outside the array.
#include <stencilcc/plugin.h>

#include <algorithm>

namespace hls::windows {
namespace {
using namespace stencilcc::ir;
using namespace stencilcc::passes;

constexpr std::int64_t widest_window = 16;
constexpr std::int64_t most_registers = 512;

// Loops directly within one another, outermost first.
using Band = std::vector<Header>;
using Index = std::vector<Expr>;

// An element, as that at `centre` for the point that is `offset` further along the band's loops.
struct Tap {
  std::vector<Polynomial> centre;
  Numbers offset;
};

// The reads of a field that have one centre.
struct Window {
  SymbolId field{};
  std::vector<Polynomial> centre;
  std::set<Numbers> offsets;  // Those that are read at every point.
  Numbers least;
  Numbers most;

  [[nodiscard]] std::int64_t extent(std::size_t loop) const { return most[loop] - least[loop] + 1; }
  [[nodiscard]] bool holds(SymbolId symbol, const std::optional<Tap>& tap) const {
    return symbol == field && tap && tap->centre == centre && offsets.contains(tap->offset);
  }
};

// The one axis that the band's loop moves along, an element at a time and with no other loop.
std::optional<std::size_t> axis_of(const std::vector<Polynomial>& index, const Band& band,
                                   std::size_t loop) {
  const SymbolId counter = band[loop].counter;
  const auto moves = [&](const Polynomial& subscript) { return subscript.mentions(counter); };
  const auto axis = std::ranges::find_if(index, moves);
  if (std::ranges::count_if(index, moves) != 1 || axis->coefficient(counter) != 1) return {};
  const auto is_in_it = [&](const Header& each) { return axis->mentions(each.counter); };
  if (std::ranges::count_if(band, is_in_it) != 1) return {};
  return axis - index.begin();
}

std::optional<Tap> tap_of(const Model& model, const Band& band, const Index& index) {
  Tap tap;
  for (const Expr& subscript : index) {
    if (!model.is_positional(subscript)) return {};
    tap.centre.push_back(Polynomial(subscript).folded());
  }
  for (std::size_t loop = 0; loop < band.size(); ++loop) {
    const auto axis = axis_of(tap.centre, band, loop);
    if (!axis && loop + 1 == band.size()) return {};
    tap.offset.push_back(axis ? tap.centre[*axis].constant_term() : 0);
    if (axis) tap.centre[*axis] = tap.centre[*axis] - tap.offset.back();
  }
  return tap;
}

// Those with more than one element. `points` is the scope of the innermost body.
std::vector<Window> windows_of(const Model& model, const Band& band,
                               const std::vector<Access>& body, const Scope& points) {
  std::vector<Window> all;
  for (const Access& read : body) {
    const auto tap = tap_of(model, band, read.index);
    if (read.write || read.scope != points || !tap) continue;
    auto window = std::ranges::find_if(all, [&](const Window& each) {
      return each.field == read.symbol && each.centre == tap->centre;
    });
    if (window == all.end())
      window = all.insert(window, {read.symbol, tap->centre, {}, tap->offset, tap->offset});
    window->offsets.insert(tap->offset);
    for (std::size_t loop = 0; loop < band.size(); ++loop) {
      window->least[loop] = std::min(window->least[loop], tap->offset[loop]);
      window->most[loop] = std::max(window->most[loop], tap->offset[loop]);
    }
  }
  std::erase_if(all, [](const Window& window) { return window.offsets.size() < 2; });
  return all;
}

// Offsets from `low` to `high`, both included.
struct Patch {
  Numbers low;
  Numbers high;

  [[nodiscard]] bool holds(const Numbers& offset) const {
    for (std::size_t n = 0; n < low.size(); ++n)
      if (offset[n] < low[n] || offset[n] > high[n]) return false;
    return true;
  }
  [[nodiscard]] bool is_within(const std::set<Numbers>& offsets) const {
    std::int64_t size = 1;
    for (std::size_t n = 0; n < low.size(); ++n) size *= high[n] - low[n] + 1;
    return std::ranges::count_if(offsets, [&](const Numbers& each) { return holds(each); }) == size;
  }
};

// A few patches that together are the offsets: two for a cross.
std::vector<Patch> patches_of(const std::set<Numbers>& offsets) {
  std::vector<Patch> patches;
  for (const Numbers& offset : offsets) {
    if (std::ranges::any_of(patches, [&](const Patch& each) { return each.holds(offset); }))
      continue;
    Patch patch{offset, offset};
    for (std::size_t n = 0; n < offset.size(); ++n) {
      do --patch.low[n];
      while (patch.is_within(offsets));
      ++patch.low[n];
      do ++patch.high[n];
      while (patch.is_within(offsets));
      --patch.high[n];
    }
    patches.push_back(patch);
  }
  return patches;
}

// An array on the chip. Axes of length 1 are left out of its declaration.
class Registers {
 public:
  Registers(Region& region, const std::string& name, const Type& type, Numbers lengths)
      : region_(&region), lengths_(std::move(lengths)) {
    Index kept;
    for (std::size_t axis = 0; axis < lengths_.size(); ++axis)
      if (lengths_[axis] > 1) kept.push_back(integer(lengths_[axis]));
    id_ = kept.empty() ? region.add({.name = name, .type = type})
                       : add_buffer(region, name, type, kept);
    if (kept.empty()) return;
    region[id_].nested = true;
    region[id_].storage = Storage::Stack;
  }

  [[nodiscard]] Stmt declaration() const { return {Declare{id_, std::nullopt}}; }
  [[nodiscard]] Expr at(const Index& index) const {
    Index kept;
    for (std::size_t axis = 0; axis < lengths_.size(); ++axis)
      if (lengths_[axis] > 1) kept.push_back(index[axis]);
    return region_->read(id_, kept);
  }

 private:
  Region* region_;
  Numbers lengths_;
  SymbolId id_{};
};

// Rewrites one nest. Its new loops start earlier than the old, by the widest window.
class Stream {
 public:
  Stream(Region& region, Model& model, Band band, std::vector<Window> windows)
      : region_(&region), model_(&model), band_(std::move(band)), windows_(std::move(windows)) {
    for (std::size_t loop = 0; loop < band_.size(); ++loop) {
      HaloSide side{.lead = windows_[0].most[loop]};
      for (const Window& window : windows_) {
        side.lead = std::max(side.lead, window.most[loop]);
        side.warm_up = std::max(side.warm_up, window.extent(loop) - 1);
      }
      side.first = Polynomial(band_[loop].first) + side.lead - side.warm_up;
      side.bound = Polynomial(band_[loop].bound) + side.lead;
      sides_.push_back(side);
    }
  }

  // The condition that the source's nest has any point.
  [[nodiscard]] Expr runs() const {
    Expr all = boolean(true);
    for (const Header& loop : band_) all = both(all, is_entered(*model_, loop));
    return all;
  }

  // The iterations of a new loop.
  [[nodiscard]] Polynomial length(std::size_t loop) const {
    return sides_[loop].bound - sides_[loop].first;
  }

  // `capacities` has, for each loop but the last, room for the points of the loops inside it.
  Block build(const Stmt& nest, Block body, const Numbers& capacities) {
    add_counters();
    Block buffers;
    Block step;
    for (const Window& window : windows_) slide(window, capacities, buffers, step, body);
    modify(step, [&](Stmt& stmt) {
      if (!stmt.as<Loop>()) stmt.location = nest.location;
    });
    substitute_counters(body, old_counters_);
    Expr is_full = boolean(true);
    for (const HaloSide& side : sides_)
      if (side.warm_up > 0)
        is_full = both(is_full, test(Op::GreaterEqual, side, side.first + side.warm_up));
    step.push_back({If{is_full, std::move(body), {}}, nest.location});
    for (std::size_t loop = band_.size(); loop-- > 0;) {
      const HaloSide& side = sides_[loop];
      const Type& type = side.counter->type;
      step = {{Loop{side.counter->symbol, side.first.expr(type), side.bound.expr(type), integer(1),
                    std::move(step)},
               nest.location}};
    }
    step[0].as<Loop>()->merged = nest.as<Loop>()->merged;
    step[0].as<Loop>()->notes = nest.as<Loop>()->notes;
    for (const Window& window : windows_) add_note(*step[0].as<Loop>(), describe(window));
    buffers.push_back(std::move(step[0]));
    return buffers;
  }

  [[nodiscard]] std::string describe(const Window& window) const {
    std::string shape;
    for (std::size_t loop = 0; loop < band_.size(); ++loop)
      shape += (loop > 0 ? "x" : "") + std::to_string(window.extent(loop));
    return (*region_)[window.field].name + " slides through a window of " + shape;
  }

 private:
  struct HaloSide {
    std::int64_t lead = 0;  // Of the new counter over the old.
    std::int64_t warm_up = 0;
    Polynomial first;
    Polynomial bound;
    Expr counter;
  };

  void add_counters() {
    for (std::size_t loop = 0; loop < band_.size(); ++loop) {
      HaloSide& side = sides_[loop];
      const Symbol& old = (*region_)[band_[loop].counter];
      // The new bounds lie beyond the source's, where an int might overflow.
      const auto fits_int = [&](const Polynomial& bound) {
        return old.type == int_type() && (bound.as_constant() || bound.as_symbol()) &&
               bound.expr()->type == int_type();
      };
      const Type type = fits_int(side.first) && fits_int(side.bound) ? int_type() : wide_type();
      side.counter =
          region_->read(region_->add({.name = old.name, .type = type, .role = Role::Counter}));
      old_counters_[band_[loop].counter] = offset_by(side.counter, -side.lead);
    }
  }

  static Expr test(Op op, const HaloSide& side, const Polynomial& limit) {
    return binary(op, side.counter, limit.expr(side.counter->type));
  }

  // Whether some point of the source reads the element that the window is about to take.
  [[nodiscard]] Expr is_wanted(const Window& window) const {
    Expr wanted = boolean(false);
    for (const auto& [low, high] : patches_of(window.offsets)) {
      Expr within = boolean(true);
      for (std::size_t loop = 0; loop < band_.size(); ++loop) {
        const HaloSide& side = sides_[loop];
        if (const std::int64_t late = side.warm_up + low[loop] - window.most[loop]; late > 0)
          within = both(within, test(Op::GreaterEqual, side, side.first + late));
        if (const std::int64_t early = window.most[loop] - high[loop]; early > 0)
          within = both(within, test(Op::Less, side, side.bound - early));
      }
      wanted = either(wanted, within);
    }
    return wanted;
  }

  [[nodiscard]] Expr newest_element(const Window& window) const {
    Index index;
    for (const Polynomial& centre : window.centre) index.push_back(centre.expr());
    Substitution ahead;
    for (std::size_t loop = 0; loop < band_.size(); ++loop)
      ahead[band_[loop].counter] =
          offset_by(sides_[loop].counter, window.most[loop] - sides_[loop].lead);
    Block holder = {{Assert{region_->read(window.field, index)}}};
    substitute_counters(holder, ahead);
    return holder[0].as<Assert>()->condition;
  }

  // Where the current point is among those of the loops inside `loop`.
  [[nodiscard]] Expr position_within(std::size_t loop) const {
    Expr position;
    for (std::size_t inner = loop + 1; inner < band_.size(); ++inner) {
      const Polynomial along = Polynomial(sides_[inner].counter) - sides_[inner].first;
      position = inner == loop + 1
                     ? along.expr()
                     : along.added_to(binary(Op::Multiply, position, length(inner).expr()));
    }
    return position;
  }

  // Loops over the indices below `lengths`. The last one goes down if `descends`.
  Block over(const Numbers& lengths, bool descends, const std::function<Block(Index)>& inside,
             Index index = {}) {
    if (index.size() == lengths.size()) return inside(index);
    const std::int64_t length = lengths[index.size()];
    const bool down = descends && index.size() + 1 == lengths.size();
    if (length == 1) {
      index.push_back(integer(0));
      return over(lengths, descends, inside, index);
    }
    static const std::array names = {"column", "row", "plane"};
    const SymbolId counter =
        region_->add({.name = names.at(band_.size() - 1 - index.size()), .role = Role::Counter});
    index.push_back(region_->read(counter));
    return {{Loop{counter, integer(down ? length - 1 : 0), integer(down ? 0 : length),
                  integer(down ? -1 : 1), over(lengths, descends, inside, index)}}};
  }

  void slide(const Window& window, const Numbers& capacities, Block& buffers, Block& step,
             Block& body) {
    const Symbol& field = (*region_)[window.field];
    Numbers extents;
    Index newest;
    for (std::size_t loop = 0; loop < band_.size(); ++loop) {
      extents.push_back(window.extent(loop));
      newest.push_back(integer(extents.back() - 1));
    }
    const Registers cells(*region_, field.name + "_window", field.type, extents);
    buffers.push_back(cells.declaration());
    const auto append = [&](const Block& stmts) {
      step.insert(step.end(), stmts.begin(), stmts.end());
    };
    // The cell that is `later` places on along the index's last axis, and newest along the rest.
    const auto cell = [&](Index index, std::int64_t later) {
      index.back() = offset_by(index.back(), later);
      index.insert(index.end(), newest.begin() + std::ssize(index), newest.end());
      return cells.at(index);
    };
    const auto all_but_newest = [&](std::size_t loop) {
      Numbers lengths(extents.begin(), extents.begin() + static_cast<std::ptrdiff_t>(loop) + 1);
      --lengths.back();
      return lengths;
    };

    const std::size_t start = step.size();
    if (extents.back() > 1)
      append(over(all_but_newest(band_.size() - 1), false, [&](const Index& index) {
        return Block{{Assign{cell(index, 0), cell(index, 1)}}};
      }));
    const Stmt fetch = {Assign{cells.at(newest), newest_element(window)}};
    const Expr wanted = is_wanted(window);
    step.push_back(constant_value(wanted) == 1 ? fetch : Stmt{If{wanted, {fetch}, {}}});
    for (std::size_t loop = 0; loop + 1 < band_.size(); ++loop) {
      if (extents[loop] == 1) continue;
      Numbers lengths = all_but_newest(loop);
      lengths.push_back(capacities[loop]);
      const Registers delay(*region_,
                            field.name + (loop + 2 == band_.size() ? "_lines" : "_planes"),
                            field.type, lengths);
      buffers.push_back(delay.declaration());
      append(over(all_but_newest(loop), true, [&](const Index& index) {
        Index slot = index;
        slot.push_back(position_within(loop));
        return Block{{Assign{cell(index, 0), delay.at(slot)}},
                     {Assign{delay.at(slot), cell(index, 1)}}};
      }));
    }
    step[start].comment = "Slide " + field.name + "_window along by one element.";
    redirect(window, cells, body);
  }

  void redirect(const Window& window, const Registers& cells, Block& body) const {
    const Rewriter to_cell = [&](const Expr& node) {
      if (node->op != Op::Read || node->symbol != window.field) return node;
      const auto tap = tap_of(*model_, band_, node->operands);
      if (!window.holds(node->symbol, tap)) return node;
      Index index;
      for (std::size_t loop = 0; loop < band_.size(); ++loop)
        index.push_back(integer(tap->offset[loop] - window.least[loop]));
      return cells.at(index);
    };
    modify(body, [&](Stmt& stmt) {
      auto* store = stmt.as<Assign>();
      if (!store) {
        for (Expr* expr : expressions(stmt)) *expr = rewrite(*expr, to_cell);
        return;
      }
      Index index = store->target->operands;
      for (Expr& subscript : index) subscript = rewrite(subscript, to_cell);
      *store = {store->target.with(index), rewrite(store->value, to_cell)};
    });
  }

  Region* region_;
  Model* model_;
  Band band_;
  std::vector<Window> windows_;
  std::vector<HaloSide> sides_;
  Substitution old_counters_;
};

class Slider {
 public:
  Slider(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(Block& block, const Scope& scope) {
    for (Stmt& stmt : block) {
      if (stmt.as<Call>() || (stmt.as<Loop>() && stream(stmt, scope))) continue;
      const auto inner = blocks(stmt);
      for (std::size_t side = 0; side < inner.size(); ++side)
        run(*inner[side], inside(scope, stmt, side));
    }
  }

 private:
  Verdict may_stream(const std::vector<const Loop*>& nest) {
    for (const Loop* loop : nest) {
      const std::string& name = (*region_)[loop->counter].name;
      if (Verdict free = has_free_header(dependences_.model(), *loop); !free) return free;
      if (constant_value(loop->step) != 1 || !has_signed_header(*region_, *loop))
        return Verdict::no(name + " is not a signed counter that goes up by 1");
      for (const Loop* outer : nest)
        if (header_mentions(*loop, outer->counter))
          return Verdict::no("the bounds of " + name + " depend on another counter");
    }
    bool has_call = false;
    visit(nest.back()->body, [&](const Stmt& stmt) { has_call = has_call || stmt.as<Call>(); });
    // An assertion may be what keeps a read within its array.
    if (has_call || has_effects(nest.back()->body))
      return Verdict::no("the loop holds a call or an assertion");
    return {};
  }

  Verdict may_slide(const Window& window, const Band& band, const std::vector<Access>& body,
                    const Scope& scope) {
    std::int64_t registers = 1;
    for (std::size_t loop = 0; loop < band.size(); ++loop)
      if (window.extent(loop) > widest_window ||
          (registers *= window.extent(loop)) > most_registers)
        return Verdict::no("its reads are too far apart");
    std::vector<Access> stores;
    std::vector<Access> taps;
    for (const Access& access : body) {
      if (access.write)
        stores.push_back(access);
      else if (window.holds(access.symbol, tap_of(dependences_.model(), band, access.index)))
        taps.push_back(access);
    }
    return dependences_.no_flow(stores, taps, scope);
  }

  // Sizes the buffers, and adds the checks that they are large enough to `checks`.
  std::optional<Numbers> capacities_for(const Stream& stream, std::size_t depth, const Scope& scope,
                                        std::vector<Check>& checks) {
    Model& model = dependences_.model();
    const Scope running = under(scope, stream.runs());
    Numbers capacities(depth - 1);
    Index lengths;
    for (std::size_t loop = depth - 1; loop > 0; --loop) {
      const auto most = upper_bound(model, running, stream.length(loop).expr(wide_type()));
      if (!most || reads_setting(*region_, *most)) return {};
      lengths.push_back(safe_expr(Polynomial(*most)));
      const std::string what = lengths.size() == 1 ? "row" : "plane";
      const Expr room = integer(context_->option("max_" + what));
      Expr points = lengths[0];
      Expr fits = binary(Op::LessEqual, lengths.back(), room);
      // Each factor is tested first, so that the product cannot overflow.
      if (lengths.size() > 1) {
        points = binary(Op::Multiply, convert(lengths[1], wide_type()), lengths[0]);
        fits = both(fits, binary(Op::LessEqual, points, room));
      }
      if (const auto known = constant_value(points)) {
        if (*known < 1 || *known > *constant_value(room)) return {};
        capacities[loop - 1] = *known;
        continue;
      }
      capacities[loop - 1] = *constant_value(room);
      Expr reached = model.entry_condition(running).value_or(boolean(true));
      if (reads_setting(*region_, reached)) reached = boolean(true);
      checks.push_back({either(negation(reached), fits), "a " + what + " has more than the " +
                                                             std::to_string(capacities[loop - 1]) +
                                                             " elements of its buffers"});
    }
    return capacities;
  }

  // If it does not, the loops inside are tried by themselves.
  bool stream(Stmt& stmt, const Scope& scope) {
    Model& model = dependences_.model();
    std::vector<const Loop*> nest;
    Band band;
    Scope points = scope;
    for (const Loop* loop = stmt.as<Loop>(); loop; loop = only_inner_loop(*loop)) {
      nest.push_back(loop);
      points = inside(points, band.emplace_back(header(*loop)));
    }
    const Block& body = nest.back()->body;
    if (has_loop(body) || nest.size() > (context_->option("max_plane") > 0 ? 3U : 2U)) return false;

    const std::vector<Access> all = accesses(*region_, body, points);
    std::vector<Window> windows = windows_of(model, band, all, points);
    const auto refuse = [&](const std::string& what, const std::string& reason) {
      context_->refused(stmt.location, "no window " + what + "along " +
                                           (*region_)[band[0].counter].name + ": " + reason);
      return false;
    };
    const auto needs_band = [](const Window& window) { return window.extent(0) > 1; };
    if (std::ranges::none_of(windows, needs_band)) return false;
    Verdict verdict = may_stream(nest);
    if (!verdict) return refuse("", *verdict.refusal);
    std::erase_if(windows, [&](const Window& window) {
      const Verdict own = may_slide(window, band, all, scope);
      if (own)
        verdict &= own;
      else
        refuse("on " + (*region_)[window.field].name + " ", *own.refusal);
      return !own;
    });
    if (std::ranges::none_of(windows, needs_band)) return false;

    Stream stream(*region_, model, band, windows);
    std::vector<Check> checks;
    const auto capacities = capacities_for(stream, band.size(), scope, checks);
    if (!capacities) return refuse("", "the buffers are too small, or their need is not known");
    region_->assumptions.add(verdict.assumptions);
    for (const Check& check : checks)
      if (std::ranges::count(region_->checks, check.condition, &Check::condition) == 0)
        region_->checks.push_back(check);
    for (const Window& window : windows) context_->applied(stmt.location, stream.describe(window));
    Block streamed = stream.build(stmt, body, *capacities);
    stmt.node = If{simplified(model, stream.runs(), scope), std::move(streamed), {}};
    return true;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

const bool sliding_windows_added = add_pass({
    .name = "SlidingWindows",
    .summary = "Streams a stencil's inputs through line buffers, so that each element is read once",
    .stage = Stage::Oir,
    .options = {{"max_row", 2048, 2, 1 << 16, "Elements in a line buffer"},
                {"max_plane", 16384, 0, 1 << 18, "Elements in a plane's buffer; 0 for none"}},
    .run = [](Region& region,
              Context& context) { Slider(region, context).run(region.body, nullptr); },
    // No other pass should rewrite the streams.
    .schedules = true,
});

}  // namespace
}  // namespace hls::windows
