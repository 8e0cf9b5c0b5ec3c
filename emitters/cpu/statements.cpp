#include "emitters/cpu/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <utility>

#include "emitters/common/name_lists.h"
#include "emitters/common/nest_summary.h"
#include "emitters/common/statements.h"
#include "emitters/common/work_space.h"
#include "emitters/cpu/lanes.h"
#include "ir/analysis/extents.h"
#include "ir/calls.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters::cpu {
using namespace ir;
namespace {

bool counts_to(const Loop& loop, Intrinsic count) { return loop.bound->intrinsic == count; }

// The loop over fronts, if these rounds are what STENCIL_FOR_EACH_FRONT stands for.
const Loop* fronts_of(const Loop& rounds) {
  if (!counts_to(rounds, Intrinsic::Rounds) || rounds.body.size() != 2 ||
      !rounds.body[1].as<Barrier>())
    return nullptr;
  const auto* parts = rounds.body[0].as<Loop>();
  if (!parts || !counts_to(*parts, Intrinsic::Parts) ||
      parts->schedule != Schedule{.threads = true} || parts->body.size() != 2)
    return nullptr;
  const auto defines = [](const Stmt& stmt, Intrinsic function) {
    const auto* declare = stmt.as<Declare>();
    return declare && declare->value && (*declare->value)->intrinsic == function;
  };
  const auto* fronts = parts->body[1].as<Loop>();
  if (!fronts || !counts_to(*fronts, Intrinsic::Fronts) || fronts->body.empty() ||
      !defines(parts->body[0], Intrinsic::TileOf) || !defines(fronts->body[0], Intrinsic::AtFront))
    return nullptr;
  const Uses used = uses(Block(fronts->body.begin() + 1, fronts->body.end()));
  for (const Loop* loop : {&rounds, parts, fronts})
    if (constant_value(loop->first) != 0 || constant_value(loop->step) != 1 ||
        used.contains(loop->counter) || !loop->schedule.kind.empty())
      return nullptr;
  return used.contains(parts->body[0].as<Declare>()->symbol) ? nullptr : fronts;
}

// Prefetches of one kind that follow each other share a clause.
std::vector<std::string> print_line_clauses(const std::vector<Expr>& clauses,
                                            const ExpressionPrinter& print) {
  std::vector<std::string> texts;
  std::string open;  // The start of the last one, if it can take more.
  std::size_t count = 0;
  for (const Expr& clause : clauses) {
    std::string head;
    if (clause->intrinsic == Intrinsic::Prefetch) head = "stencil_prefetch(";
    if (clause->intrinsic == Intrinsic::PrefetchLevel)
      head = fmt::format("stencil_prefetch_levels({}, ", print.assigned(clause->operands[1]));
    if (clause->intrinsic == Intrinsic::PrefetchNext)
      head = fmt::format("stencil_prefetch_ahead({}, ", print.assigned(clause->operands[1]));
    count = !head.empty() && head == open ? (count + 1) % most_listed : 0;
    if (count > 0)
      texts.back().insert(texts.back().size() - 1, ", " + print.value(clause->operands[0]));
    else
      texts.push_back(head.empty() ? print.value(clause)
                                   : head + print.value(clause->operands[0]) + ")");
    open = head;
  }
  return texts;
}

bool ends_in_branch(const Loop& loop) {
  if (loop.body.size() != 1) return false;
  const auto* inner = loop.body[0].as<Loop>();
  return inner ? ends_in_branch(*inner) : loop.body[0].as<If>() != nullptr;
}

bool needs_whole_lines(const Schedule& schedule) {
  std::set<Intrinsic> clauses;
  for (const Expr& clause : schedule.line_clauses) clauses.insert(clause->intrinsic);
  clauses.erase(Intrinsic::ShiftIn);
  return clauses != std::set{Intrinsic::AlignTo, Intrinsic::OverlapEnds};
}

class OpenMpPrinter : public StatementPrinter {
 public:
  OpenMpPrinter(const Region& region, const Dialect& dialect, Names& names,
                const std::map<SymbolId, std::string>& spaces, const NestWrapper& wrap,
                const Extra& extra)
      : StatementPrinter(region, dialect, names),
        dialect_(&dialect),
        spaces_(&spaces),
        wrap_(&wrap),
        extra_(&extra) {}

  std::string run(bool is_summarized) {
    summarized_ = is_summarized;
    bool has_other_teams = false;
    visit(region_->body, [&](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      has_other_teams = has_other_teams || is_library_node(stmt) ||
                        (loop && loop->schedule.threads && !loop->schedule.kind.empty());
    });
    return (has_other_teams ? "STENCIL_LEND_MODE();\n" : "") + block(region_->body);
  }

 private:
  std::string statement(const Stmt& stmt) override {
    if (const auto text = *extra_ ? (*extra_)(stmt) : std::nullopt) return *text;

    if (const auto* loop = stmt.as<Loop>()) return print(*loop, stmt);
    if (const auto* store = stmt.as<Assign>(); store && store == streamed_.store)
      return fmt::format("stencil_streamed({}, {}) = {};\n", streamed_.buffer,
                         print_.value(store->target), print_.assigned(store->value));
    if (const auto* check = stmt.as<Assert>(); check && check->exit && ending_)
      return ending_->asked_if(print_.condition(negation(check->condition)), *check->exit);
    if (const auto* team = stmt.as<Team>()) return print(*team);
    if (const auto* leader = stmt.as<Leader>()) return print(*leader);
    return stmt.as<Barrier>() ? "stencil_barrier();\n" : StatementPrinter::statement(stmt);
  }

  [[nodiscard]] bool is_in_work_space(const Stmt& stmt) const {
    const auto* declare = stmt.as<Declare>();
    if (!declare) return false;
    const Symbol& symbol = (*region_)[declare->symbol];
    return symbol.is_field() && symbol.storage != Storage::Stack && !symbol.alias_of;
  }

  // Declarations of one kind share a statement if they only load, or work out offsets.
  [[nodiscard]] bool are_alike(const Stmt& one, const Stmt& other) const {
    constexpr std::size_t short_offset = 7;
    const auto is_plain = [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      if (!declare || is_in_work_space(stmt)) return false;
      Expr value = declare->value.value_or(Expr());
      if (is_conversion(value)) value = value->operands[0];
      return value->op == Op::Read || value->op == Op::Literal ||
             (value->type.is_integer() && (value->op == Op::Add || value->op == Op::Subtract) &&
              node_count(value) <= short_offset);
    };
    if (dialect_->marks_lines || !other.comment.empty() || !is_plain(one) || !is_plain(other))
      return false;
    const auto kind = [&](const Declare& declare) {
      const Symbol& symbol = (*region_)[declare.symbol];
      return std::tuple(
          symbol.type.spelling, symbol.is_field(), declare.value && !is_variable(declare.symbol),
          symbol.alias_of ? swap_group(*region_, *symbol.alias_of) : std::set<SymbolId>());
    };
    return kind(*one.as<Declare>()) == kind(*other.as<Declare>());
  }

  std::string take(std::span<const Stmt>& stmts) override {
    const auto next = [&] { return *std::exchange(stmts, stmts.subspan(1))[0].as<Declare>(); };
    const Stmt& first = stmts[0];
    if (is_in_work_space(first)) {
      NameLists lines;
      do {
        add_pointer(next().symbol, lines);
      } while (!stmts.empty() && is_in_work_space(stmts[0]) && stmts[0].comment.empty());
      return lines.text();
    }
    if (stmts.size() > 1 && is_rotation(first, stmts[1])) {
      const Swap last = *std::exchange(stmts, stmts.subspan(2))[1].as<Swap>();
      return fmt::format("stencil_rotate({}, {}, {});\n", names_->of(*region_, first.as<Swap>()->a),
                         names_->of(*region_, last.a), names_->of(*region_, last.b));
    }
    if (stmts.size() < 2 || !are_alike(first, stmts[1])) return StatementPrinter::take(stmts);
    auto [type, text] = declaration(next());
    while (!stmts.empty() && are_alike(first, stmts[0])) text += ", " + declaration(next()).second;
    return fmt::format("{} {};\n", type, text);
  }

  [[nodiscard]] bool is_rotation(const Stmt& one, const Stmt& next) const {
    return one.as<Swap>() && next.as<Swap>() && one.as<Swap>()->b == next.as<Swap>()->a &&
           next.comment.empty() && !*extra_;
  }

  // Whether the loop is printed as one statement, with no comment.
  [[nodiscard]] bool is_one_statement(const Loop& loop) const {
    const Schedule& own = loop.schedule;
    return summarized_ && !own.threads && !own.in_lanes && own.kind.empty() &&
           own.prefetch.empty() && (loop.body.empty() || !loop.body[0].as<Contribute>());
  }

  // A nest needs no braces but its innermost body's, nor does a single store. One `if` is never
  // left bare in another.
  [[nodiscard]] bool stands_alone(const Stmt& owner, const Block& body) const override {
    if (body.size() != 1 || !body[0].comment.empty()) return false;
    if (body[0].as<If>()) return owner.as<Loop>() != nullptr;
    const auto* loop = body[0].as<Loop>();
    if (!loop) return body[0].as<Assign>() || (body[0].as<Swap>() && !*extra_);
    return is_one_statement(*loop) && (owner.as<Loop>() || !ends_in_branch(*loop));
  }

  void add_pointer(SymbolId id, NameLists& lines) {
    const Type& type = (*region_)[id].type;
    const std::string name = names_->declare(*region_, id);
    if (spaces_->at(id) == space_of(name))
      return lines.add_last("STENCIL_PARTS", print_.type(type), name);
    lines.add(fmt::format("{}* {} = {};\n", print_.type(type), name,
                          print_.pointer_to(type, "stencil_part(" + spaces_->at(id) + ")")));
  }

  // `body` is one statement.
  [[nodiscard]] std::string team(const std::optional<Expr>& worthwhile,
                                 const std::string& body) const {
    return fmt::format("#pragma omp parallel{} STENCIL_TEAM\nSTENCIL_JOIN_TEAM\n{}",
                       worthwhile ? fmt::format(" if ({})", print_.condition(*worthwhile)) : "",
                       body);
  }

  [[nodiscard]] std::string directive(const Schedule& schedule) const {
    if (!schedule.kind.empty() || schedule.line_lanes > 0) return "";
    std::string simd = schedule.simd ? " simd" : "";
    if (schedule.lanes != 0) simd += fmt::format(" simdlen({})", schedule.lanes);
    if (schedule.strided) simd += " simdlen(STENCIL_STRIDED_LANES)";
    if (!schedule.threads) return schedule.simd ? fmt::format("#pragma omp{}\n", simd) : "";
    return fmt::format(
        "#pragma omp for{}{}{} nowait\n", simd,
        schedule.collapse > 1 ? fmt::format(" collapse({})", schedule.collapse) : "",
        schedule.chunk ? fmt::format(" schedule(dynamic, {})", print_.value(*schedule.chunk)) : "");
  }

  std::string line_copy(const Loop& loop) const {
    Block first = loop.body;
    substitute_counters(first, {{loop.counter, loop.first}});
    const Assign& copy = *first[0].as<Assign>();
    const auto address = [&](const Expr& element) {
      const bool is_start = element->operands.size() == 1 &&
                            constant_value(element->operands[0]) == 0 &&
                            (*region_)[element->symbol].storage == Storage::Stack;
      return is_start ? names_->of(*region_, element->symbol) : "&" + print_.value(element);
    };
    const Expr& how = *loop.schedule.line_copy;
    std::vector<std::string> arguments = {address(copy.target), address(copy.value)};
    for (const Expr& argument : how->operands) arguments.push_back(print_.assigned(argument));
    return fmt::format("{}({});\n", how->text, fmt::join(arguments, ", "));
  }

  std::string by_lines(const Loop& loop) {
    const std::string range = print_.value(loop.first) + ", " + print_.value(loop.bound);
    names_->open_scope();
    const std::string counter =
        print_.type((*region_)[loop.counter].type) + ", " + names_->declare(*region_, loop.counter);
    const std::vector<std::string> clauses = print_line_clauses(loop.schedule.line_clauses, print_);
    for (const Expr& clause : loop.schedule.line_clauses) {
      if (clause->intrinsic == Intrinsic::StreamOut)
        streamed_ = {loop.body.back().as<Assign>(), print_.value(clause->operands[0])};
    }
    const std::string lines =
        fmt::format("{}, ({})", loop.schedule.line_lanes, fmt::join(clauses, ", "));
    const std::string body = braced(loop.body);
    streamed_ = {};
    names_->close_scope();
    if (body.find("\n#") == std::string::npos)
      return fmt::format("STENCIL_BY_{}({}, {}, {}, {});\n",
                         needs_whole_lines(loop.schedule) ? "LINES" : "VECTORS", counter, range,
                         lines, body);
    // A macro's argument cannot hold directives.
    return fmt::format(
        "STENCIL_WHOLE_LINES({0}, {1}, {2}) {3}\nSTENCIL_ROW_ENDS({0}, {2}) "
        "{3}\nSTENCIL_ROW_REST({0}) {3}\nSTENCIL_ROW_DONE();\n",
        counter, range, lines, body);
  }

  std::string each_front(const Stmt& stmt, const Loop& fronts) {
    names_->open_scope();
    std::string text = fmt::format("STENCIL_FOR_EACH_FRONT({}, {})",
                                   names_->declare(*region_, fronts.body[0].as<Declare>()->symbol),
                                   print_.value(stmt.as<Loop>()->bound->operands.at(0)));
    text += body_of(stmt, {fronts.body.begin() + 1, fronts.body.end()});
    names_->close_scope();
    return text;
  }

  // Returns whether one of the loop's threads may meet a check that ends the program.
  bool prepare_ending(const Loop& loop) {
    if (exits(loop.body).empty()) return false;
    const Loop* innermost = &loop;
    for (int n = 1; n < loop.schedule.collapse; ++n) innermost = innermost->body[0].as<Loop>();
    ending_ = {names_->fresh("ending"), fmt::format("stencil_next_{}", ++labels_), innermost};
    return true;
  }

  std::string loop_itself(const Stmt& stmt) {
    const Loop& loop = *stmt.as<Loop>();
    if (loop.schedule.in_lanes)
      return print_lanes(*region_, *dialect_, *names_, *spaces_, stmt, ending_);
    if (loop.schedule.line_lanes > 0) return by_lines(loop);
    if (const Loop* fronts = whole_team_ && summarized_ ? fronts_of(loop) : nullptr)
      return each_front(stmt, *fronts);
    if (!ending_ || ending_->loop != &loop) return StatementPrinter::statement(stmt);
    names_->open_scope();
    std::string text = header(loop);
    text += " " + ending_->around(braced(loop.body));
    names_->close_scope();
    return text;
  }

  std::string print(const Loop& loop, const Stmt& stmt) {
    if (loop.schedule.line_copy) return line_copy(loop);
    const std::string summary = summarized_ ? "" : comment(nest_summary(*region_, stmt));
    const bool outer = std::exchange(summarized_, summarized_ || !is_driver(loop));
    std::string text;
    for (const Expr& fetch : loop.schedule.prefetch) text += print_.value(fetch) + ";\n";
    const Schedule& schedule = loop.schedule;
    std::string own = directive(schedule);
    if (schedule.block_lanes > 0) own += fmt::format("STENCIL_LANES({})\n", schedule.block_lanes);
    const bool starts_team = schedule.threads && schedule.kind.empty() && !whole_team_;
    const bool may_end = starts_team && prepare_ending(loop);
    own += loop_itself(stmt);
    if (starts_team) own = team(schedule.worthwhile, schedule.in_lanes ? "{\n" + own + "}\n" : own);
    if (may_end) {
      own = fmt::format("STENCIL_ENDING({0});\n{1}stencil_exit_if_asked(&{0});\n", ending_->name,
                        own);
      ending_.reset();
    }
    text += own;
    const bool is_nest = std::exchange(summarized_, outer) && !outer;
    return summary + (is_nest && *wrap_ ? (*wrap_)(stmt, text, whole_team_) : text);
  }

  std::string print(const Team& own) {
    whole_team_ = true;
    // Timers stand around a nest, and a schedule may declare variables.
    const Loop* loop = own.body.size() == 1 ? own.body[0].as<Loop>() : nullptr;
    const bool is_alone = loop && !*wrap_ && !*extra_ && loop->schedule.kind.empty() &&
                          loop->schedule.prefetch.empty() && !loop->schedule.in_lanes;
    const std::string body = is_alone ? block(own.body) : braced(own.body) + "\n";
    whole_team_ = false;
    return team(own.worthwhile, body);
  }

  std::string print(const Leader& leader) {
    whole_team_ = false;
    Block body = leader.body;
    const std::string note = body.size() == 1 ? comment(std::exchange(body[0].comment, "")) : "";
    const std::string text = note + "if (stencil_is_leader())" + body_of({If{}}, body);
    whole_team_ = true;
    return text;
  }

  // The store that goes through a line's buffer.
  struct Streamed {
    const Assign* store = nullptr;
    std::string buffer;
  };

  const Dialect* dialect_;
  const std::map<SymbolId, std::string>* spaces_;
  const NestWrapper* wrap_;
  const Extra* extra_;
  std::optional<Ending> ending_;
  Streamed streamed_;
  int labels_ = 0;
  bool whole_team_ = false;  // Each thread of a Team comes here.
  bool summarized_ = false;  // An enclosing loop's comment covers the current one.
};

}  // namespace

std::string print_statements(const Region& region, const Dialect& dialect, Names& names,
                             const std::map<SymbolId, std::string>& spaces, const NestWrapper& wrap,
                             const Extra& extra) {
  return OpenMpPrinter(region, dialect, names, spaces, wrap, extra).run(false);
}

std::string print_sole_nest(const Region& region, const Dialect& dialect, Names& names,
                            const std::map<SymbolId, std::string>& spaces) {
  return OpenMpPrinter(region, dialect, names, spaces, {}, {}).run(true);
}

}  // namespace stencilcc::emitters::cpu
