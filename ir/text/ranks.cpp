#include "ir/text/ranks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "ir/text/syntax.h"

namespace stencilcc::ir::text {
namespace {

constexpr auto side_words =
    std::to_array<std::string_view>({"own", "below", "above", "shifted", "all"});
constexpr auto memory_words = std::to_array<std::string_view>({"given", "own"});

}  // namespace

template <class Item>
std::string RanksPrinter::list(const std::vector<Item>& items) const {
  std::string result;
  for (const Item& item : items) result += (result.empty() ? "" : ", ") + text(item);
  return result;
}

std::string RanksPrinter::text(const std::optional<Range>& range) const {
  const std::string first = text(range->first);
  return first + " .. " + text(range->last);
}

std::string RanksPrinter::text(const HaloSide& side) const {
  std::string result(word(side_words, side.is));
  if (side.is == HaloSide::Is::Shifted)
    return result + "(" + text(Range{side.least, side.most}) + ")";
  if (side.is == HaloSide::Is::Below || side.is == HaloSide::Is::Above)
    return result + "(" + text(side.most) + ")";
  return result;
}

std::string RanksPrinter::when(const Expr& condition) const {
  return condition == boolean(true) ? "" : " when " + text(condition);
}

std::vector<std::string> RanksPrinter::lines(const Distribution& distribution) const {
  std::vector<std::string> result = {distribution.is_made ? "on_ranks split" : "on_ranks"};
  for (const auto& [name, first, end] : distribution.dimensions)
    result.push_back(fmt::format("dimension {} {} ..< {}", name, text(first), text(end)));
  for (const auto& [id, value] : distribution.values)
    result.push_back(fmt::format("value {} = {}", text(id), text(*value)));
  for (const auto& [id, part] : distribution.parts) {
    std::vector<std::string> along;
    along.reserve(part.dimensions.size());
    for (const auto& dimension : part.dimensions)
      along.push_back(dimension ? std::to_string(*dimension) : "?");
    const std::string strides = list(part.strides);
    result.push_back(fmt::format("part {} {} layout {} along({}) strides({}) reach({})", text(id),
                                 word(memory_words, part.memory), part.layout,
                                 fmt::join(along, ", "), strides, list(part.reach)));
    if (std::ranges::any_of(part.origins,
                            [](const Expr& each) { return constant_value(each) != 0; }))
      result.back() += " origins(" + list(part.origins) + ")";
    if (std::ranges::count(part.scales, 1) < std::ssize(part.scales))
      result.back() += fmt::format(" scales({})", fmt::join(part.scales, ", "));
    for (const auto* boxes : {&part.touched, &part.stored}) {
      for (const Box& box : *boxes) {
        const std::string ranges = list(box.ranges);
        result.push_back(fmt::format("part {} {}[{}]{}", text(id),
                                     boxes == &part.stored ? "stored" : "touched", ranges,
                                     when(box.when)));
      }
    }
  }
  for (const SymbolId id : distribution.previewed) result.push_back("previewed " + text(id));
  for (const auto& [id, envelope] : distribution.envelopes) {
    result.push_back("envelope " + text(id) + " exists" + when(envelope.exists));
    for (const PreviewedBox& each : envelope.boxes)
      result.push_back("envelope " + text(id) + " " + text(each));
  }
  return result;
}

std::string RanksPrinter::text(const PreviewedBox& each) const {
  std::string result = (each.is_stored ? "stores " : "reads ") + text(each.field);
  result += "[" + list(each.box) + "]";
  return result + when(each.when);
}

std::string RanksPrinter::text(const Halo& halo) const {
  std::string result = text(halo.field) + "[" + list(halo.box) + "]";
  result += " at(" + list(halo.sides) + ")";
  if (halo.into != halo.field) result += " into " + text(halo.into);
  return result + when(halo.when);
}

std::string RanksPrinter::text(const Await& await) const {
  return "await(" + list(await.fields) + ")";
}

std::string RanksPrinter::text(const Contribute& share) const {
  return fmt::format("contribute({} {}: {})", word(fold_words, share.fold), share.slot,
                     list(share.arguments));
}

std::string RanksPrinter::text(const Combine& combine) const {
  return fmt::format("combine({} {}: {})", word(fold_words, combine.fold), combine.slot,
                     list(combine.results));
}

std::vector<Range> RanksParser::ranges() {
  std::vector<Range> result;
  tokens_->expect("[");
  tokens_->list("]", [&] {
    const Expr first = exprs_->expression();
    tokens_->expect("..");
    result.push_back({first, exprs_->expression()});
  });
  return result;
}

std::vector<HaloSide> RanksParser::sides() {
  std::vector<HaloSide> result;
  tokens_->expect("(");
  tokens_->list(")", [&] {
    HaloSide& side = result.emplace_back(HaloSide{tokens_->expect_word<HaloSide::Is>(side_words)});
    if (side.is == HaloSide::Is::Own || side.is == HaloSide::Is::All) return;
    tokens_->expect("(");
    if (side.is == HaloSide::Is::Shifted) {
      side.least = exprs_->expression();
      tokens_->expect("..");
    }
    side.most = exprs_->expression();
    tokens_->expect(")");
  });
  return result;
}

Expr RanksParser::when() { return tokens_->accept("when") ? exprs_->expression() : boolean(true); }

void RanksParser::part(Distribution& distribution) {
  Part& result = distribution.parts[exprs_->symbol()];
  if (const bool is_stored = tokens_->accept("stored"); is_stored || tokens_->accept("touched")) {
    const std::vector<Range> box = ranges();
    (is_stored ? result.stored : result.touched).push_back({when(), {box.begin(), box.end()}});
    return;
  }
  result.memory = tokens_->expect_word<Part::Memory>(memory_words);
  tokens_->expect("layout");
  result.layout = tokens_->count();
  for (const char* token : {"along", "("}) tokens_->expect(token);
  tokens_->list(")", [&] {
    result.dimensions.push_back(
        tokens_->accept("?") ? std::nullopt : std::optional<std::size_t>(tokens_->count()));
  });
  for (const char* token : {"strides", "("}) tokens_->expect(token);
  tokens_->list(")", [&] { result.strides.push_back(exprs_->expression()); });
  tokens_->expect("reach");
  result.reach = sides();
  if (tokens_->accept("origins")) {
    tokens_->expect("(");
    tokens_->list(")", [&] { result.origins.push_back(exprs_->expression()); });
  } else {
    result.origins.assign(result.strides.size(), integer(0));
  }
  if (tokens_->accept("scales")) {
    tokens_->expect("(");
    tokens_->list(")", [&] { result.scales.push_back(tokens_->count()); });
  } else {
    result.scales.assign(result.strides.size(), 1);
  }
}

PreviewedBox RanksParser::previewed_box() {
  PreviewedBox result;
  result.is_stored = tokens_->accept("stores");
  if (!result.is_stored) tokens_->expect("reads");
  result.field = exprs_->symbol();
  result.box = ranges();
  result.when = when();
  return result;
}

bool RanksParser::declaration(Region& region) {
  if (tokens_->accept("on_ranks")) {
    region.distribution.emplace().is_made = tokens_->accept("split");
    return true;
  }
  if (!region.distribution) return false;

  if (tokens_->accept("dimension")) {
    Dimension dimension{tokens_->expect(TokenKind::Name, "a name").text, exprs_->symbol()};
    tokens_->expect("..<");
    dimension.end = exprs_->symbol();
    region.distribution->dimensions.push_back(dimension);
  } else if (tokens_->accept("value")) {
    const SymbolId id = exprs_->symbol();
    tokens_->expect("=");
    region.distribution->values.push_back({id, exprs_->expression()});
  } else if (tokens_->accept("part")) {
    part(*region.distribution);
  } else if (tokens_->accept("previewed")) {
    region.distribution->previewed.insert(exprs_->symbol());
  } else if (tokens_->accept("envelope")) {
    Envelope& envelope = region.distribution->envelopes[exprs_->symbol()];
    if (tokens_->accept("exists"))
      envelope.exists = when();
    else
      envelope.boxes.push_back(previewed_box());
  } else {
    return false;
  }
  return true;
}

HaloExchange RanksParser::exchange() {
  HaloExchange result;
  while (true) {
    if (tokens_->accept(TokenKind::Separator)) continue;
    if (tokens_->accept("}")) return result;
    Halo& halo = result.halos.emplace_back();
    halo.field = exprs_->symbol();
    halo.box = ranges();
    tokens_->expect("at");
    halo.sides = sides();
    halo.into = tokens_->accept("into") ? exprs_->symbol() : halo.field;
    halo.when = when();
  }
}

Preview RanksParser::preview() {
  Preview result;
  while (true) {
    if (tokens_->accept(TokenKind::Separator)) continue;
    if (tokens_->accept("}")) return result;
    result.boxes.push_back(previewed_box());
  }
}

template <class Node>
Node RanksParser::fold() {
  tokens_->expect("(");
  const auto how = tokens_->expect_word<ReduceOp>(fold_words);
  const int slot = tokens_->count();
  tokens_->expect(":");
  std::vector<Expr> values;
  tokens_->list(")", [&] { values.push_back(exprs_->expression()); });
  return {slot, how, values};
}

bool RanksParser::statement(Stmt& stmt) {
  if (!tokens_->peek(1).is("(")) return false;
  if (tokens_->accept("contribute")) {
    stmt.node = fold<Contribute>();
  } else if (tokens_->accept("combine")) {
    stmt.node = fold<Combine>();
  } else if (tokens_->accept("await")) {
    Await await;
    tokens_->expect("(");
    tokens_->list(")", [&] { await.fields.push_back(exprs_->symbol()); });
    stmt.node = await;
  } else {
    return false;
  }
  return true;
}

std::string run_time_name(ReduceOp fold) {
  std::string name(word(fold_words, fold));
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return "STENCIL_" + name;
}

}  // namespace stencilcc::ir::text
