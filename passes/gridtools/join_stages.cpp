// Joins the computations that hand a work array on, which then becomes a temporary.
//
//   computation { lap[k, j, i] = ... }             computation {
//   computation { ... = lap[k, j, i + 1] }   =>      var lap
//                                                    sweep { stage, extended; stage } }

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "ir/analysis/lifetimes.h"
#include "ir/walk.h"
#include "passes/gridtools/merge.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Here `begin` and `end` count the statements of a block.
using WorkArrays = std::vector<WorkArray>;

class Joiner {
 public:
  Joiner(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run() {
    find_work_arrays();
    // Inner blocks move when an outer one changes.
    innermost_first(region_->body, nullptr, [&](Block& block, const Scope& scope) {
      if (auto entry = arrays_.extract(&block)) join_all(block, std::move(entry.mapped()), scope);
    });
    remove_unused(*region_, region_->body);
  }

 private:
  void find_work_arrays() {
    outermost_first(region_->body, nullptr, [&](Block& block, const Scope&) {
      for (std::size_t n = 0; n < block.size(); ++n)
        if (auto* computation = block[n].as<Computation>())
          outermost_first(computation->body, nullptr,
                          [&](Block& inner, const Scope&) { holders_[&inner] = {&block, n}; });
    });
    for (const SymbolId field : temporary_fields(*region_)) {
      Lifetimes all = lifetimes(dependences_, region_->body, field);
      if (!all.complete) all = whole_life(field);
      all.complete &= dependences_.separate_from_all(field);
      if (!all.complete) continue;
      for (const Lifetime& lifetime : all.found) add(field, lifetime, all.complete);
    }
  }

  // An array that is declared without a value brings none in, whatever is read of it.
  Lifetimes whole_life(SymbolId field) {
    Lifetimes result{{}, Verdict::no("it may hold values from before")};
    const auto is_view = [&](const Symbol& symbol) { return symbol.view_of == field; };
    if (std::ranges::any_of(region_->symbols, is_view)) return result;
    outermost_first(region_->body, nullptr, [&](Block& block, const Scope& scope) {
      const auto declaration = std::ranges::find_if(block, [&](const Stmt& stmt) {
        const auto* declare = stmt.as<Declare>();
        return declare && declare->symbol == field && !declare->value;
      });
      if (declaration == block.end() || (*region_)[field].alias_of) return;
      Lifetime lifetime{&block, block.size(), 0, scope};
      for (std::size_t n = 0; n < block.size(); ++n) {
        if (&block[n] == &*declaration || !touches(block[n], field)) continue;
        lifetime.begin = std::min(lifetime.begin, n);
        lifetime.end = n + 1;
      }
      result = {{lifetime}, dependences_.distinct_elements(field)};
    });
    return result;
  }

  void add(SymbolId field, const Lifetime& lifetime, const Verdict& verdict) {
    const Block* block = lifetime.block;
    WorkArray array{field, lifetime.begin, lifetime.end, verdict};
    if (const auto holder = holders_.find(block); holder != holders_.end()) {
      block = holder->second.first;
      array.begin = holder->second.second;
      array.end = array.begin + 1;
      if (declared({&(*block)[array.begin], 1}).contains(field)) return;
    }
    WorkArrays& known = arrays_[block];
    if (known.empty() || known.back().field != field || known.back().begin != array.begin)
      known.push_back(array);
  }

  // Each run of statements that work arrays tie together is tried as a whole.
  void join_all(Block& block, WorkArrays arrays, const Scope& scope) {
    std::ranges::stable_sort(arrays, {}, &WorkArray::end);
    while (!arrays.empty()) {
      const std::size_t end = arrays.back().end;
      std::size_t begin = end - 1;
      WorkArrays tied;
      for (; !arrays.empty() && arrays.back().end > begin; arrays.pop_back()) {
        begin = std::min(begin, arrays.back().begin);
        tied.insert(tied.begin(), arrays.back());
      }
      const Verdict joined = join(block, begin, end, tied, scope);
      if (joined || end - begin == 1) continue;
      context_->refused(block[begin].location,
                        fmt::format("the nests that share {} stay separate runs: {}",
                                    (*region_)[tied[0].field].name, *joined.refusal));
      for (std::size_t n = end; n-- > begin;) {
        WorkArrays own = tied;
        std::erase_if(own, [&](const WorkArray& a) { return a.begin != n || a.end != n + 1; });
        if (!own.empty()) join(block, n, n + 1, own, scope);
      }
    }
  }

  Verdict join(Block& block, std::size_t begin, std::size_t end, WorkArrays arrays,
               const Scope& scope) {
    Block result;
    std::vector<PlainStage> stages;
    std::map<std::size_t, std::size_t> stages_before;
    for (std::size_t n = begin; n < end; ++n) {
      stages_before[n] = stages.size();
      if (is_free_declaration(block[n])) {
        result.push_back(block[n]);
        continue;
      }
      const auto* computation = block[n].as<Computation>();
      const auto own = computation ? plain_stages(*region_, *computation) : std::nullopt;
      if (!own) return Verdict::no("other statements stand between them");
      std::ranges::copy(*own, std::back_inserter(stages));
    }
    stages_before[end] = stages.size();
    for (WorkArray& array : arrays) {
      array.begin = stages_before.at(array.begin);
      array.end = stages_before.at(array.end);
    }
    if (stages.empty()) return Verdict::no("they are not stages");
    Merged merged = merge(*region_, dependences_, std::move(stages), arrays, scope);
    if (!merged.verdict) return merged.verdict;

    const Location location = block[begin].location;
    for (const SymbolId field : merged.promoted)
      context_->applied(location,
                        fmt::format("{} is a temporary of GridTools", (*region_)[field].name));
    result.push_back({std::move(merged.computation), location});
    block.erase(block.begin() + static_cast<std::ptrdiff_t>(begin) + 1,
                block.begin() + static_cast<std::ptrdiff_t>(end));
    replace(block, begin, std::move(result));
    return {};
  }

  // One that may move up past anything.
  bool is_free_declaration(const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    return declare && !(*region_)[declare->symbol].alias_of &&
           (!declare->value || dependences_.model().is_stable(*declare->value));
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  // For each block inside a computation, where that stands.
  std::map<const Block*, std::pair<const Block*, std::size_t>> holders_;
  std::map<const Block*, WorkArrays> arrays_;
};

void run_join_stages(Region& region, Context& context) { Joiner(region, context).run(); }

const bool join_stages_added = add_pass(
    {"JoinStages",
     "Joins the stages that share work arrays in one run_join_stages, with temporaries for those",
     Stage::Oir,
     {},
     run_join_stages,
     true,
     {Platform::GridTools},
     false,
     {"FormStages"}});

}  // namespace
}  // namespace stencilcc::passes
