// Tiles a nest, and has each tile compute the temporaries that it reads, halo included.
//
//   for (i ...) t[i] = f(a, i);                  for (i_tile ...) {
//   for (i ...) b[i] = t[i - 1] + t[i + 1]; =>     double t[32 + 2];
//                                                  for (i in the tile and its halo) t[...] = f(a,
//                                                  i); for (i in the tile) b[i] = t[...] + t[...];
//                                                }
//
// Legal when one nest stores the temporary and nothing else, only the tiles read it, at constant
// offsets, and nothing from that nest on changes its inputs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/lifetimes.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"
#include "passes/rewrites/windows.h"
#include "passes/transformations/bands.h"
#include "passes/transformations/tiling.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// A number c such that the value is at least (`side` is Max), or at most (Min), the tile's start +
// c.
std::optional<std::int64_t> limit_of(const Expr& value, Op side, const Expr& start,
                                     const Scope& scope) {
  if (const auto distance = constant_difference(value, start)) return distance;
  const Polynomial sum(value);
  const Polynomial rest = sum - sum.constant_term();
  if (rest.terms().size() != 1 || rest.degree() != 1 || rest.terms().begin()->second != 1)
    return std::nullopt;
  const Expr& atom = rest.terms().begin()->first[0];
  std::vector<Expr> limits = atom->op == side ? atom->operands : std::vector<Expr>();
  for (const Header& loop : loops(scope))
    if (rest.as_symbol() == loop.counter)
      limits = {(side == Op::Max) != runs_backward(loop.step) ? loop.first : last_value(loop)};
  std::optional<std::int64_t> best;
  for (const Expr& limit : limits)
    if (const auto own = limit_of(limit, side, start, scope))
      best = side == Op::Max ? std::max(*own, best.value_or(*own))
                             : std::min(*own, best.value_or(*own));
  return best ? std::optional(*best + sum.constant_term()) : std::nullopt;
}

// The part of an axis that one tile reads.
std::optional<BufferAxis> part_read(const std::vector<Access>& reads, std::size_t axis,
                                    const Expr& start) {
  constexpr std::int64_t longest = 1 << 14;
  std::set<std::int64_t> ends;
  for (const Access& read : reads) {
    for (const Op side : {Op::Max, Op::Min}) {
      const auto limit = limit_of(read.index[axis], side, start, read.scope);
      if (!limit || std::abs(*limit) > longest) return std::nullopt;
      ends.insert(*limit);
    }
  }
  return BufferAxis{axis, wide(Polynomial(start) + *ends.begin()),
                    integer(*ends.rbegin() - *ends.begin() + 1)};
}

class ComputeAt {
 public:
  ComputeAt(Edit& edit, const Lifetime& lifetime, SymbolId field, std::vector<Loop*> tiles)
      : edit_(&edit),
        lifetime_(lifetime),
        field_(field),
        tiles_(std::move(tiles)),
        producer_{lifetime.statements()[0]} {
    for (Access& access : accesses(edit.region, producer_, lifetime.scope))
      (access.write ? stores_ : inputs_).push_back(std::move(access));
  }

  // Moves the nest that stores the field to the start of a tile.
  Verdict run() {
    Verdict verdict = may_move();
    std::map<std::size_t, BufferAxis> axes;
    for (const Loop* tiles : tiles_)
      if (verdict) verdict &= narrow(header(*tiles), axes);
    // With a halo, the result is no longer made from the inputs at its own point alone.
    if (in_place_ && !has_halo_)
      verdict &= Verdict::no(*in_place_ + " could no longer be one array");

    for (std::size_t axis = 0; verdict && axis < edit_->region[field_].axes.size(); ++axis) {
      const auto part = axes.contains(axis)
                            ? axes.at(axis)
                            : stored_part(edit_->dependences.model(), stores_, axis);
      if (!part) return Verdict::no("it is not known how large it is");
      axes.emplace(axis, *part);
    }
    std::erase_if(axes, [](const auto& entry) { return constant_value(entry.second.length) == 1; });
    std::vector<Expr> lengths;
    lengths.reserve(axes.size());
    for (const auto& [axis, part] : axes) lengths.push_back(part.length);
    if (!edit_->allows(verdict)) return verdict;

    Region& region = edit_->region;
    const Symbol& old = region[field_];
    const SymbolId buffer = axes.empty() ? region.add({.name = old.name, .type = old.type})
                                         : add_buffer(region, old.name, old.type, lengths);
    Block& body = tiles_.back()->body;
    body.insert(body.begin(),
                {{Declare{buffer, std::nullopt}, producer_[0].location}, producer_[0]});
    rewrite(body, [&](const Expr& node) {
      if (node->op != Op::Read || node->symbol != field_) return node;
      std::vector<Expr> index;
      index.reserve(axes.size());
      for (const auto& [axis, part] : axes)
        index.push_back((Polynomial(node->operands[axis]) - Polynomial(part.origin)).expr());
      return region.read(buffer, std::move(index));
    });
    tiles_.front()->merged.push_back(producer_[0].location);
    replace(*lifetime_.block, lifetime_.begin, {});
    return {};
  }

 private:
  Verdict may_move() {
    const Region& region = edit_->region;
    const auto is_field = [&](const Access& access) { return access.symbol == field_; };
    if (!std::ranges::all_of(stores_, is_field) || has_effects(producer_) || has_threads(producer_))
      return Verdict::no("the nest that stores it does more than that");
    if (std::ranges::any_of(inputs_, is_field))
      return Verdict::no("its elements depend on each other");
    const std::span<const Stmt> later = lifetime_.statements().subspan(1);
    if (assigned(later).contains(field_)) return Verdict::no("more than one nest stores to it");
    for (const Stmt& stmt : later.first(later.size() - 1))
      if (touches(stmt, field_))
        return Verdict::no(fmt::format("line {} reads it too", stmt.location.line));
    std::vector<Access> stores = accesses(region, later, lifetime_.scope);
    std::erase_if(stores, [](const Access& access) { return !access.write; });
    Verdict verdict = edit_->dependences.no_conflict(stores, inputs_, lifetime_.scope, {});
    in_place_ = forbids_working_in_place(region, verdict, stores, inputs_);
    verdict &= edit_->dependences.separate_from_all(field_);
    return verdict &= edit_->dependences.distinct_elements(field_);
  }

  // Clips the producer to what a tile reads along the axis that these tiles cut.
  Verdict narrow(const Header& tiles, std::map<std::size_t, BufferAxis>& axes) {
    const Region& region = edit_->region;
    const std::vector<Access> reads =
        accesses_to(region, lifetime_.statements().last(1), lifetime_.scope, field_);
    for (std::size_t axis = 0; axis < region[field_].axes.size() && !reads.empty(); ++axis) {
      const auto part =
          axes.contains(axis) ? std::nullopt : part_read(reads, axis, region.read(tiles.counter));
      if (!part) continue;
      axes.emplace(axis, *part);
      has_halo_ = has_halo_ || constant_value(part->length) > std::abs(*constant_value(tiles.step));
      return clip_producer(*part)
                 ? Verdict()
                 : Verdict::no("no one loop stores it along " + region[tiles.counter].name);
    }
    return Verdict::no(fmt::format("its reads do not stay near {}", region[tiles.counter].name));
  }

  bool clip_producer(const BufferAxis& part) {
    const Region& region = edit_->region;
    bool is_clipped = false;
    modify(producer_, [&](Stmt& stmt) {
      auto* loop = stmt.as<Loop>();
      if (!loop || !constant_value(loop->step) || !has_signed_header(region, *loop)) return;
      const auto shift_of = [&](const Access& store) {
        return constant_difference(store.index[part.axis], region.read(loop->counter));
      };
      std::set<SymbolId> own = declared(loop->body);
      own.insert(field_);
      const auto shift = shift_of(stores_[0]);
      if (!shift || !std::ranges::includes(own, assigned(loop->body)) ||
          std::ranges::any_of(stores_,
                              [&](const Access& store) { return shift_of(store) != shift; }))
        return;
      clip(*loop, {part.origin, wide(Polynomial(part.origin) + Polynomial(part.length))}, false,
           *shift);
      is_clipped = true;
    });
    return is_clipped;
  }

  Edit* edit_;
  Lifetime lifetime_;
  SymbolId field_;
  std::vector<Loop*> tiles_;  // Outermost first.
  Block producer_;
  std::vector<Access> stores_;
  std::vector<Access> inputs_;
  std::optional<std::string> in_place_;  // Two fields that a caller may pass one array for.
  bool has_halo_ = false;
};

// The temporaries that the statement reads and an earlier one in its block stores, the latest
// first.
std::vector<SymbolId> handed_to(const Region& region, const Cursor& at) {
  std::vector<SymbolId> fields;
  const std::set<SymbolId> read = uses(at.stmt()).read;
  for (std::size_t n = at.index; n-- > 0;)
    for (const SymbolId id : assigned({&(*at.block)[n], 1}))
      if (read.contains(id) && region[id].is_field() && region[id].is_temporary() &&
          std::ranges::count(fields, id) == 0)
        fields.push_back(id);
  return fields;
}

// The lifetimes of the temporaries that are stored before a nest. They are found before it is
// tiled, when that is far easier, and followed as their first statements move into the tiles.
class Producers {
 public:
  Producers(Edit& edit, const Cursor& reader) : edit_(&edit), end_(reader.index + 1) {
    for (std::size_t n = 0; n < reader.index; ++n) left_.push_back(n);
    const std::set<SymbolId> stored = assigned(std::span(*reader.block).first(reader.index));
    for (const SymbolId field : temporary_fields(edit.region))
      if (stored.contains(field))
        lifetimes_[field] = lifetimes(edit.dependences, edit.region.body, field);
  }

  // `depth` loops at the place go over the tiles.
  Verdict pull(SymbolId field, const Place& place, std::size_t depth) {
    if (!lifetimes_.contains(field)) return Verdict::no("it is swapped, or used in two shapes");
    const Cursor at = edit_->at(place);
    const Lifetimes& all = lifetimes_.at(field);
    const auto latest = std::ranges::find_if(all.found, [&](const Lifetime& each) {
      return each.block == at.block && std::ranges::count(left_, each.begin) > 0;
    });
    if (latest == all.found.end())
      return all.complete ? Verdict::no("no one nest hands it on") : all.complete;
    if (latest->end > end_) return Verdict::no("a later nest uses it too");
    std::vector<Loop*> tiles;
    tiles.reserve(depth);
    for (std::size_t n = 0; n < depth; ++n)
      tiles.push_back(&edit_->at(band_place(*edit_, place, n)).loop());
    const auto producer = std::ranges::find(left_, latest->begin);
    const Lifetime now{at.block, static_cast<std::size_t>(producer - left_.begin()), at.index + 1,
                       at.scope};
    Verdict verdict = ComputeAt(*edit_, now, field, tiles).run();
    if (!verdict) return verdict;
    edit_->region.assumptions.add(all.complete.assumptions);
    left_.erase(producer);
    return verdict;
  }

 private:
  Edit* edit_;
  std::size_t end_;
  std::vector<std::size_t> left_;  // Where the statements before the nest stood at first.
  std::map<SymbolId, Lifetimes> lifetimes_;
};

Verdict tile_with_overlap(Edit& edit, const Place& reader) {
  for (const Loop* loop : band_of(edit.at(reader).loop()))
    if (Verdict plain = has_free_header(edit.dependences.model(), *loop); !plain) return plain;
  if (has_threads(edit.at(reader).statements())) return Verdict::no("a loop inside it has threads");
  Producers producers(edit, edit.at(reader));
  std::size_t depth = 0;
  if (Verdict tiled = tile_band(edit, reader, depth); !tiled) return tiled;
  Place place = reader;
  Names pulled;
  Verdict refusal;
  const auto is_pulled = [&](SymbolId field) {
    const Verdict verdict = producers.pull(field, place, depth);
    if (verdict)
      pulled.insert(pulled.begin(), edit.region[field].name);
    else
      refusal &= Verdict::no(fmt::format("the tiles cannot compute {}: {}", edit.region[field].name,
                                         *verdict.refusal));
    return static_cast<bool>(verdict);
  };
  // Each nest that moves in brings reads of its own.
  while (std::ranges::any_of(handed_to(edit.region, edit.at(place)), is_pulled))
    --place.path.back();
  if (pulled.empty()) return refusal;
  const Cursor at = edit.at(place);
  add_note(at.loop(), fmt::format("each tile computes its own {}", fmt::join(pulled, ", ")));
  simplify(edit.dependences.model(), at.loop().body, inside(at.scope, at.stmt()));
  return {};
}

const bool overlapped_tiling_added = add_transformation(
    {"MapTilingWithOverlap",
     "MapTiling, after which each tile computes the temporaries that it reads, with their halos",
     {{"tile_sizes", Numbers{32}, 0, 4096, "As for MapTiling"}},
     [](Region& region) {
       return loops_where(region, [&](const Cursor& at) { return !handed_to(region, at).empty(); });
     },
     tile_with_overlap});

}  // namespace
}  // namespace stencilcc::passes
