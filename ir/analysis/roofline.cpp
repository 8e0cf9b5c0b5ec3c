#include "ir/analysis/roofline.h"

#include <algorithm>
#include <cmath>

#include "ir/analysis/cost.h"
#include "ir/analysis/dependence.h"
#include "ir/path.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

constexpr double usual_trips = 100;
constexpr double vector_gain = 3;
constexpr double steps_of_tile = 4;
// In units of cost(), for one core. Memory serves only so many at once.
constexpr double time_of_byte = 0.3;
constexpr int cores_served = 4;
constexpr double check_of_row = 150;  // The entry checks read and sort the rows of a table.
// A compiler compares so many pairs of addresses before it gives up on vectors.
constexpr std::size_t most_alias_tests = 10;

double trips_of(const Header& loop) {
  const auto length = constant_difference(loop.bound, loop.first);
  const auto step = constant_value(loop.step);
  return length && step ? std::max(static_cast<double>(*length) / static_cast<double>(*step), 1.0)
                        : usual_trips;
}

double times_of(const Scope& scope) {
  double times = 1;
  for (const Enclosing* level : levels(scope))
    times *= level->loop ? trips_of(*level->loop) : level->repeats ? usual_trips / 10 : 1;
  return times;
}

// Whether the loop goes over the same elements again and again.
bool is_time_loop(const Region& region, const Stmt& stmt) {
  if (loop_depth({&stmt, 1}) < 2 || stmt.as<If>()) return false;
  const auto* loop = stmt.as<Loop>();
  if (!loop) return true;
  std::vector<Access> stores = accesses(region, loop->body, nullptr);
  std::erase_if(stores, [](const Access& access) { return !access.write || access.index.empty(); });
  const auto moves = [&](const Expr& node) {
    return node->op == Op::Read &&
           (node->symbol == loop->counter || region[node->symbol].role == Role::Local);
  };
  return !stores.empty() && std::ranges::none_of(stores, [&](const Access& store) {
    return std::ranges::any_of(store.index, [&](const Expr& index) { return any(index, moves); });
  });
}

struct Traffic {
  double elements = 0;
  bool is_fetched = false;  // It is read before it is stored to.
  bool is_stored = false;
};

struct Sweep {
  NestForecast nest;
  std::map<SymbolId, Traffic> fields;
  int time_loop = 0;         // The line of the innermost one around it.
  double library_calls = 0;  // A part of the operations.
  double exact_calls = 0;    // Those of them that lanes do with the library's bits.
};

class SourceReader {
 public:
  SourceReader(const Instance& instance, const Region& plain)
      : instance_(&instance), region_(&plain), dependences_(plain) {}

  void read(const Block& block, const Scope& scope, int time_loop) {
    for (const Stmt& stmt : block) {
      if (!has_loop({&stmt, 1})) continue;
      const bool repeats = is_time_loop(*region_, stmt);
      const auto inner = blocks(stmt);
      // Such as a loop over tracers, whose nests each sweep a whole grid.
      const bool has_sweeps = std::ranges::count_if(*inner[0], [](const Stmt& part) {
                                return loop_depth({&part, 1}) >= 3;
                              }) > 1;
      if (!repeats && !has_sweeps && !stmt.as<If>()) {
        add(stmt, scope, time_loop);
        continue;
      }
      for (std::size_t n = 0; n < inner.size(); ++n)
        read(*inner[n], inside(scope, stmt, n), repeats ? stmt.location.line : time_loop);
    }
  }

  std::vector<Sweep> sweeps;

 private:
  void add(const Stmt& stmt, const Scope& scope, int time_loop) {
    Sweep& sweep = sweeps.emplace_back(Sweep{{stmt.location}, {}, time_loop});
    double vectorised = 0;
    count({&stmt, 1}, scope, false, sweep, vectorised);
    NestForecast& nest = sweep.nest;
    nest.before.operations = nest.operations - vectorised + vectorised / vector_gain;
    nest.before.has_vectors = 2 * vectorised > nest.operations;
    nest.before.has_threads = std::ranges::any_of(instance_->threaded, [&](const auto& loop) {
      return nest.location.holds(loop.first) || loop.first.holds(nest.location);
    });
    // The components, such as `q[j, i, 0]` and `q[j, i, 1]`, that have been seen.
    std::map<std::pair<SymbolId, std::vector<std::size_t>>, std::set<std::vector<Expr>>> components;
    for (const Access& access : accesses(*region_, {&stmt, 1}, scope)) {
      if (access.index.empty()) continue;
      std::vector<std::size_t> fixed_axes;
      std::vector<Expr> component;
      for (std::size_t axis = 0; axis < access.index.size(); ++axis) {
        if (!constant_value(access.index[axis])) continue;
        fixed_axes.push_back(axis);
        component.push_back(access.index[axis]);
      }
      auto& seen = components[{access.symbol, fixed_axes}];
      seen.insert(component);
      const auto [entry, is_first] = sweep.fields.try_emplace(region_->owner(access.symbol));
      Traffic& traffic = entry->second;
      traffic.is_fetched |= is_first && !access.write;
      traffic.is_stored |= access.write;
      traffic.elements = std::max(traffic.elements, times_of(scope) * elements_of(access, scope) *
                                                        static_cast<double>(seen.size()));
    }
  }

  // A subscript that is worked out from data may reach a new element in each iteration.
  [[nodiscard]] double elements_of(const Access& access, const Scope& outer) const {
    double elements = 1;
    for (const Header& loop : loops(access.scope, outer)) {
      const auto moves = [&](const Expr& node) {
        return node->op == Op::Read &&
               (node->symbol == loop.counter || (*region_)[node->symbol].role == Role::Local);
      };
      if (std::ranges::any_of(access.index, [&](const Expr& index) { return any(index, moves); }))
        elements *= trips_of(loop);
    }
    return elements;
  }

  void count(std::span<const Stmt> block, const Scope& scope, bool in_vectors, Sweep& sweep,
             double& vectorised) {
    const double times = times_of(scope);
    for (const Stmt& stmt : block) {
      for (const Expr* expr : expressions(stmt)) {
        const double operations = times * static_cast<double>(cost(*expr));
        sweep.nest.operations += operations;
        if (in_vectors) vectorised += operations;
        visit(*expr, [&](const Expr& node) {
          if (!is_library_call(node)) return;
          double own = times * static_cast<double>(cost(node));
          for (const Expr& operand : node->operands)
            own -= times * static_cast<double>(cost(operand));
          sweep.library_calls += own;
          if (node->intrinsic == Intrinsic::Exp || node->intrinsic == Intrinsic::Log ||
              node->intrinsic == Intrinsic::Pow)
            sweep.exact_calls += own;
        });
      }
      if (stmt.as<Assign>()) sweep.nest.points = std::max(sweep.nest.points, times);
      const auto inner = blocks(stmt);
      const bool goes_on = in_vectors || (stmt.as<Loop>() && is_vectorised(stmt, scope));
      for (std::size_t n = 0; n < inner.size(); ++n)
        count(*inner[n], inside(scope, stmt, n), goes_on, sweep, vectorised);
    }
  }

  // Whether the user's own compiler is likely to vectorise the loop.
  bool is_vectorised(const Stmt& stmt, const Scope& scope) {
    const Loop& loop = *stmt.as<Loop>();
    if (has_loop(loop.body)) return false;
    bool is_straight = true;
    visit(loop.body, [&](const Stmt& inner) {
      is_straight &=
          !inner.as<If>() && std::ranges::none_of(expressions(inner), [](const Expr* expr) {
            return any(*expr, [](const Expr& node) {
              return is_library_call(node) ||
                     (node->op == Op::Call && node->intrinsic == Intrinsic::Sqrt);
            });
          });
    });
    bool has_directive = false;
    visit(instance_->region.body, [&](const Stmt& own) {
      has_directive |= own.as<Loop>() && own.location == stmt.location &&
                       own.as<Loop>()->directive == Directive::Simd;
    });
    if (!is_straight || has_directive) return is_straight;

    std::set<std::pair<SymbolId, std::vector<Expr>>> rows;
    std::set<SymbolId> stored;
    for (const Access& access : accesses(*region_, loop.body, inside(scope, stmt))) {
      if (access.index.empty()) continue;
      const std::vector<Expr> row(access.index.begin(), access.index.end() - 1);
      if (std::ranges::any_of(row,
                              [&](const Expr& index) { return mentions(index, loop.counter); }))
        return false;
      if ((*region_)[access.symbol].sharing != Sharing::Any) continue;
      rows.emplace(access.symbol, row);
      if (access.write) stored.insert(access.symbol);
    }
    return stored.size() * (rows.size() - stored.size()) <= most_alias_tests &&
           dependences_.is_provably_parallel(loop, scope);
  }

  const Instance* instance_;
  const Region* region_;
  Dependences dependences_;
};

// The lines whose statements are in a loop that passes the test.
std::set<int> lines_under(std::span<const Stmt> block,
                          const std::function<bool(const Loop&)>& test) {
  std::set<int> lines;
  visit(block, [&](const Stmt& stmt) {
    if (stmt.as<Loop>() && test(*stmt.as<Loop>()))
      visit(stmt.as<Loop>()->body, [&](const Stmt& inner) { lines.insert(inner.location.line); });
  });
  return lines;
}

bool meets(const std::set<int>& lines, const Location& nest) {
  const auto next = lines.lower_bound(nest.line);
  return next != lines.end() && *next <= nest.last_line;
}

bool is_shared_out(const Loop& loop) {
  return loop.schedule.threads || loop.schedule.spread != GpuMapping::None;
}

// The tuned code's nests, in all its versions. A loop that only steps through them is none.
void find_sweeps(const Block& block, const std::set<int>& time_loops,
                 std::vector<const Stmt*>& found) {
  for (const Stmt& stmt : block) {
    const auto* loop = stmt.as<Loop>();
    const bool only_steps = loop && loop->notes.empty() && !is_shared_out(*loop) &&
                            (time_loops.contains(stmt.location.line) ||
                             !lines_under(loop->body, is_shared_out).empty());
    if (loop && !only_steps)
      found.push_back(&stmt);
    else
      for (const Block* inner : blocks(stmt)) find_sweeps(*inner, time_loops, found);
  }
}

// The work arrays that this nest of the tuned code does not store whole.
std::set<SymbolId> unstored_in(const Stmt& nest, const Region& plain, const Region& tuned,
                               const std::vector<Sweep*>& members) {
  std::set<SymbolId> whole = swapped(plain.body);
  for (const SymbolId id : uses(nest).written)
    if (const Symbol& now = tuned[id];
        now.role != Role::Local || now.storage == Storage::Heap || now.storage == Storage::Device)
      whole.insert(tuned.owner(id));
  std::set<SymbolId> fields;
  for (const Sweep* sweep : members)
    for (const auto& [id, traffic] : sweep->fields)
      if (plain[id].is_temporary() && !whole.contains(id) &&
          (traffic.is_stored || !uses(nest).contains(id)))
        fields.insert(id);
  return fields;
}

// Nests that run as one fetch and store each array once.
double bytes_of(const Region& plain, const std::vector<Sweep*>& together,
                const std::set<SymbolId>& unstored) {
  std::map<SymbolId, Traffic> fields;
  for (const Sweep* sweep : together) {
    for (const auto& [id, own] : sweep->fields) {
      Traffic& traffic = fields.try_emplace(id, own).first->second;
      traffic.is_stored |= own.is_stored;
      traffic.elements = std::max(traffic.elements, own.elements);
    }
  }
  double bytes = 0;
  for (const auto& [id, traffic] : fields)
    if (!unstored.contains(id))
      bytes += traffic.elements * plain[id].type.bits / 8 *
               (static_cast<int>(traffic.is_fetched) + static_cast<int>(traffic.is_stored));
  return bytes;
}

void count_bytes_after(const Region& plain, const Region& tuned, std::vector<Sweep>& sweeps,
                       Forecast& result) {
  std::set<int> time_loops;
  for (const Sweep& sweep : sweeps) time_loops.insert(sweep.time_loop);
  std::vector<const Stmt*> nests;
  find_sweeps(tuned.body, time_loops, nests);
  std::vector<std::pair<const Stmt*, std::vector<Sweep*>>> groups;
  for (const Stmt* nest : nests) {
    std::set<int> lines = lines_under({nest, 1}, [](const Loop&) { return true; });
    visit(*nest, [&](const Stmt& stmt) {
      if (stmt.as<Loop>())
        for (const Location& merged : stmt.as<Loop>()->merged) lines.insert(merged.line);
    });
    auto& group = groups.emplace_back(nest, std::vector<Sweep*>()).second;
    for (Sweep& sweep : sweeps)
      if (meets(lines, sweep.nest.location)) group.push_back(&sweep);
  }
  // Of a nest's versions, the one for large domains does the most at once.
  const auto is_tiled_in_time = [](const auto& group) {
    return !group.second.empty() && group.second[0]->time_loop != 0 &&
           group.second[0]->time_loop == group.first->location.line;
  };
  std::ranges::stable_sort(groups, std::greater(), [&](const auto& group) {
    return std::pair(group.second.size(), is_tiled_in_time(group));
  });
  std::set<const Sweep*> counted;
  std::set<SymbolId> all_unstored;
  for (auto& group : groups) {
    const double steps = is_tiled_in_time(group) ? steps_of_tile : 1;
    std::vector<Sweep*>& members = group.second;
    std::erase_if(members, [&](const Sweep* sweep) { return !counted.insert(sweep).second; });
    if (members.empty()) continue;
    ++result.sweeps;
    const std::set<SymbolId> unstored = unstored_in(*group.first, plain, tuned, members);
    all_unstored.insert(unstored.begin(), unstored.end());
    Sweep* largest = *std::ranges::max_element(
        members, {}, [](const Sweep* sweep) { return sweep->nest.points; });
    largest->nest.after.bytes = bytes_of(plain, members, unstored) / steps;
  }
  for (const SymbolId id : all_unstored) result.unstored.push_back(plain[id].name);
}

}  // namespace

double Forecast::operations() const {
  double all = 0;
  for (const NestForecast& nest : nests) all += nest.operations;
  return all;
}

double Forecast::time(Run NestForecast::* run, int cores) const {
  double all = 1 + (run == &NestForecast::after ? entry : 0);
  for (const NestForecast& nest : nests) {
    const int threads = (nest.*run).has_threads ? cores : 1;
    all += (nest.*run).operations / threads +
           (nest.*run).bytes * time_of_byte / std::min(threads, cores_served);
  }
  return all;
}

double Forecast::gain(int cores) const {
  return time(&NestForecast::before, cores) / time(&NestForecast::after, cores);
}

double Forecast::bytes_a_point(Run NestForecast::* run) const {
  double bytes = 0;
  double points = 1;
  for (const NestForecast& nest : nests) {
    bytes += (nest.*run).bytes;
    points = std::max(points, nest.points);
  }
  return bytes / points;
}

bool Forecast::waits_for_memory(int cores) const {
  Forecast cached = *this;
  for (NestForecast& nest : cached.nests) nest.after.bytes = 0;
  return time(&NestForecast::after, cores) > 2 * cached.time(&NestForecast::after, cores);
}

Forecast forecast(const Instance& instance, const Region& plain, const Region& tuned) {
  SourceReader reader(instance, plain);
  reader.read(plain.body, nullptr, 0);
  Forecast result;
  count_bytes_after(plain, tuned, reader.sweeps, result);

  const std::set<int> threaded = lines_under(tuned.body, is_shared_out);
  const std::set<int> in_lanes =
      lines_under(tuned.body, [](const Loop& loop) { return loop.schedule.in_lanes; });
  const std::set<int> in_vectors = lines_under(
      tuned.body, [](const Loop& loop) { return loop.schedule.simd || loop.schedule.in_lanes; });
  const std::set<int> kept = lines_under(tuned.body, [](const Loop&) { return true; });
  std::map<SymbolId, double> rows;
  for (Sweep& sweep : reader.sweeps) {
    NestForecast& nest = sweep.nest;
    nest.before.bytes = bytes_of(plain, {&sweep}, {});
    // A nest that is gone has become a part of the next one.
    const auto holder = std::find_if(&sweep, &reader.sweeps.back(), [&](const Sweep& other) {
      return meets(kept, other.nest.location);
    });
    const Location& place = holder->nest.location;
    nest.after.has_threads = meets(threaded, place);
    nest.after.has_vectors = meets(in_vectors, place);
    const double scalar =
        !nest.after.has_vectors ? nest.operations
        : tuned.vector_math
            ? 0
            : sweep.library_calls - (meets(in_lanes, place) ? sweep.exact_calls : 0);
    nest.after.operations =
        std::min(scalar + (nest.operations - scalar) / vector_gain, nest.before.operations);
    result.has_time_loop |= sweep.time_loop != 0;
    for (const auto& [id, traffic] : sweep.fields)
      if (table_axes(plain[id]) > 0 && sweep.time_loop == 0 && !tuned.assumptions.separate.empty())
        rows[id] = std::max(rows[id], traffic.elements / usual_trips);
    result.nests.push_back(nest);
  }
  for (const auto& [id, count] : rows) result.entry += count * check_of_row;
  return result;
}

}  // namespace stencilcc::ir
