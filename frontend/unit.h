// What all parts of the frontend share: the parsed file, places in it, and refusals.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "frontend/messages.h"

namespace clang {
class MacroInfo;
class Preprocessor;
}  // namespace clang

namespace stencilcc::frontend {

// A byte of some file. Positions in one file are in order, and no two files share any.
using Position = clang::SourceLocation::UIntTy;

struct Extent {
  Position begin = 0;
  Position end = 0;
  [[nodiscard]] bool holds(Position at) const { return begin <= at && at < end; }
  [[nodiscard]] bool holds(Extent other) const { return begin <= other.begin && other.end <= end; }
  [[nodiscard]] bool meets(Extent other) const { return begin < other.end && other.begin < end; }
  auto operator<=>(const Extent&) const = default;
};

inline clang::SourceLocation location_of(Position at) {
  return clang::SourceLocation::getFromRawEncoding(at);
}

// A diagnostic. Thrown, it says why a nest is left as written.
struct Refusal {
  Message message;
  clang::SourceLocation location;
  std::string argument;
  clang::SourceLocation inlined;  // The construct, if `location` is the call that leads to it.
};

struct Pragma {
  enum class Kind : std::uint8_t { Kernel, Map, Scop, EndScop };
  Kind kind = Kind::Kernel;
  clang::SourceLocation location;
  Extent extent;  // The text to remove.
  std::vector<std::string> scratch;
  std::map<std::string, char> reductions;  // '+', '*', or 'm' for those that need no permission.
  bool vector_math = false;
  std::vector<std::string> uses;
};

// From an `#if` to its `#endif`.
struct Conditional {
  Extent extent;
  std::vector<Position> branches;
  std::vector<std::string> outcome;  // Conditions that all held.
  std::set<std::string> names;       // The identifiers in them.
  bool decided = false;
  bool only_directives = false;  // No branch holds any code.
  bool include_guard = false;
};

struct Expansion {
  std::string name;
  const clang::MacroInfo* macro = nullptr;
};

// What the preprocessor met outside system headers.
struct Directives {
  std::vector<Pragma> pragmas;
  std::vector<Refusal> faults;
  std::vector<Extent> loop_hints;  // Pragmas that belong to the statement after them.
  std::set<Position> openmp;
  std::set<Position> openacc;
  std::map<Position, std::string> barriers;  // Directives that a nest may not hold.
  std::map<Position, Position> comments;
  std::map<Position, Position> skipped;  // The branches that were not taken.
  std::set<std::string> early_macros;
  std::string library_settings;

  bool sets_compiler_options = false;  // By `#pragma GCC target` or `optimize`.
  bool reads_line_numbers = false;
  std::vector<Conditional> conditionals;
  std::multimap<Position, Expansion> expansions;
  std::set<std::string> skipped_macros;  // Defined or undefined in a branch that was not taken.
  std::vector<Inclusion> inclusions;     // Those in system headers too.
  std::vector<clang::FileID> files;      // In which kernels may be translated, the main one first.
};

// Fills in `pragma` from the words after `stencil`, or says what is wrong with them.
std::optional<Refusal> read_pragma(const std::vector<std::string>& words, Pragma& pragma);
// Says so if the pragma's `use` names none of the catalogs' kernels.
std::optional<Refusal> check_uses(const Pragma& pragma, const std::vector<std::string>& kernels);
// Fills `directives` while the preprocessor runs.
void record_directives(clang::Preprocessor& preprocessor, bool in_headers, Directives& directives);

class Mentions;

struct Unit {
  clang::ASTContext& context;
  const clang::SourceManager& sources;
  clang::Preprocessor& preprocessor;
  const Directives& directives;
  bool for_device = false;
  bool for_host = false;
  bool has_catalog = false;
  bool ignores_types = false;  // -fno-strict-aliasing
  const std::vector<ir::Location>* only_regions = nullptr;
  // The output is compiled with the very flags of this parse, so a macro that cannot be checked
  // need not be.
  bool has_final_flags = false;
  const Mentions* mentions = nullptr;  // Set if work arrays are to be found without a clause.
  clang::FileID file;                  // The one that is being translated.

  [[nodiscard]] bool is_in_file(clang::SourceLocation location) const {
    return sources.getFileID(sources.getExpansionLoc(location)) == file;
  }
  [[nodiscard]] bool cplusplus() const { return context.getLangOpts().CPlusPlus; }
  [[nodiscard]] Position position(clang::SourceLocation location) const {
    return sources.getExpansionLoc(location).getRawEncoding();
  }
  [[nodiscard]] bool is_system(const clang::Decl* decl) const {
    return sources.isInSystemHeader(sources.getExpansionLoc(decl->getLocation()));
  }
  [[nodiscard]] Extent extent(clang::SourceRange range) const;
  // Up to the last token, which is not always the semicolon.
  [[nodiscard]] Extent extent(const clang::Stmt* stmt) const;
  [[nodiscard]] llvm::StringRef text(Extent extent) const;
  // The first byte from `at` on that is not white space, a comment, part of a directive or skipped.
  [[nodiscard]] Position next_code(Position at) const;
  [[nodiscard]] const clang::MacroInfo* macro(llvm::StringRef name, Position at) const;
  [[nodiscard]] std::set<std::string> macro_names() const;
};

// The statements inside one, with OpenMP's wrappers and a lambda's captures left out.
std::vector<const clang::Stmt*> parts_of(const clang::Stmt* stmt);
// Whether the test holds for the statement, which may be null, or for a part of it at any depth.
bool contains(const clang::Stmt* stmt, llvm::function_ref<bool(const clang::Stmt*)> test);
// The innermost statement with which this one ends.
const clang::Stmt* last_statement(const clang::Stmt* stmt);
// Any loop but `do ... while (0)`.
bool is_loop(const clang::Stmt* stmt);
// Whether the declaration has this name in namespace std.
bool is_std(const clang::NamedDecl* decl, llvm::StringRef name);
// The element type of std::`name`<T, ...>, or a null type.
clang::QualType std_argument(clang::QualType type, llvm::StringRef name);
// The element type of a std::vector, std::array or std::span, or a null type.
clang::QualType container_element(clang::QualType type);
// Whether a reference that is bound to this expression refers to a new object.
bool is_temporary(const clang::Expr* expr);
// The variable that an expression names, if it is nothing else.
const clang::VarDecl* variable_of(const clang::Expr* expr);

}  // namespace stencilcc::frontend
