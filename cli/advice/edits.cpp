#include "cli/advice/edits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/shortfalls.h"
#include "ir/analysis/access.h"
#include "ir/analysis/cost.h"
#include "ir/analysis/reductions.h"
#include "ir/walk.h"

namespace stencilcc::cli {
namespace {

// An edit of the source, and the region that the frontend would then give.
struct Proposal {
  Advice advice;
  ir::Region region;
};

// Whether the last innermost loop that uses the field does not store to it.
bool is_read_last(const ir::Region& region, ir::SymbolId field) {
  bool is_read = false;
  ir::visit(region.body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    if (!loop || ir::has_loop(loop->body) || !ir::touches(stmt, field)) return;
    is_read = !ir::assigned(loop->body).contains(field);
  });
  return is_read;
}

std::vector<ir::SymbolId> work_fields(const ir::Instance& instance) {
  ir::Region trial = instance.region;
  std::vector<ir::SymbolId> fields;
  for (const ir::SymbolId id : trial.ids()) {
    if (!trial[id].is_field() || !instance.facts.work_arrays.contains(trial[id].spelling) ||
        !is_read_last(trial, id))
      continue;
    trial[id].live_out = false;
    trial[id].is_reentered = true;
    fields.push_back(id);
  }
  if (fields.empty()) return fields;
  const ir::Region lowered = plain_gtir(trial);
  std::erase_if(fields, [&](ir::SymbolId id) { return lowered[id].live_out; });
  return fields;
}

void propose_scratch(const ir::Instance& instance, std::vector<Proposal>& proposals) {
  ir::Region region = instance.region;
  std::vector<std::string> names;
  for (const ir::SymbolId id : work_fields(instance))
    if (std::exchange(region[id].live_out, false))
      names.push_back(instance.facts.work_arrays.at(region[id].spelling).name);
  if (names.empty()) return;
  const std::string list = fmt::format("{}", fmt::join(names, ", "));
  proposals.push_back(
      {{"storing all of " + list,
        fmt::format("If nothing reads {} after the kernel, add the clause 'scratch({})'.",
                    names.size() > 1 ? "them" : "it", list)},
       std::move(region)});
}

void propose_reductions(const ir::Instance& instance, std::vector<Proposal>& proposals) {
  ir::Region region = instance.region;
  std::map<ir::Op, std::vector<std::string>> names;
  ir::visit(instance.region.body, [&](const ir::Stmt& stmt) {
    if (!stmt.as<ir::Loop>()) return;
    const ir::Block& body = stmt.as<ir::Loop>()->body;
    for (const ir::SymbolId id : ir::assigned(body)) {
      const ir::Symbol& symbol = region[id];
      if (symbol.role != ir::Role::External || symbol.is_field() ||
          symbol.type.kind != ir::Kind::Floating)
        continue;
      for (const ir::Op op : {ir::Op::Add, ir::Op::Multiply}) {
        if (!region.reductions.emplace(id, op).second) continue;
        if (const auto reduction = ir::reduction_of(region, body, id);
            reduction && reduction->op == op)
          names[op].push_back(symbol.name);
        else
          region.reductions.erase(id);
      }
    }
  });
  if (names.empty()) return;
  std::vector<std::string> clauses;
  clauses.reserve(names.size());
  for (const auto& [op, own] : names)
    clauses.push_back(
        fmt::format("reduction({}: {})", ir::info(op).spelling, fmt::join(own, ", ")));
  proposals.push_back(
      {{"keeping the order of the terms of " + names.begin()->second[0],
        fmt::format("If the last bits may change, add the clause '{}'.", fmt::join(clauses, " "))},
       std::move(region)});
}

// For the heaviest nest on one thread, if a subscript that is read from data is all that is in the
// way.
void propose_map(const ir::Instance& instance, const ir::NestForecast& nest,
                 const std::string& cause, std::vector<Proposal>& proposals) {
  ir::Region region = instance.region;
  bool scatters = false;
  ir::modify(region.body, [&](ir::Stmt& stmt) {
    auto* loop = stmt.as<ir::Loop>();
    if (!loop || stmt.location != nest.location || scatters) return;
    const auto is_data = [&](const ir::Expr& node) {
      return node->op == ir::Op::Read &&
             (region[node->symbol].is_field() || region[node->symbol].role == ir::Role::Local);
    };
    for (const ir::Access& access : ir::accesses(region, loop->body, nullptr))
      scatters |= access.write && std::ranges::any_of(access.index, [&](const ir::Expr& index) {
                    return ir::any(index, is_data);
                  });
    loop->promised = true;
  });
  if (scatters)
    proposals.push_back(
        {{cause,
          fmt::format(
              "If no two iterations touch one element, put '#pragma stencil map' before line {}.",
              nest.location.line)},
         std::move(region)});
}

void propose_vector_math(const ir::Instance& instance, std::vector<Proposal>& proposals) {
  std::set<std::string> functions;
  ir::visit(instance.region.body, [&](const ir::Stmt& stmt) {
    for (const ir::Expr* expr : ir::expressions(stmt))
      ir::visit(*expr, [&](const ir::Expr& node) {
        if (ir::is_library_call(node) && ir::info(node->intrinsic).family == ir::Family::Inexact)
          functions.insert(node->text);
      });
  });
  if (functions.empty() || instance.region.vector_math) return;
  proposals.push_back(
      {{fmt::format("calling {} for one point at a time", fmt::join(functions, ", ")),
        "If the last bits may change, add the clause 'vector_math'."},
       instance.region});
  proposals.back().region.vector_math = true;
}

}  // namespace

std::vector<ir::WorkArray> work_arrays_of(const ir::Instance& instance) {
  std::vector<ir::WorkArray> arrays;
  for (const ir::SymbolId id : work_fields(instance))
    arrays.push_back(instance.facts.work_arrays.at(instance.region[id].spelling));
  return arrays;
}

Advice advice_on(const ir::Instance& instance, const passes::Unit& tuned,
                 const ir::Forecast& forecast, const passes::Pipeline& pipeline) {
  const std::vector<ir::NestForecast> stuck = nests_on_one_thread(forecast, tuned.region);
  const std::string cause = stuck.empty() ? "" : sequential_cause(tuned.remarks, stuck[0].location);
  const std::string one_thread =
      cause.empty() ? ""
                    : fmt::format("one thread for line {}, as {}", stuck[0].location.line, cause);

  std::vector<Proposal> proposals;
  propose_scratch(instance, proposals);
  propose_reductions(instance, proposals);
  propose_vector_math(instance, proposals);
  if (!cause.empty()) propose_map(instance, stuck[0], one_thread, proposals);

  constexpr double worth_an_edit = 1.1;
  double best = forecast.time(&ir::NestForecast::after, usual_cores) / worth_an_edit;
  Advice advice;
  for (Proposal& proposal : proposals) {
    const Assessment trial = assess({"", std::move(proposal.region), instance.threaded}, pipeline);
    const double time = trial.forecast.time(&ir::NestForecast::after, usual_cores);
    if (trial.forecast.nests.empty() || time >= best) continue;
    best = time;
    advice = proposal.advice;
  }
  if (!advice.obstacle.empty()) return advice;
  if (!one_thread.empty()) return {one_thread};
  if (!forecast.waits_for_memory(usual_cores)) return {"its arithmetic"};
  const bool stores_field =
      std::ranges::any_of(ir::assigned(instance.region.body),
                          [&](ir::SymbolId id) { return instance.region[id].is_field(); });
  return {
      "the speed of memory",
      forecast.has_time_loop || tuned.region.in_team || !stores_field || forecast.sweeps > 1
          ? ""
          : "If a caller only repeats this, annotate the caller, so that steps can share a tile."};
}

}  // namespace stencilcc::cli
