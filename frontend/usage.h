// How a function uses its own variables: which change, which escape, and which are read later.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "frontend/unit.h"

namespace stencilcc::frontend {

struct Use {
  enum class Kind : std::uint8_t {
    Mention,  // In sizeof or a `private` clause.
    Read,
    Write,
    Update,
    Escape,  // Its address is taken, or we lose sight of it.
  };
  Kind kind = Kind::Read;
  Position at = 0;
  bool in_lambda = false;  // One that captures it, so this may happen at any later time.
  bool element = false;    // What is touched is an element of an array or a vector.
  bool copied = false;     // It is a pointer, and its value goes somewhere.
  // From an assignment that always comes first to the end of that assignment's block.
  std::optional<Extent> assigned;
};

struct FunctionUsage {
  std::map<const clang::ValueDecl*, std::vector<Use>> uses;
  std::vector<Extent> loops;  // The parts that repeat.
  std::vector<Extent> lambdas;
  std::vector<const clang::CallExpr*> calls;  // Of the user's own functions.
  bool irregular = false;                     // It has labels, or part of it is in another file.
  bool has_switch = false;
};

class Usage {
 public:
  explicit Usage(const Unit& unit) : unit_(unit) {}

  const FunctionUsage& of(const clang::FunctionDecl* function);
  // None for a variable that belongs to no function.
  const std::vector<Use>& uses(const clang::VarDecl* variable);

  // Whether it keeps its first value. A reference or a global does only if it is a constant.
  bool never_changes(const clang::VarDecl* variable);
  // Whether a pointer to it may exist that was not made inside `seen`.
  bool escapes(const clang::VarDecl* variable, Extent seen = {});
  bool changes_in(const clang::VarDecl* variable, Extent extent);
  // Whether it may change between the evaluation of `from` and any later entry into `to`.
  bool changes_between(const clang::VarDecl* variable, Position from, Extent to);
  // Whether the value that it has when `extent` is left may be read.
  bool live_after(const clang::VarDecl* variable, Extent extent);
  // Whether `extent` is inside one of the function's loops.
  bool repeats(const clang::FunctionDecl* function, Extent extent);
  // Whether the rest of `function` may touch the memory of a parameter, global or member after
  // `extent`.
  bool touched_after(const clang::FunctionDecl* function, const clang::ValueDecl* decl,
                     Extent extent);

 private:
  const FunctionUsage* around(const clang::VarDecl* variable);
  bool may_reach(const clang::FunctionDecl* callee, const clang::ValueDecl* decl,
                 std::set<const clang::FunctionDecl*>& seen);

  const Unit& unit_;
  std::map<const clang::FunctionDecl*, FunctionUsage> functions_;
};

}  // namespace stencilcc::frontend
