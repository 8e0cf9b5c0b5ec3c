#include "passes/cpu/line_choice.h"

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

std::size_t rank_of(const RowTraffic& traffic) {
  return traffic.leads.empty() ? 0 : traffic.leads[0]->operands.size();
}

// A field that is read again should stay near. A loop that does much for each field does not wait
// for memory.
bool should_stream(const Region& region, const Loop& loop, const RowTraffic& traffic) {
  constexpr std::int64_t most_operations = 40;
  const auto& store = traffic.last_store;
  return store && !traffic.level_step && std::ranges::count(traffic.leads, *store) > 0 &&
         region[(*store)->symbol].role == Role::External &&
         !uses(region.body).read.contains((*store)->symbol) &&
         cost(loop.body) <= most_operations * std::ssize(traffic.leads);
}

// The processor's own prefetcher keeps up with a loop that does little else, but does not follow it
// from plane to plane.
bool should_prefetch(const Loop& loop, const RowTraffic& traffic, bool streams,
                     std::int64_t least_operations) {
  const std::int64_t fields = std::ssize(traffic.leads);
  if (rank_of(traffic) < 2 || traffic.is_revisited || fields <= (streams ? 1 : 0)) return false;
  if (traffic.level_step && rank_of(traffic) > 2) least_operations /= 3;
  return (traffic.level_step || !traffic.is_part_of_row) &&
         cost(loop.body) >= least_operations * fields;
}

// Ends that are not whole vectors cost more than shifts gain, unless the rows are long. Line
// buffers leave few loads to gain from, and our own arrays are placed so that none stalls.
bool should_shift(const Region& region, const RowTraffic& traffic, std::int64_t most_shifts) {
  const auto& store = traffic.last_store;
  return store && !is_our_array(region, *store) && !traffic.trailing.empty() &&
         std::ssize(traffic.trailing) <= most_shifts &&
         (traffic.repeatable || (*store)->operands.size() <= 2) &&
         std::ranges::all_of(traffic.trailing, [&](const Trailing& read) {
           return read.element->type.bits == (*store)->type.bits &&
                  !is_our_array(region, read.element);
         });
}

}  // namespace

LineChoice choose_lines(const Region& region, const Loop& loop, const RowTraffic& traffic,
                        bool is_twin, const Context& context) {
  if (traffic.rows > context.option("most_rows")) {
    // They are more than the processor's own prefetcher follows, but most are aligned if the store
    // is.
    // Each stream takes one more register, and few are left.
    constexpr std::int64_t most_streams = 6;
    const bool prefetches =
        !is_twin && std::ssize(traffic.leads) <= most_streams &&
        should_prefetch(loop, traffic, false, context.option("least_operations"));
    return {.prefetches = prefetches,
            .aligns = traffic.repeatable && traffic.last_store &&
                      !is_our_array(region, *traffic.last_store),
            .is_crowded = true};
  }
  if (is_twin) return {};
  LineChoice choice;
  choice.shifts = should_shift(region, traffic, context.option("most_shifts"));
  // An ordinary store to a line that has just been streamed waits for memory. So the short rows of
  // a 3-D field either stream, or have the overlapping ends that shifts need.
  const bool has_short_rows = rank_of(traffic) > 2;
  choice.streams = context.option("stream") != 0 && !(has_short_rows && choice.shifts) &&
                   should_stream(region, loop, traffic);
  choice.overlaps_ends = choice.shifts || !choice.streams;
  choice.prefetches =
      should_prefetch(loop, traffic, choice.streams, context.option("least_operations"));
  choice.aligns = choice.streams || choice.shifts;
  return choice;
}

}  // namespace stencilcc::passes
