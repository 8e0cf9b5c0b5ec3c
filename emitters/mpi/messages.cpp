#include "emitters/mpi/messages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "emitters/mpi/halos.h"
#include "emitters/mpi/inputs.h"
#include "emitters/mpi/rims.h"
#include "ir/polynomial.h"
#include "ir/text/ranks.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

std::string print_share(const ExpressionPrinter& print, const RankCall& call,
                        const Contribute& share) {
  std::vector<std::string> values;
  values.reserve(share.arguments.size());
  for (const Expr& argument : share.arguments) values.push_back(print.assigned(argument));
  const std::string start = fmt::format("&{}, {}", call.name, share.slot);
  if (share.fold == ReduceOp::ExactSum)
    return fmt::format("stencil_add_term({}, {});\n", start, values[0]);
  if (share.fold < ReduceOp::ExactSum)
    return fmt::format("stencil_add_integer({}, {}, {});\n", start, text::run_time_name(share.fold),
                       values[0]);
  if (values.size() == 2) values.emplace_back("0");
  return fmt::format("stencil_add_run({}, {}, {}, STENCIL_PLACE({}));\n", start, values[0],
                     values[1], fmt::join(values.begin() + 2, values.end(), ", "));
}

// A loop that only hands on a stretch of each of some buffers, whose terms are then added in
// vectors.
std::optional<std::string> print_terms(const Region& region, const ExpressionPrinter& print,
                                       const RankCall& call, const Loop& loop) {
  if (loop.body.empty() || loop.schedule != Schedule() || constant_value(loop.step) != 1)
    return std::nullopt;
  const Polynomial first(loop.first);
  const Polynomial counter(region.read(loop.counter));
  std::string text;
  for (const Stmt& stmt : loop.body) {
    const auto* share = stmt.as<Contribute>();
    if (!share || share->fold != ReduceOp::ExactSum) return std::nullopt;
    const Expr& term = share->arguments[0];
    if (term->op != Op::Read || term->operands.size() != 1 ||
        region[term->symbol].storage != Storage::Stack ||
        Polynomial(term->operands[0]) != counter - first)
      return std::nullopt;
    text += fmt::format("stencil_add_{}s(&{}, {}, &{}, {});\n",
                        term->type.bits == 32 ? "float" : "double", call.name, share->slot,
                        print.value(term.with({integer(0)})),
                        print.assigned(safe_expr(Polynomial(loop.bound) - first)));
  }
  return text;
}

std::string print_combine(const ExpressionPrinter& print, const RankCall& call,
                          const Combine& combine) {
  const std::string result = print.value(combine.results[0]);
  const std::string start = fmt::format("&{}, {}", call.name, combine.slot);
  if (combine.fold == ReduceOp::ExactSum)
    return fmt::format("{} = stencil_combine_terms({});\n", result, start);
  if (combine.fold < ReduceOp::ExactSum)
    return fmt::format("{0} = stencil_combine_integers({1}, {2}, {0});\n", result, start,
                       text::run_time_name(combine.fold));
  return fmt::format("{0} = stencil_combine_runs({1}, {2}, {0}, &{3});\n", result, start,
                     text::run_time_name(combine.fold), print.value(combine.results[1]));
}

// The user's own names are swapped too, for what comes after the region.
std::string print_swap(const Region& region, const Names& names, const RankCall& call,
                       const Swap& swap) {
  const auto line = [](const std::string& a, const std::string& b) {
    return fmt::format("stencil_swap({}, {});\n", a, b);
  };
  const std::string& a = names.of(region, swap.a);
  const std::string& b = names.of(region, swap.b);
  const bool is_given = region.distribution->parts.at(swap.a).memory == Part::Memory::Given;
  const std::string own = is_given && a != region[swap.a].spelling
                              ? line(region[swap.a].spelling, region[swap.b].spelling)
                              : "";
  if (a == call.ids.at(swap.a) && b == call.ids.at(swap.b))
    return own + fmt::format("STENCIL_SWAP_PARTS({}, {});\n", a, b);
  return own + line(a, b) + line(call.field(swap.a), call.field(swap.b));
}

}  // namespace

std::optional<std::string> print_on_ranks(const Kernel& kernel, const ExpressionPrinter& print,
                                          Names& names, const RankCall& call, const Stmt& stmt) {
  const Region& region = kernel.region;
  if (const auto* declare = stmt.as<Declare>())
    return print_rim(region, print, names, call, *declare);
  if (const auto* exchange = stmt.as<HaloExchange>()) return print_exchange(print, call, *exchange);
  if (stmt.as<Preview>()) return print_preview(kernel, print, call, stmt);
  if (stmt.as<Await>())
    return ends_a_rim(region, stmt) ? "" : fmt::format("stencil_await(&{});\n", call.name);
  if (const auto* share = stmt.as<Contribute>()) return print_share(print, call, *share);
  if (const auto* loop = stmt.as<Loop>()) return print_terms(region, print, call, *loop);
  if (const auto* combine = stmt.as<Combine>()) return print_combine(print, call, *combine);
  if (const auto* swap = stmt.as<Swap>(); swap && call.ids.contains(swap->a))
    return print_swap(region, names, call, *swap);
  return std::nullopt;
}

}  // namespace stencilcc::emitters::mpi
