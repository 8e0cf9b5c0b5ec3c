// A nest that fills a field, seen as a formula for the element at any index.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/analysis/model.h"
#include "ir/walk.h"

namespace stencilcc::passes {

class PointFormula {
 public:
  // The formula, or why the nest has none. That of an update may read the element's old value.
  static std::variant<PointFormula, std::string> of(ir::Region& region, const ir::Model& model,
                                                    const ir::Stmt& nest, ir::SymbolId field,
                                                    bool is_update = false);
  // The same for statements that each store or update a part of the field, as a loop and its
  // boundary values do. The last piece that holds an element decides it.
  static std::optional<PointFormula> of_pieces(ir::Region& region, const ir::Model& model,
                                               const ir::Block& pieces, ir::SymbolId field);

  // Definitions, the last of which is the element at `index`. The nest must have stored it.
  ir::Block definitions(ir::Region& region, const std::vector<ir::Expr>& index) const;
  // The same as one expression, for a place where it may not be evaluated.
  [[nodiscard]] ir::Expr expression(const ir::Region& region,
                                    const std::vector<ir::Expr>& index) const;

  // Whether expression() is of a readable size; a variable that is used twice doubles it.
  [[nodiscard]] bool fits_one_expression() const;
  [[nodiscard]] std::size_t depth() const { return loops_.size(); }
  [[nodiscard]] const ir::Block& body() const { return body_; }

 private:
  // The counters' values in the iteration that stores to `index`.
  [[nodiscard]] ir::Substitution iteration(const ir::Region& region,
                                           const std::vector<ir::Expr>& index) const;

  // Whether the nest stores to `index`. Its loops must have steps of one.
  [[nodiscard]] ir::Expr holds(const ir::Region& region, const std::vector<ir::Expr>& index) const;

  struct ProducerLoop {
    ir::Header header;
    std::size_t axis;
    ir::Polynomial offset;
  };
  std::vector<ProducerLoop> loops_;
  std::vector<ir::Expr> stored_;  // The subscripts of the nest's store.
  ir::Block body_;
};

}  // namespace stencilcc::passes
