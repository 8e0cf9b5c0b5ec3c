// The text of a distribution, and of the statements between ranks.
#pragma once

#include <string>
#include <vector>

#include "ir/text/parse_expr.h"
#include "ir/text/print_expr.h"

namespace stencilcc::ir::text {

class RanksPrinter {
 public:
  RanksPrinter(const Names& names, const ExprPrinter& exprs) : names_(&names), exprs_(&exprs) {}

  [[nodiscard]] std::vector<std::string> lines(const Distribution& distribution) const;
  [[nodiscard]] std::string text(const Halo& halo) const;
  [[nodiscard]] std::string text(const Await& await) const;
  [[nodiscard]] std::string text(const PreviewedBox& each) const;
  [[nodiscard]] std::string text(const Contribute& share) const;
  [[nodiscard]] std::string text(const Combine& combine) const;

 private:
  [[nodiscard]] std::string text(const Expr& expr) const { return exprs_->print(expr); }
  [[nodiscard]] std::string text(SymbolId id) const { return names_->of(id); }
  [[nodiscard]] std::string text(const std::optional<Range>& range) const;
  [[nodiscard]] std::string text(const HaloSide& side) const;
  [[nodiscard]] std::string when(const Expr& condition) const;
  template <class Item>
  [[nodiscard]] std::string list(const std::vector<Item>& items) const;

  const Names* names_;
  const ExprPrinter* exprs_;
};

class RanksParser {
 public:
  RanksParser(Tokens& tokens, ExprParser& exprs) : tokens_(&tokens), exprs_(&exprs) {}

  // These return false, and take nothing, if what comes is not theirs.
  bool declaration(Region& region);
  bool statement(Stmt& stmt);
  // From after their opening braces.
  HaloExchange exchange();
  Preview preview();

 private:
  void part(Distribution& distribution);
  std::vector<Range> ranges();
  std::vector<HaloSide> sides();
  Expr when();
  PreviewedBox previewed_box();
  template <class Node>
  Node fold();

  Tokens* tokens_;
  ExprParser* exprs_;
};

// As the run-time header has it: `STENCIL_BIT_AND`.
std::string run_time_name(ReduceOp fold);

}  // namespace stencilcc::ir::text
