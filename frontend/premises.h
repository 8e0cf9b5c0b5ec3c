// What the preprocessor decided in the code that was read, so that the output can check it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/unit.h"
#include "ir/region.h"

namespace stencilcc::frontend {

// Its methods throw a Refusal for what cannot be checked at the site.
class Premises {
 public:
  Premises(const Unit& unit, Position site) : unit_(unit), site_(site) {}

  // The macros in this text, and the conditionals in and around it.
  void rely_on_text(Extent extent);
  // The conditionals alone.
  void rely_on_branches(Extent extent);
  // The macros that could hold a statement: all but those of one word.
  void rely_on_statement_macros(Extent extent);
  // The same for a declaration, and for all that its type and its constant value are made of.
  void rely_on(const clang::Decl* decl);
  void rely_on(clang::QualType type);
  void rely_on_names(const clang::Stmt* stmt);
  // For a constant, all that its value is made of.
  void rely_on_initialiser(const clang::VarDecl* variable);
  // The same with its declaration. False, and nothing is relied on, if that cannot be checked.
  bool try_to_rely_on_initialiser(const clang::VarDecl* variable);
  // Forgets what was relied on since the copy was made.
  void restore(const Premises& copy);
  // All that decides where the members of the classes in this type lie.
  void rely_on_layout(clang::QualType type);
  void rely_on_size(const std::string& object, clang::QualType type, std::int64_t bytes);
  // The layout of its containers, within an object whose size cannot be asked for.
  void rely_on_library();
  // That `omp target` finds no device.
  void rely_on_host();
  // For an integer constant, whose value the output can test by name.
  void rely_on_value(const clang::ValueDecl* decl, const std::string& name, std::int64_t value);

  std::vector<std::string> conditions;
  std::vector<ir::Premise> premises;

 private:
  using Words = std::vector<std::string>;

  [[nodiscard]] std::vector<const Conditional*> conditionals_over(Extent extent) const;
  [[nodiscard]] bool can_vary(const Expansion& expansion) const;
  [[nodiscard]] Words expand(const Words& words, std::set<std::string> active) const;
  [[nodiscard]] Words replace(const clang::MacroInfo& macro, const std::vector<Words>& arguments,
                              const std::set<std::string>& active) const;
  void rely_on_macros(Extent extent, bool only_statements);
  void rely_on_typedef(const clang::TypedefNameDecl* decl);
  void rely_on(const clang::TemplateArgument& argument);
  void rely_on_expression(const clang::Expr* expr);
  void rely_on_function(const clang::FunctionDecl* function);
  void add(const std::string& condition);
  void add(const ir::Premise& premise);

  const Unit& unit_;
  Position site_;
  std::set<const void*> seen_;
  std::set<const clang::Decl*> tested_;
  std::set<const clang::Type*> sized_;
  std::set<const clang::Type*> laid_out_;
};

}  // namespace stencilcc::frontend
