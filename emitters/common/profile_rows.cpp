#include "emitters/common/profile_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "emitters/common/function.h"
#include "emitters/common/source_lines.h"
#include "ir/analysis/extents.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

// One block of a statement.
struct Turn {
  const Stmt* stmt = nullptr;
  const Block* block = nullptr;
  bool operator==(const Turn&) const = default;
};

// A nest of the tuned code.
struct Piece {
  const Stmt* nest = nullptr;
  std::vector<Turn> way;       // From the top of the region.
  std::set<SymbolId> visible;  // The local variables that are declared before it.
};

// The pieces that do the work of the same lines.
struct Row {
  SourceLines own;  // Where they stand.
  SourceLines all;  // With what was fused into them.
  std::vector<Piece> pieces;
};

void find_pieces(const Block& block, Piece here, const std::set<SymbolId>& nests,
                 std::vector<Piece>& found) {
  for (const Stmt& stmt : block) {
    if (const auto* declare = stmt.as<Declare>()) here.visible.insert(declare->symbol);
    if (stmt.as<Loop>() && nests.contains(stmt.as<Loop>()->counter)) {
      found.emplace_back(here).nest = &stmt;
      continue;
    }
    for (const Block* inner : blocks(stmt)) {
      here.way.push_back({&stmt, inner});
      find_pieces(*inner, here, nests, found);
      here.way.pop_back();
    }
  }
}

bool exclude_each_other(const Piece& a, const Piece& b) {
  const auto [one, other] = std::ranges::mismatch(a.way, b.way);
  return one != a.way.end() && other != b.way.end() && one->stmt == other->stmt;
}

// Two versions of a nest stay apart, and so do two nests that only recompute the same producer.
std::vector<Row> rows_of(const std::vector<Piece>& pieces) {
  std::vector<Row> rows;
  for (const Piece& piece : pieces) {
    Row row{SourceLines(piece.nest->location), SourceLines(*piece.nest), {}};
    const auto excludes = [&](const Piece& other) { return exclude_each_other(piece, other); };
    const auto related = std::ranges::stable_partition(rows, [&](const Row& old) {
      return (!old.own.overlaps(row.all) && !old.all.overlaps(row.own)) ||
             std::ranges::all_of(old.pieces, excludes);
    });
    for (const Row& old : related) {
      row.own.add(old.own);
      row.all.add(old.all);
      std::ranges::copy(old.pieces, std::back_inserter(row.pieces));
    }
    row.pieces.push_back(piece);
    rows.erase(related.begin(), related.end());
    rows.push_back(std::move(row));
  }
  return rows;
}

// Takes the source's statements for one execution of a row: the loops that are around all its
// pieces are opened, and their counters become parameters.
class Excerpt {
 public:
  Excerpt(const Region& source, const Region& tuned, const Row& row, const Piece& piece)
      : tuned_(&tuned), piece_(&piece), lines_(&row.all), region_(source) {
    std::span<const Turn> around = piece.way;
    for (const Piece& other : row.pieces)
      around = {around.begin(), std::ranges::mismatch(around, other.way).in1};
    std::size_t whiles = 0;
    for (const Turn& turn : around) {
      if (const auto* loop = turn.stmt->as<Loop>()) outer_counters_.push_back(loop->counter);
      if (turn.stmt->as<While>()) ++whiles;
    }
    region_.body = cut(source.body, whiles);
    // The piece is only reached where a condition around all of it holds.
    while (region_.body.size() == 1 && region_.body[0].as<If>()) {
      If branch = *region_.body[0].as<If>();
      if (!branch.then_body.empty() && !branch.else_body.empty()) break;
      region_.body = std::move(branch.then_body.empty() ? branch.else_body : branch.then_body);
    }
    for (const SymbolId id : source.ids()) {
      const bool is_parameter =
          counters_.contains(id) || (!source[id].is_field() && piece.visible.contains(id));
      if (is_parameter || holds_results(source, id)) region_[id].role = Role::External;
    }
  }

  [[nodiscard]] Work work() const {
    const Work whole = count_work(region_);
    return {share_of(whole.bytes), share_of(whole.flops)};
  }

 private:
  // A local buffer that takes turns with the user's is no work space.
  static bool holds_results(const Region& source, SymbolId id) {
    return source[id].is_field() && source[id].is_temporary() &&
           std::ranges::any_of(swap_group(source, id),
                               [&](SymbolId other) { return !source[other].is_temporary(); });
  }

  Block cut(const Block& block, std::size_t whiles) {
    Block kept;
    for (Stmt stmt : block) {
      const bool opens_while = stmt.as<While>() && whiles > 0;
      const std::vector<Block*> inner = blocks(stmt);
      for (Block* body : inner) *body = cut(*body, opens_while ? whiles - 1 : whiles);
      if (inner.empty() ? !lines_->contains(stmt.location.line)
                        : std::ranges::all_of(inner, &Block::empty))
        continue;
      if (opens_while || (stmt.as<Loop>() && open(stmt.as<Loop>()->counter)))
        std::ranges::move(*inner[0], std::back_inserter(kept));
      else
        kept.push_back(std::move(stmt));
    }
    return kept;
  }

  // A loop that was copied or fused has another counter of the same name.
  bool open(SymbolId counter) {
    const auto same = std::ranges::find(outer_counters_, region_[counter].name,
                                        [&](SymbolId id) { return (*tuned_)[id].name; });
    if (same == outer_counters_.end()) return false;
    counters_[counter] = tuned_->read(*same);
    return true;
  }

  // Any other loop around the piece shares the work among its iterations, unless it only cuts an
  // opened loop into tiles.
  [[nodiscard]] std::optional<Expr> share_of(const std::optional<Expr>& whole) const {
    if (!whole) return std::nullopt;
    Expr share = substitute(*whole, counters_);
    std::vector<Expr> opened_starts;
    for (const Turn& turn : std::views::reverse(piece_->way)) {
      const auto* loop = turn.stmt->as<Loop>();
      if (!loop) continue;
      const auto has_counter = [&](const Expr& expr) { return mentions(expr, loop->counter); };
      if (std::ranges::any_of(counters_, has_counter, &Substitution::value_type::second))
        opened_starts.push_back(loop->first);
      else if (std::ranges::none_of(opened_starts, has_counter))
        share = binary(Op::Divide, share, trip_count(header(*loop)));
    }
    return share;
  }

  const Region* tuned_;
  const Piece* piece_;
  const SourceLines* lines_;
  Region region_;
  std::vector<SymbolId> outer_counters_;
  Substitution counters_;  // The tuned code's counter for each of the source's that is opened.
};

}  // namespace

std::map<SymbolId, ProfiledNest> profile_rows(const Region& source, const Region& tuned,
                                              const std::set<SymbolId>& nests) {
  std::vector<Piece> pieces;
  find_pieces(tuned.body, {}, nests, pieces);
  std::map<SymbolId, ProfiledNest> result;
  for (Row& row : rows_of(pieces)) {
    // The least guarded piece is the surest to run.
    std::ranges::stable_sort(row.pieces, {}, [](const Piece& piece) { return piece.way.size(); });
    std::vector<const Piece*> counted;
    for (const Piece& piece : row.pieces) {
      ProfiledNest& nest = result[piece.nest->as<Loop>()->counter];
      nest.lines = row.all.text();
      const auto excludes = [&](const Piece* other) { return exclude_each_other(piece, *other); };
      if (!std::ranges::all_of(counted, excludes)) continue;
      counted.push_back(&piece);
      nest.work = Excerpt(source, tuned, row, piece).work();
    }
  }
  return result;
}

std::string print_profile_start(const std::string& profile, const Profiling& profiling) {
  const Region& source = profiling.source;
  Location place = source.body.empty() ? source.location : source.body.front().location;
  for (const Stmt& stmt : source.body)
    place.last_line = std::max({place.last_line, stmt.location.line, stmt.location.last_line});
  return fmt::format("STENCIL_PROFILE({}, {}, {}, {});\n", profile, watch_name,
                     c_string(profiling.file), c_string(SourceLines(place).text()));
}

std::string print_amount(const std::optional<Expr>& amount, const ExpressionPrinter& print) {
  // The formulas are the source's, with the user's names for constants and types.
  const auto closed = [&](const Expr& node) {
    if (node->op == Op::Constant && node->value)
      return integer(*node->value, built_in(node->type, true));
    Node copy = *node;
    copy.type = built_in(copy.type, true);
    return Expr(std::move(copy));
  };
  return amount ? print.value(rewrite(*amount, closed)) : "STENCIL_UNKNOWN_WORK";
}

std::string print_nest_start(const std::string& profile, const ProfiledNest& nest,
                             const ExpressionPrinter& print) {
  if (!nest.work) return fmt::format("stencil_resume_nest({}, \"{}\")", profile, nest.lines);
  return fmt::format("stencil_start_nest({}, \"{}\", /*bytes=*/{}, /*flops=*/{})", profile,
                     nest.lines, print_amount(nest.work->bytes, print),
                     print_amount(nest.work->flops, print));
}

}  // namespace stencilcc::emitters
