#include "ir/text/print.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/text/names.h"
#include "ir/text/print_expr.h"
#include "ir/text/ranks.h"
#include "ir/text/syntax.h"

namespace stencilcc::ir {
namespace text {
namespace {

std::string place(const Location& location) {
  const std::string start = fmt::format("@{}:{}", location.line, location.column);
  return location.last_line == location.line ? start
                                             : fmt::format("{}-{}", start, location.last_line);
}

std::string at(const Location& location) {
  return location == Location() ? "" : "  " + place(location);
}

std::string use(const Hint& hint) { return "use " + in_quotes(hint.kernel) + at(hint.clause); }

// A declaration leaves out a spelling that is the name without its number.
std::string spelled(const std::string& name, const std::string& spelling) {
  return name.substr(0, name.find('\'')) == spelling ? "" : " spelling " + in_quotes(spelling);
}

template <class Items, class Show>
std::string list(const Items& items, Show show) {
  std::string result;
  for (const auto& item : items) result += (result.empty() ? "" : ", ") + show(item);
  return result;
}

class Printer {
 public:
  Printer(const Region& region, LoopAnnotator annotate)
      : region_(region), annotate_(std::move(annotate)), names_(region), exprs_(region, names_) {}

  std::string run() {
    // The types and constants come first in the text, but are known only once the rest is printed.
    symbols();
    knowledge();
    entry_checks();
    if (region_.distribution)
      for (const std::string& text : ranks_.lines(*region_.distribution)) line(text);

    transfers();
    for (const auto& [id, transfer] : region_.transfers) {
      if (transfer.scan.empty()) continue;
      line("scan " + names_.of(id) + " {");
      indented(transfer.scan);
      line("}");
    }
    out_ += "body {\n";
    statements(region_.body);
    const std::string rest = std::exchange(out_, "");
    constants();
    const std::string constants = std::exchange(out_, "");
    types();
    return fmt::format("{} {}\n{} {}{}\n{}{}{}}}\n", format_name, format_version,
                       word(stage_words, region_.stage),
                       is_name(region_.kernel) ? region_.kernel : in_quotes(region_.kernel),
                       at(region_.location), out_, constants, rest);
  }

 private:
  void line(std::string_view content) {
    out_.append(2 * indent_, ' ').append(content).push_back('\n');
  }

  std::string optional(const std::optional<Expr>& expr) { return expr ? exprs_.print(*expr) : "?"; }

  std::string range(const Range& range) {
    const std::string first = exprs_.print(range.first);
    return first + " .. " + exprs_.print(range.last);
  }

  std::string when(const Expr& condition) {
    return condition == boolean(true) ? "" : " when " + exprs_.print(condition);
  }

  void types() {
    for (const Type& type : names_.declared_types()) {
      const std::string name = names_.of(type);
      line(fmt::format("type {}: {} {}{}", name, word(kind_words, type.kind), type.bits,
                       spelled(name, type.spelling)));
    }
  }

  void constants() {
    for (const Expr& constant : names_.constants()) {
      const std::string name = names_.of(constant);
      line(fmt::format("constant {}: {}{}{}", name, names_.of(constant->type),
                       spelled(name, constant->text),
                       constant->value ? fmt::format(" = {}", *constant->value) : ""));
    }
  }

  std::string shape(const Symbol& symbol) {
    std::string result = names_.of(symbol.type);
    if (symbol.is_field())
      result += "[" + list(symbol.axes, [&](const Axis& a) { return optional(a.extent); }) + "]";
    if (std::ranges::any_of(symbol.axes, [](const Axis& a) { return a.stride.has_value(); }))
      result +=
          " strides(" + list(symbol.axes, [&](const Axis& a) { return optional(a.stride); }) + ")";
    if (symbol.nested) result += " nested";
    for (const auto& [holder, member, bytes, offset, length_unit] : symbol.path)
      result += fmt::format(" via {} {} bytes({}, {}, {})", word(holder_words, holder),
                            in_quotes(member), bytes, offset, length_unit);
    if (!symbol.item.empty()) result += " item " + in_quotes(symbol.item);
    if (symbol.size) result += " size(" + exprs_.print(*symbol.size) + ")";
    if (symbol.index_type != int_type()) result += " index " + names_.of(symbol.index_type);
    return result;
  }

  std::string description(const Symbol& symbol) {
    std::string result = shape(symbol);
    if (symbol.view_of) result += " view_of " + names_.of(*symbol.view_of);
    if (symbol.alias_of) result += " alias_of " + names_.of(*symbol.alias_of);
    if (symbol.storage != Storage::Unplaced)
      result += fmt::format(" storage {}", word(storage_words, symbol.storage));
    if (!symbol.storage_kind.empty()) result += " from " + symbol.storage_kind;
    if (symbol.sharing != implied_sharing(symbol))
      result += fmt::format(" sharing {}", word(sharing_words, symbol.sharing));
    if (symbol.spelling != implied_spelling(symbol))
      result += " spelling " + in_quotes(symbol.spelling);
    if (symbol.address != implied_address(symbol))
      result += " address " + in_quotes(symbol.address);
    for (const std::string& pointer : symbol.through) result += " through " + in_quotes(pointer);
    if (!symbol.live_out) result += " scratch";
    if (symbol.is_reentered) result += " reentered";
    if (symbol.may_change) result += " may_change";
    if (symbol.is_private) result += " private";
    if (!symbol.entries.empty())
      result += fmt::format(" entries({})", fmt::join(symbol.entries, ", "));
    if (symbol.definition) result += " = " + exprs_.print(*symbol.definition);
    return result;
  }

  // In the order of their ids, which passes depend on. Neighbours that are alike share a line.
  void symbols() {
    struct Group {
      Role role;
      std::string description;
      std::string names;
    };
    constexpr std::size_t longest_list = 60;
    std::vector<Group> groups;
    for (const SymbolId id : names_.symbols()) {
      Group own{region_[id].role, description(region_[id]), names_.declared(id)};
      if (!groups.empty() && groups.back().role == own.role &&
          groups.back().description == own.description && groups.back().names.size() < longest_list)
        groups.back().names += ", " + own.names;
      else
        groups.push_back(std::move(own));
    }
    for (const Group& group : groups)
      line(fmt::format("{} {}: {}", word(role_words, group.role), group.names, group.description));
  }

  void knowledge() {
    if (region_.in_team) line("in_team");
    if (region_.has_own_threads) line("has_own_threads");
    if (region_.wraps) line("wraps");
    if (region_.ignores_types) line("ignores_types");
    if (region_.vector_math) line("vector_math");
    for (const Hint& hint : region_.hints) line(use(hint));
    for (const auto& [name, kernel] : region_.library_kernels)
      line(fmt::format("library {}{} {}", in_quotes(name), kernel.is_exact ? " exact" : "",
                       in_quotes(kernel.declaration)));
    if (region_.on_device()) line("on_device");
    if (region_.platform == Platform::GridTools) line("in_stages");
    for (const Expr& fact : region_.facts) line("fact " + exprs_.print(fact));
    for (const auto& [condition, failure] : region_.premises)
      line(fmt::format("premise {} else {}", in_quotes(condition), in_quotes(failure)));
    for (const auto& [id, op] : region_.reductions)
      line(fmt::format("reduction {} {}", info(op).spelling, names_.of(id)));
    for (const auto& [id, boxes] : region_.extents) {
      if (boxes.empty()) line(fmt::format("extent {} none", names_.of(id)));
      for (const Box& box : boxes) {
        const std::string ranges =
            list(box.ranges, [&](const auto& known) { return known ? range(*known) : "?"; });
        line(fmt::format("extent {}[{}]{}", names_.of(id), ranges, when(box.when)));
      }
    }
    for (const auto& [pair, separation] : region_.assumptions.separate)
      line(fmt::format("assume {} {}, {}", word(separation_words, separation),
                       names_.of(pair.first), names_.of(pair.second)));
    for (const SymbolId id : region_.assumptions.rows_fit) line("assume rows_fit " + names_.of(id));
  }

  void entry_checks() {
    for (const auto& [condition, failure] : region_.checks)
      line(fmt::format("check {} else {}", exprs_.print(condition), in_quotes(failure)));

    if (region_.small) line("small " + exprs_.print(*region_.small));
    if (region_.declined) line("declined " + exprs_.print(*region_.declined));
    if (region_.threads) line("threads " + exprs_.print(*region_.threads));
  }

  std::string strided(const std::vector<StridedRange>& axes) {
    const std::string text = list(axes, [&](const StridedRange& axis) {
      const std::string indices = range(axis.range);
      return indices + " stride " + exprs_.print(axis.stride);
    });
    return text.empty() ? "" : "[" + text + "]";
  }

  void transfers() {
    for (const auto& [id, transfer] : region_.transfers) {
      line(fmt::format("transfer {}{} download {}", names_.of(id), transfer.upload ? " upload" : "",
                       word(download_words, transfer.download)));
      for (const StoredBox& box : transfer.boxes)
        line(fmt::format("stored {}{}{}", names_.of(id), strided(box.axes), when(box.when)));
    }
  }

  void comment(std::string_view lines) {
    const std::size_t end = lines.find('\n');
    const std::string_view first = lines.substr(0, end);
    line(first.empty() ? "//" : fmt::format("// {}", first));
    if (end != std::string_view::npos) comment(lines.substr(end + 1));
  }

  void statements(const Block& block) {
    const std::size_t depth = names_.depth();
    for (const Stmt& stmt : block) {
      if (!stmt.comment.empty()) comment(stmt.comment);
      std::visit([&](const auto& node) { statement(node, at(stmt.location)); }, stmt.node);
    }
    names_.leave_to(depth);
  }

  void indented(const Block& block) {
    ++indent_;
    statements(block);
    --indent_;
  }

  std::string condition(const Expr& expr) { return exprs_.print_as(expr, bool_type()); }

  void statement(const Declare& declare, const std::string& where) {
    const std::string value =
        declare.value ? " = " + exprs_.print_as(*declare.value, region_[declare.symbol].type) : "";
    line("var " + names_.declared(declare.symbol) + value + where);
    names_.enter(declare.symbol);
  }

  void statement(const Assign& assign, const std::string& where) {
    const std::string target = exprs_.print(assign.target);
    line(target + " = " + exprs_.print_as(assign.value, assign.target->type) + where);
  }

  void statement(const Call& call, const std::string& where) {
    line(fmt::format("call {}{} {{{}", call.is_library ? "library " : "", exprs_.print(call.call),
                     where));
    indented(call.effects);
    line("}");
  }

  void statement(const If& branch, const std::string& where) {
    line("if " + condition(branch.condition) + " {" + where);
    indented(branch.then_body);
    if (!branch.else_body.empty()) {
      line("} else {");
      indented(branch.else_body);
    }
    line("}");
  }

  std::string header(const Loop& loop) {
    const bool backward = constant_value(loop.step).value_or(1) < 0;
    std::string result =
        fmt::format("for {} in {}", names_.declared(loop.counter), exprs_.print(loop.first));
    result += (backward ? " down_to " : " ..< ") + exprs_.print(loop.bound);
    if (loop.step != integer(backward ? -1 : 1)) result += " step " + exprs_.print(loop.step);
    if (loop.promised) result += " promised";
    if (loop.directive != Directive::None)
      result += loop.directive == Directive::Simd ? " omp_simd" : " omp_for";
    const auto& [threads, collapse, worthwhile, chunk, simd, strided, in_lanes, lanes, block_lanes,
                 line_lanes, line_clauses, prefetch, line_copy, spread, axis, kind] = loop.schedule;
    if (threads) result += " threads";
    if (collapse != 1) result += fmt::format(" collapse({})", collapse);
    if (worthwhile) result += " worthwhile(" + exprs_.print(*worthwhile) + ")";
    if (chunk) result += " chunk(" + exprs_.print(*chunk) + ")";
    if (simd) result += " simd";
    if (strided) result += " strided";
    if (in_lanes) result += " in_lanes";
    if (block_lanes != 0) result += fmt::format(" block_lanes({})", block_lanes);
    if (lanes != 0) result += fmt::format(" lanes({})", lanes);
    if (line_lanes != 0)
      result += fmt::format(" by_lines({}, {})", line_lanes,
                            list(line_clauses, [&](const Expr& e) { return exprs_.print(e); }));
    if (!prefetch.empty())
      result += " prefetch(" + list(prefetch, [&](const Expr& e) { return exprs_.print(e); }) + ")";
    if (line_copy) result += " line_copy(" + exprs_.print(*line_copy) + ")";
    if (spread != GpuMapping::None)
      result += fmt::format(" spread({} {})", word(spread_words, spread), word(axis_words, axis));
    if (!kind.empty()) result += " schedule(" + kind + ")";
    return result + wishes(region_[loop.counter].wish);
  }

  static std::string wishes(const ScheduleRequest& wish) {
    std::string result;
    if (wish.run != ScheduleRequest::For::Nothing)
      result += fmt::format(" wish {}", word(wish_words, wish.run));
    if (wish.run == ScheduleRequest::For::Grid) result += fmt::format("({})", wish.block_threads);
    if (wish.run == ScheduleRequest::For::Blocks)
      result += fmt::format("({}, {})", wish.block_threads, wish.most_blocks);
    if (!wish.kind.empty()) result += " wish schedule(" + wish.kind + ")";
    if (wish.simd)
      result += wish.lanes == 0 ? " wish simd" : fmt::format(" wish simd({})", wish.lanes);
    return result;
  }

  void statement(const Loop& loop, const std::string& where) {
    const std::string annotation = annotate_ ? annotate_(loop) : "";
    line(header(loop) + " {" + where + (annotation.empty() ? "" : "  # " + annotation));
    const std::size_t depth = names_.depth();
    names_.enter(loop.counter);
    for (const Location& other : loop.merged) line("  merged " + place(other));
    for (const std::string& note : loop.notes) line("  note " + in_quotes(note));
    for (const Hint& hint : loop.hints) line("  " + use(hint));
    for (const std::string& name : loop.sums) line("  regroup " + in_quotes(name));
    indented(loop.body);
    names_.leave_to(depth);
    line("}");
  }

  void statement(const While& loop, const std::string& where) {
    line("while " + condition(loop.condition) + " {" + where);
    indented(loop.body);
    line("}");
  }

  void statement(const Swap& swap, const std::string& where) {
    line(fmt::format("swap({}, {}){}", names_.of(swap.a), names_.of(swap.b), where));
  }

  void statement(const Assert& check, const std::string& where) {
    std::string text = "assert(" + condition(check.condition) + ")";
    if (const std::optional<Exit>& exit = check.exit)
      text += fmt::format(" else {} {} {}",
                          exit->status ? fmt::format("exit {}", *exit->status) : "abort",
                          in_quotes(exit->output), in_quotes(exit->error));
    line(text + where);
  }

  void statement(const Team& team, const std::string& where) {
    const std::string worthwhile =
        team.worthwhile ? " worthwhile(" + exprs_.print(*team.worthwhile) + ")" : "";
    line("team" + worthwhile + " {" + where);
    indented(team.body);
    line("}");
  }

  void statement(const Leader& leader, const std::string& where) {
    line("leader {" + where);
    indented(leader.body);
    line("}");
  }

  void statement(const Barrier& /*barrier*/, const std::string& where) {
    line("barrier()" + where);
  }

  void statement(const Launch& launch, const std::string& where) {
    const auto& [x, y, z] = launch.block;
    line(fmt::format("launch block({}, {}, {}) counts({}) {{{}", x, y, z,
                     list(launch.counts, [&](const Expr& e) { return exprs_.print(e); }), where));
    indented(launch.body);
    if (!launch.after.empty()) {
      line("} after {");
      indented(launch.after);
    }
    line("}");
  }

  void statement(const Computation& computation, const std::string& where) {
    line(fmt::format("computation over({}) {{{}",
                     list(computation.domain, [&](const Range& axis) { return range(axis); }),
                     where));
    indented(computation.body);
    line("}");
  }

  void statement(const MultiStage& sweep, const std::string& where) {
    std::string text = fmt::format("sweep {}", word(execution_words, sweep.execution));
    for (const auto& [field, kind, fill, flush] : sweep.caches)
      text += fmt::format(" {}({}{}{})", word(cache_words, kind), names_.of(field),
                          fill ? " fill" : "", flush ? " flush" : "");
    line(text + " {" + where);
    indented(sweep.body);
    line("}");
  }

  void statement(const HaloExchange& exchange, const std::string& where) {
    line("exchange {" + where);
    for (const Halo& halo : exchange.halos) line("  " + ranks_.text(halo));
    line("}");
  }

  void statement(const Preview& preview, const std::string& where) {
    line("preview {" + where);
    for (const PreviewedBox& each : preview.boxes) line("  " + ranks_.text(each));
    line("}");
  }

  template <class Node>
  void statement(const Node& node, const std::string& where) {
    line(ranks_.text(node) + where);
  }

  const Region& region_;
  LoopAnnotator annotate_;
  Names names_;
  ExprPrinter exprs_;
  RanksPrinter ranks_{names_, exprs_};
  std::string out_;
  std::size_t indent_ = 1;
};

}  // namespace
}  // namespace text

std::string print(const Region& region, const LoopAnnotator& annotate) {
  return text::Printer(region, annotate).run();
}

std::string print_body(const Region& region, const LoopAnnotator& annotate) {
  const std::string text = print(region, annotate);
  return text.substr(text.find("\nbody {") + 1);
}

std::string print(const Region& region, const Expr& expr) {
  return text::ExprPrinter(region).print(expr);
}

}  // namespace stencilcc::ir
