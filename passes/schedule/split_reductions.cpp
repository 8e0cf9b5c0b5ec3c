// Cuts a loop that only reductions keep sequential into chunks, each with its own partial results.
//
//   for (j ...)                           for (j_chunk ...) {
//     if (a[j] < least)                     double least_part = inf;
//       least = a[j];               =>      for (j in chunk) if (a[j] < least_part) ...
//                                           least_parts[chunk] = least_part;
//                                         }
//                                         for (chunk ...) least = min(least, least_parts[chunk]);
//
// Legal when the loop is otherwise parallel and no store or read reaches the scalars by another
// name. The chunks depend on the loop's length alone and are combined in order, so minima and
// maxima keep their signed zeros and NaNs, and a sum has the same bits for any number of threads.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/partial_results.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t max_chunks = 256;
constexpr std::int64_t least_row_chunk = 2048;

class Chunker {
 public:
  Chunker(Region& region, Model& model, Stmt loop, const Scope& scope)
      : region_(&region), location_(loop.location) {
    const Header whole = header(*loop.as<Loop>());
    const Expr length = trip_count(whole);
    const std::int64_t least = has_loop(loop.as<Loop>()->body) ? 1 : least_row_chunk;
    chunks_ = strip_mine(region, std::move(loop), "chunk");
    const Loop& chunks = *chunks_.as<Loop>();
    inner().promised = false;
    region[chunks.step->symbol].definition = binary(
        Op::Max,
        binary(Op::Add, binary(Op::Divide, *upper_bound(model, scope, length), integer(max_chunks)),
               integer(1)),
        integer(least));
    number_ = binary(Op::Divide,
                     (Polynomial(region.read(chunks.counter)) - Polynomial(whole.first)).expr(),
                     chunks.step);
    const SymbolId counter =
        region.add({.name = "chunk", .type = wide_type(), .role = Role::Counter});
    combine_ = {counter, integer(0), trip_count(header(chunks)), integer(1)};
    combine_.notes = {"the chunks' results are combined"};
  }

  void add(SymbolId scalar, const Reduction& reduction) {
    const PartialResult part(*region_, scalar, reduction, inner().body);
    std::vector<Expr> stored;
    for (const Declare& variable : part.variables()) stored.push_back(keep(variable));
    combine_.body.push_back(part.fold(stored, location_));
  }

  Block finish() {
    declarations_.push_back(std::move(chunks_));
    declarations_.push_back({std::move(combine_), location_});
    return std::move(declarations_);
  }

 private:
  Loop& inner() {
    return *std::ranges::find_if(chunks_.as<Loop>()->body, [](const Stmt& s) {
              return s.as<Loop>();
            })->as<Loop>();
  }

  // Declares a chunk's own variable. Returns where the combining loop finds its last value.
  Expr keep(const Declare& variable) {
    const Symbol& part = (*region_)[variable.symbol];
    const SymbolId all = add_buffer(*region_, part.name + "s", part.type, {integer(max_chunks)});
    declarations_.push_back({Declare{all, std::nullopt}, location_});
    Block& body = chunks_.as<Loop>()->body;
    body.insert(body.begin(), {variable, location_});
    body.push_back(
        {Assign{region_->read(all, {number_}), region_->read(variable.symbol)}, location_});
    return region_->read(all, {region_->read(combine_.counter)});
  }

  Region* region_;
  Location location_;
  Stmt chunks_;
  Loop combine_;
  Block declarations_;
  Expr number_;
};

class ReductionSplitter {
 public:
  ReductionSplitter(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      if (loop && (loop->schedule.threads || loop->schedule.in_lanes ||
                   (!is_short(*loop) && dependences_.is_parallel(*loop, scope))))
        continue;
      if (loop && split(block, n, scope)) continue;
      const auto inner = blocks(block[n]);
      for (std::size_t side = 0; side < inner.size(); ++side)
        run(*inner[side], inside(scope, block[n], side));
    }
  }

 private:
  bool split(Block& block, std::size_t n, const Scope& scope) {
    const Loop& loop = *block[n].as<Loop>();
    Model& model = dependences_.model();
    // A row inside other loops is too short to be worth its chunks.
    const bool is_row = !has_loop(loop.body) && loops(scope).size() > 1;
    if (is_row || is_short(loop) || !has_plain_header(model, loop) ||
        constant_value(loop.step) != 1 || !upper_bound(model, scope, trip_count(header(loop))))
      return false;
    const auto [found, verdict] = find_reductions(dependences_, loop, scope);
    if (found.empty()) return false;
    std::vector<std::string> names;
    names.reserve(found.size());
    for (const auto& [scalar, reduction] : found) names.push_back((*region_)[scalar].name);
    const std::string subject = fmt::format("the {} loop reduces {}", (*region_)[loop.counter].name,
                                            fmt::join(names, ", "));
    if (!verdict) {
      context_->refused(block[n].location, fmt::format("{}, but {}", subject, *verdict.refusal));
      return false;
    }
    context_->applied(block[n].location, subject + " in chunks, which are combined in order");
    region_->assumptions.add(verdict.assumptions);
    add_note(*block[n].as<Loop>(), fmt::format("{} reduced in chunks", fmt::join(names, ", ")));
    Chunker chunker(*region_, model, std::move(block[n]), scope);
    for (const auto& [scalar, reduction] : found) chunker.add(scalar, reduction);
    replace(block, n, chunker.finish());
    return true;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

const bool split_reductions_added =
    add_pass({"SplitReductions",
              "Makes loops with minima, maxima and sums parallel, in chunks of a fixed size",
              Stage::Oir,
              {},
              [](Region& region, Context& context) {
                ReductionSplitter(region, context).run(region.body, nullptr);
              }});

}  // namespace
}  // namespace stencilcc::passes
