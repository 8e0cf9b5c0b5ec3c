#include "top.h"

#include <algorithm>
#include <utility>

namespace hls {
using namespace stencilcc::emitters;
using namespace stencilcc::ir;
namespace {

// A pipeline unrolls the loops inside it, which it can only do if their bounds are constants.
bool can_unroll_loops(const Block& body) {
  bool can = true;
  visit(body, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    const bool is_fixed = loop && constant_value(loop->first) && constant_value(loop->bound) &&
                          constant_value(trip_count(header(*loop))).value_or(17) <= 16;
    can = can && !stmt.as<While>() && (!loop || is_fixed);
  });
  return can;
}

class TopPrinter : public StatementPrinter {
 public:
  using StatementPrinter::StatementPrinter;

 private:
  std::string statement(const Stmt& stmt) override {
    if (const auto* declare = stmt.as<Declare>(); declare && (*region_)[declare->symbol].is_field())
      return array(declare->symbol, StatementPrinter::statement(stmt));
    if (const auto* branch = stmt.as<If>(); branch && constant_value(branch->condition) == 1)
      return braced(branch->then_body) + "\n";
    if (const auto* loop = stmt.as<While>())
      return "while (" + print_.condition(loop->condition) + ") " + pipelined(loop->body);
    const auto* loop = stmt.as<Loop>();
    if (!loop) return StatementPrinter::statement(stmt);
    std::string text = is_in_nest_ ? "" : comment(summary(stmt));
    const bool was_in_nest = std::exchange(is_in_nest_, true);
    names_->open_scope();
    text += header(*loop) + " ";
    text += pipelined(loop->body);
    names_->close_scope();
    is_in_nest_ = was_in_nest;
    return text;
  }

  std::string pipelined(const Block& body) {
    if (is_in_pipeline_ || !can_unroll_loops(body)) return braced(body) + "\n";
    is_in_pipeline_ = true;
    const std::string text = block(body);
    is_in_pipeline_ = false;
    return "{\n#pragma HLS pipeline II=1\n" + text + "}\n";
  }

  static std::string summary(const Stmt& nest) {
    std::vector<std::string> notes;
    visit(nest, [&](const Stmt& stmt) {
      if (const auto* loop = stmt.as<Loop>())
        for (const std::string& note : loop->notes)
          if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    });
    std::string text = SourceLines(nest).title() + ": ";
    for (const std::string& note : notes) text += note + "; ";
    return text + "pipelined.";
  }

  // A block of memory has two ports, so a short axis is cut up for all of it to be used at once.
  std::string array(SymbolId id, std::string declaration) const {
    const Symbol& symbol = (*region_)[id];
    // What a stream shifts while it fills up is never used, but must have a value.
    if (is_buffer(symbol)) declaration.insert(declaration.rfind(';'), " = {}");
    const std::string partition =
        "#pragma HLS array_partition variable=" + names_->of(*region_, id) + " type=complete dim=";
    if (!symbol.nested)
      return declaration + (constant_value(*symbol.size) <= 64 ? partition + "0\n" : "");
    const auto is_short = [](const Axis& axis) { return constant_value(*axis.extent) <= 16; };
    if (std::ranges::all_of(symbol.axes, is_short)) return declaration + partition + "0\n";
    for (std::size_t axis = 1; axis < symbol.axes.size(); ++axis)
      declaration += partition + std::to_string(axis) + "\n";
    return declaration;
  }

  bool is_in_nest_ = false;
  bool is_in_pipeline_ = false;
};

// Fields become pointers to numbers, as do the scalars that the statement may change.
void plan_ports(Region& region, const Stmt& launch) {
  const std::set<SymbolId> own = declared({&launch, 1});
  const std::set<SymbolId> stored = assigned({&launch, 1});
  for (const SymbolId id : region.ids()) {
    Symbol& symbol = region[id];
    if (own.contains(id)) continue;
    if (std::exchange(symbol.nested, false) && symbol.axes.size() > 1)
      symbol.index_type = wide_type();
    const auto reaches_it = [&](SymbolId target) {
      return !are_known_apart(region, id, region.owner(target));
    };
    if (!symbol.is_field() && std::ranges::any_of(stored, reaches_it))
      symbol.storage = Storage::Device;
  }
}

std::string declarator(const Parameter& parameter, const std::string& type) {
  if (!parameter.is_memory) return type + " " + parameter.name;
  return (parameter.is_stored ? "" : "const ") + type + "* " + parameter.name;
}

// Memory that may overlap goes through one bundle, which keeps its accesses in order.
std::string interface(const Region& region, const std::vector<Parameter>& parameters) {
  std::string masters;
  std::string registers;
  for (const Parameter& parameter : parameters) {
    const bool is_master = parameter.is_memory && (region[parameter.argument->symbol].is_field() ||
                                                   !parameter.is_restrict);
    if (is_master)
      masters += "#pragma HLS interface mode=m_axi port=" + parameter.name +
                 " offset=slave bundle=gmem" + (parameter.is_restrict ? "_" + parameter.name : "") +
                 "\n";
    registers += "#pragma HLS interface mode=s_axilite port=" + parameter.name + "\n";
  }
  return masters + registers + "#pragma HLS interface mode=s_axilite port=return\n";
}

bool has_calls(const Block& body) {
  bool has = false;
  visit(body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt))
      has = has || any(*expr, [](const Expr& node) { return node->op == Op::Call; });
  });
  return has;
}

}  // namespace

std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

Launcher TopFunctions::add(Region region, const Stmt& launch) {
  plan_ports(region, launch);
  const Dialect& dialect = *dialect_;
  Names names(dialect);
  const Outline top = outline(region, launch, names);
  const Block& body = top.region.body[0].as<Launch>()->body;
  Needs needs;
  top.add_needs(body, needs);
  const Launcher result{names_.fresh(in_ascii(region.kernel) + "_top"), top.in_order(needs)};
  has_calls_ = has_calls_ || has_calls(body);

  const ExpressionPrinter print(top.region, dialect, names);
  std::vector<std::string> own;
  for (const Parameter& parameter : result.parameters)
    own.push_back(declarator(parameter, print.type(parameter.type)));
  definitions_ += "\nextern \"C\" void " + result.function + "(" + listed(own) + ") {\n" +
                  interface(region, result.parameters) + "\n" + print_constants(print, needs) +
                  TopPrinter(top.region, dialect, names).block(body) + "}\n";
  return result;
}

std::string TopFunctions::definitions() const {
  return (has_calls_ ? "#include <stencil/numbers.h>\n" : "") + definitions_;
}

}  // namespace hls
