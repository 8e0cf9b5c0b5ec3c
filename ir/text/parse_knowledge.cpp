#include "ir/text/parse_knowledge.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/text/syntax.h"

namespace stencilcc::ir::text {
namespace {

class KnowledgeParser {
 public:
  KnowledgeParser(Tokens& tokens, ExprParser& exprs, Region& region)
      : tokens_(tokens), exprs_(exprs), region_(region) {}

  void run() {
    if (tokens_.accept("fact"))
      region_.facts.push_back(exprs_.expression());
    else if (tokens_.accept("in_team"))
      region_.in_team = true;
    else if (tokens_.accept("has_own_threads"))
      region_.has_own_threads = true;
    else if (tokens_.accept("small"))
      region_.small = exprs_.expression();
    else if (tokens_.accept("vector_math"))
      region_.vector_math = true;
    else if (tokens_.accept("use"))
      region_.hints.push_back({tokens_.string(), parse_location(tokens_)});
    else if (tokens_.accept("library"))
      library_kernel(region_.library_kernels[tokens_.string()]);
    else if (tokens_.accept("on_device"))
      region_.platform = Platform::Device;
    else if (tokens_.accept("in_stages"))
      region_.platform = Platform::GridTools;
    else if (tokens_.accept("declined"))
      region_.declined = exprs_.expression();
    else if (tokens_.accept("threads"))
      region_.threads = exprs_.expression();
    else if (tokens_.accept("transfer"))
      transfer(region_.transfers[exprs_.symbol()]);
    else if (tokens_.accept("stored"))
      stored_box(region_.transfers[exprs_.symbol()]);
    else if (tokens_.accept("premise"))
      region_.premises.push_back({tokens_.string(), failure()});
    else if (tokens_.accept("reduction"))
      reduction();
    else if (tokens_.accept("extent"))
      extent();
    else if (tokens_.accept("assume"))
      assumption();
    else if (tokens_.accept("check"))
      region_.checks.push_back({exprs_.expression(), failure()});
    else if (tokens_.accept("wraps"))
      region_.wraps = true;
    else if (tokens_.accept("ignores_types"))
      region_.ignores_types = true;
    else
      tokens_.expected("a declaration or 'body'");
  }

 private:
  Range range() {
    const Expr first = exprs_.expression();
    tokens_.expect("..");
    return {first, exprs_.expression()};
  }

  Expr when() { return tokens_.accept("when") ? exprs_.expression() : boolean(true); }

  std::string failure() {
    tokens_.expect("else");
    return tokens_.string();
  }

  void library_kernel(LibraryKernel& kernel) {
    kernel.is_exact = tokens_.accept("exact");
    kernel.declaration = tokens_.string();
  }

  void reduction() {
    if (!tokens_.peek().is("+") && !tokens_.peek().is("*")) tokens_.expected("'+' or '*'");
    const Op op = tokens_.next().is("+") ? Op::Add : Op::Multiply;
    region_.reductions[exprs_.symbol()] = op;
  }

  void extent() {
    std::vector<Box>& boxes = region_.extents[exprs_.symbol()];
    if (tokens_.accept("none")) return;
    std::vector<std::optional<Range>> ranges;
    tokens_.expect("[");
    tokens_.list("]", [&] {
      ranges.push_back(tokens_.accept("?") ? std::nullopt : std::optional(range()));
    });
    boxes.push_back({when(), std::move(ranges)});
  }

  void assumption() {
    if (tokens_.accept("rows_fit")) {
      region_.assumptions.rows_fit.insert(exprs_.symbol());
      return;
    }
    const auto separation = tokens_.accept_word<Separation>(separation_words);
    if (!separation) tokens_.expected("'apart', 'apart_or_same' or 'rows_fit'");
    const SymbolId first = exprs_.symbol();
    tokens_.expect(",");
    region_.assumptions.require(first, exprs_.symbol(), *separation);
  }

  void transfer(Transfer& copies) {
    copies.upload = tokens_.accept("upload");
    tokens_.expect("download");
    copies.download = tokens_.expect_word<Download>(download_words);
  }

  void stored_box(Transfer& copies) { copies.boxes.push_back({strided_ranges(), when()}); }

  std::vector<StridedRange> strided_ranges() {
    std::vector<StridedRange> axes;
    if (!tokens_.accept("[")) return axes;
    tokens_.list("]", [&] {
      const Range indices = range();
      tokens_.expect("stride");
      axes.push_back({indices, exprs_.expression()});
    });
    return axes;
  }

  Tokens& tokens_;
  ExprParser& exprs_;
  Region& region_;
};

}  // namespace

Location parse_location(Tokens& tokens) {
  Location result;
  if (!tokens.accept("@")) return result;
  result.line = tokens.count();
  tokens.expect(":");
  result.column = tokens.count();
  result.last_line = tokens.accept("-") ? tokens.count() : result.line;
  return result;
}

void parse_knowledge(Tokens& tokens, ExprParser& exprs, Region& region) {
  KnowledgeParser(tokens, exprs, region).run();
}

}  // namespace stencilcc::ir::text
