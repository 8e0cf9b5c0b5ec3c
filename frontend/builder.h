// Translates a run of statements into a region, by running them on symbolic values.
// Whatever is not known to be right is refused, by throwing a Refusal.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/premises.h"
#include "frontend/scope.h"
#include "frontend/usage.h"
#include "frontend/value.h"
#include "ir/region.h"
#include "ir/site.h"

namespace clang {
class OMPExecutableDirective;
}

namespace stencilcc::frontend {

using Statements = llvm::ArrayRef<const clang::Stmt*>;

// The `map` pragma that stands before a loop, if any.
const Pragma* map_pragma(const Unit& unit, const clang::Stmt* loop);

// The name of the library's function, if that is what the call is to.
std::string library_name(const Unit& unit, const clang::CallExpr* call);

// What the statements that were left out of a region may do.
struct Gaps {
  std::set<const clang::VarDecl*> variables;  // The pointers and references that they use.
  bool may_change_globals = false;
};

class Builder {
 public:
  Builder(const Unit& unit, Usage& usage, const Kernel& kernel, const Surroundings& surroundings,
          Extent site);

  // Adds the first statement, or the first few if they are one swap, and says how many.
  std::size_t add(Statements statements);
  [[nodiscard]] const ir::Region& region() const { return region_; }
  // Works out what depends on the whole site. Nothing may be added afterwards.
  ir::Region finish();
  // In the place of the above: the kernel's whole body, less the statements that are refused.
  ir::Region whole_function(Gaps& gaps);
  [[nodiscard]] const std::vector<std::string>& conditions() const { return premises_.conditions; }
  [[nodiscard]] const ir::SourceFacts& facts() const { return facts_; }
  // Statements that the spellings need, and the places before the site where they must stand.
  [[nodiscard]] const auto& insertions() const { return insertions_; }
  [[nodiscard]] const auto& threaded() const { return threaded_; }
  // How many branches were left out, as the region declines if they may be taken.
  [[nodiscard]] std::size_t optional_statements() const { return optional_.size(); }
  [[nodiscard]] const Refusal& first_optional() const { return optional_.front().refusal; }

 private:
  using Expr = ir::Expr;
  using SymbolId = ir::SymbolId;
  using Action = llvm::function_ref<void()>;
  using Link = std::pair<const clang::ValueDecl*, std::string>;  // With its spelling.

  struct Jumps {
    SymbolId leave{};
    std::optional<SymbolId> next;  // None for a `switch` outside any loop.
  };

  // The kernel, or a function that is being inlined into it.
  struct Frame {
    const clang::FunctionDecl* function = nullptr;
    clang::SourceLocation call;
    std::map<const clang::VarDecl*, Shared> copies;  // What a lambda has captured by value.
    Shared self;
    std::string suffix;  // For the names of its variables.
    std::vector<Jumps> loops;
    std::optional<SymbolId> returned;
    Shared result;
  };

  // A branch that cannot be translated, and the parts of its condition that are known on entry.
  struct Optional {
    std::vector<Expr> terms;
    Refusal refusal;
    Extent extent;
  };

  // The integers from `first` up to `bound`, whose type they have.
  struct Interval {
    Expr first;
    Expr bound;
  };
  struct Binding {
    Value value;
    int loop_depth = 0;
  };

  // builder.cpp
  [[noreturn]] void refuse(Message message, const std::string& argument = "") const;
  template <class Node>
  void emit(Node node) {
    block_->push_back({std::move(node), location_});
  }
  ir::Block nested(Action action);
  void append(ir::Block block);
  SymbolId add_local(const std::string& name, const ir::Type& type);
  Expr declare(const std::string& name, const Expr& value);
  Expr pin(const std::string& name, const Expr& value);
  [[nodiscard]] Expr with_values(Expr expr) const;
  [[nodiscard]] bool is_stable(const Expr& expr) const;
  [[nodiscard]] bool is_invariant(const Expr& expr) const;
  [[nodiscard]] bool may_change(const Expr& expr, const std::set<SymbolId>& written) const;
  [[nodiscard]] bool may_be_counter(SymbolId id, SymbolId counter) const;
  [[nodiscard]] bool is_seen_by_team(const clang::VarDecl* variable) const;
  [[nodiscard]] bool is_meant(const std::string& name, const clang::ValueDecl* decl,
                              const std::string& spelling) const;

  void note_arithmetic(ir::Op op, const ir::Type& type);
  std::optional<Expr> invariant(const clang::Expr* source);
  ir::Type type_of(clang::QualType type);

  [[nodiscard]] const clang::ValueDecl* source_of(SymbolId id) const;
  void spend();
  void unite_pointees();
  void check_invariants();
  [[nodiscard]] bool is_own(SymbolId id) const;
  void see_through_copies();
  [[nodiscard]] const clang::Expr* first_value(SymbolId id) const;
  std::optional<Expr> integer_formula(const clang::Expr* source);
  void describe_externals();
  void permit_regrouping(const clang::ValueDecl* decl, char operation, const ir::Stmt& stmt);
  [[nodiscard]] bool regroups_too_much(SymbolId id) const;
  void add_facts(const clang::Expr* condition, bool value);
  void drop_unused_symbols();

  // work_arrays.cpp
  [[nodiscard]] std::vector<Link> links_to(SymbolId id) const;
  void apply_scratch(SymbolId id);
  [[nodiscard]] bool is_confined(SymbolId id) const;
  void find_work_arrays();

  // catalog_clauses.cpp
  [[nodiscard]] std::vector<ir::Hint> hints_of(const Pragma& pragma,
                                               const clang::FunctionDecl* function) const;
  [[nodiscard]] bool is_in_named_object(const Pragma& pragma, const ir::Assign& store) const;
  void take_map_clauses(const clang::Stmt* source, ir::Loop& loop);
  void keep_catalog_clauses(const Pragma& pragma, const clang::FunctionDecl* callee,
                            const std::vector<Value>& arguments, ir::Block& body);
  [[nodiscard]] bool may_regroup(const ir::Assign& store) const;
  void mark_sums();

  // objects.cpp
  Value variable(const clang::VarDecl* decl);
  Value outside_variable(const clang::VarDecl* decl);
  Closure outside_closure(const clang::VarDecl* decl);
  Value captured_copy(const clang::VarDecl* closure, const clang::VarDecl* captured);
  Value object(Outside outside);
  SymbolId external(const Outside& origin, ir::Symbol symbol, const std::string& role = "");
  SymbolId external_field(const Outside& origin, clang::QualType element);
  Expr extent_of(const clang::ArrayType* array, const std::string& spelling, const Outside& origin);
  Value load(const Value& value);
  Value decay(const Value& value);
  Value advance(const Value& pointer, const Expr& offset, ir::Op op = ir::Op::Add);
  Value dereference(const Value& pointer);
  Value address_of(const Value& value);
  Expr is_set(const Value& pointer);
  Expr size_of(const Value& container, const ir::Type& type);
  void swap(const Value& a, const Value& b);

  // moving_pointers.cpp
  Value moving_pointer(const clang::VarDecl* decl, const Value& start);
  Value move_pointer(const clang::Expr* pointer, ir::Op op, const Expr& step);
  Value step_pointer(const clang::UnaryOperator* source, bool is_used);

  // items.cpp
  Item first_item(Item whole);
  std::optional<Value> advance_item(const Address& pointer, const Expr& step, ir::Op op);
  Value item_value(const Item& item);
  SymbolId item_field(const Item& item, const ir::Type& type);
  Value item_member(Item item, const clang::FieldDecl* field);
  Value element_address(const Expr& element);
  std::optional<Expr> item_count(const Value& container, const ir::Type& type);
  bool swap_items(const Value& a, const Value& b);
  void resolve_item_swaps();
  void unite_items();

  // members.cpp
  Value member(const Value& base, const clang::FieldDecl* field);
  [[nodiscard]] bool can_name(const Outside& whole, const clang::FieldDecl* field) const;
  std::string member_at(const Outside& whole, std::int64_t offset, clang::QualType type,
                        const std::string& name);
  Outside as_itself(Outside object);
  Value base_conversion(const clang::CastExpr* cast, const Value& value);
  std::optional<Value> fixed_item(const Item& item);
  std::optional<std::string> spelled_index(const Expr& index, std::vector<std::string>& through);
  Value binding(const clang::BindingDecl* name);

  // bytes.cpp
  std::optional<Value> bytes_of_number(const Value& pointer, clang::QualType target);
  Expr reinterpreted(const Bytes& bytes);
  std::optional<Value> copy_bytes(const clang::CallExpr* source);

  // expressions.cpp
  Value evaluate(const clang::Expr* source);
  Value dispatch(const clang::Expr* source);
  Expr number(const clang::Expr* source) { return number(evaluate(source)); }
  Expr number(const Value& value);
  Expr condition(const clang::Expr* source);
  void discard(const clang::Expr* source);
  std::vector<Value> operands(llvm::ArrayRef<const clang::Expr*> sources);
  Value conversion(const clang::CastExpr* cast);
  Value pointer_conversion(const clang::CastExpr* cast);
  Value unary(const clang::UnaryOperator* source);
  Value binary(const clang::BinaryOperator* source);
  void check_half(const Expr& value) const;
  Value assign(const Value& target, const Expr& value);
  Value assignment(const clang::BinaryOperator* source);

  // conditionals.cpp
  Value conditional(const clang::ConditionalOperator* source);
  Value chosen_value(const clang::ConditionalOperator* source);
  Value chosen_object(const clang::ConditionalOperator* source, clang::QualType type);
  Value chosen_pointer(const clang::ConditionalOperator* source);
  Expr choice(const Expr& test, llvm::function_ref<Expr()> yes, llvm::function_ref<Expr()> no,
              ir::Op op);

  // constants.cpp
  std::optional<Expr> macro_constant(const clang::Expr* source);
  std::optional<Expr> named_constant(const clang::ValueDecl* decl);
  std::optional<Expr> fixed_local(const clang::VarDecl* variable);
  std::optional<Expr> fixed_part(const clang::Expr* source);
  std::optional<std::string> table_literal(const clang::VarDecl* table);
  std::vector<std::int64_t> table_entries(const clang::VarDecl* table);
  std::optional<Expr> literal(const clang::Expr* source);
  Expr constant(std::string text, clang::QualType type, std::optional<std::int64_t> value);
  bool assertion(const clang::Expr* source);

  // calls.cpp
  void check_nesting(const clang::FunctionDecl* callee) const;
  Value call(const clang::CallExpr* source);
  Value inline_call(const clang::Expr* source, Frame frame, const std::vector<Value>& arguments,
                    llvm::ArrayRef<const clang::Expr*> written, const std::string& name);
  void keep_clauses(const clang::FunctionDecl* callee, const std::vector<Value>& arguments,
                    ir::Block& body);
  Value inline_body(const std::string& name);
  const clang::FunctionDecl* body_function(const clang::Expr* body, std::size_t parameters);
  Value call_body(const clang::CallExpr* source, const clang::FunctionDecl* callee,
                  const Value& object, const std::vector<Value>& arguments);
  Value pass(const clang::ParmVarDecl* parameter, const Value& argument, const clang::Expr* written,
             std::vector<Expr>* borrowed);
  Value hold(const std::string& name, const Value& value, std::vector<Expr>* borrowed = nullptr);

  Closure closure(const clang::LambdaExpr* lambda);
  void return_statement(const clang::ReturnStmt* source);

  // records.cpp
  Value copy(const std::string& name, clang::QualType type, const Value& value, bool constant);
  [[nodiscard]] bool is_shallow(clang::QualType type) const;
  [[nodiscard]] bool ends_idly(clang::QualType type) const;
  void check_borrowed_view();
  std::vector<const clang::FieldDecl*> plain_fields(clang::QualType type);
  Value blank_record(const std::string& name, clang::QualType type);
  Value listed_record(const clang::InitListExpr* list);
  Value constructed_record(const clang::CXXConstructExpr* source, clang::QualType type);
  Value initial_members(const clang::CXXConstructorDecl* constructor);
  Value assign_record(const Value& target, const Value& source, clang::QualType type);

  // library.cpp
  std::optional<Value> library_call(const clang::CallExpr* source);
  std::optional<Value> hint_call(const clang::CallExpr* source);
  std::optional<Value> container_call(const clang::CallExpr* source, const clang::Expr* object);
  std::optional<Value> complex_call(const clang::CallExpr* source);
  Value mathematics(const clang::CallExpr* source);
  Value block_operation(const clang::CallExpr* source, const std::string& name);
  Expr element_count(const Expr& bytes, const ir::Type& element);
  Value iterator(const clang::Expr* source);
  Expr distance(const Value& from, const Value& to);
  void for_each_element(const Expr& count, llvm::function_ref<void(const Expr&)> body);
  std::optional<Value> owner_call(const clang::CallExpr* source, const clang::Expr* object);
  Value construct(const clang::CXXConstructExpr* source);

  // statements.cpp
  void statement(const clang::Stmt* source);
  void dispatch(const clang::Stmt* source);
  void sequence(Statements statements);
  void scoped(Action action);
  ir::Block block(const clang::Stmt* source);
  void bind(const clang::VarDecl* decl, Value value);
  void declaration(const clang::Decl* source);
  bool set_pointer(const clang::Stmt* source);
  void declare_variable(const clang::VarDecl* decl);
  void declare_bindings(const clang::VarDecl* decl);
  std::size_t rotation(Statements statements);

  void switch_statement(const clang::SwitchStmt* source);

  void jump(SymbolId flag);
  std::string take_comments(Position before);

  // local_arrays.cpp
  Expr storage_size(Expr count, const std::string& name);
  bool declare_table(const clang::VarDecl* decl);
  void declare_array(const clang::VarDecl* decl);
  void declare_records(const clang::VarDecl* decl, const std::string& name);
  Value local_array(const std::string& name, clang::QualType type, bool zeroed = true,
                    std::vector<ir::Axis> outer = {});
  bool fill_array(const Value& array, const clang::InitListExpr* list);
  std::optional<Expr> allocated_count(const clang::Expr* source, clang::QualType element);
  bool declare_allocation(const clang::VarDecl* decl, const std::string& name);
  bool is_allocated(const clang::Expr* pointer);

  // branches.cpp
  void if_statement(const clang::IfStmt* source);
  ir::Block branch(const clang::Stmt* source, const Expr& taken, bool may_be_optional);
  std::optional<ir::Exit> exit_in(const clang::Stmt* source);
  void decline_optional_statements();

  // openmp.cpp
  void directive(const clang::OMPExecutableDirective* source);
  void copy_private_global(const clang::VarDecl* decl, bool has_value);
  void check_thread_local(const clang::VarDecl* decl);
  std::optional<Value> openmp_call(const clang::CallExpr* source);

  // loops.cpp
  struct Counting;
  void for_loop(const clang::ForStmt* source);
  std::optional<Counting> counting(const clang::ForStmt* source);
  bool counted_loop(const clang::ForStmt* source, const Counting& form);
  std::optional<Expr> bound_of(const Expr& test, const Expr& counter, const Expr& first,
                               std::int64_t step, bool alone);
  [[nodiscard]] bool is_natural(const Expr& expr) const;
  void leave_counter(const Value& variable, const ir::Loop& loop);

  void while_loop(const clang::Expr* test, const clang::Stmt* body, const clang::Expr* step,
                  bool test_first);
  ir::Block loop_body(const clang::Stmt* body, SymbolId leave);

  // ranges.cpp
  std::optional<Value> iota_call(const clang::CallExpr* source);
  void for_each_in(const clang::Expr* source, const std::string& name,
                   llvm::function_ref<void(const Value&)> body);
  void range_body(const clang::CXXForRangeStmt* source, const Value& element);
  void list_loop(const clang::CXXForRangeStmt* source, const clang::InitListExpr* list);
  void range_loop(const clang::CXXForRangeStmt* source);
  Value algorithm_call(const clang::CallExpr* source, bool stores);
  void check_binding(clang::QualType type, const Value& value);

  // mdspans.cpp
  std::optional<Value> mdspan_call(const clang::CallExpr* source);

  // frameworks.cpp
  std::optional<Value> framework_call(const clang::CallExpr* source);
  std::vector<Expr> member_integers(const Value& object, clang::QualType type,
                                    llvm::StringRef name);
  void body_nest(const clang::CallExpr* source, const clang::Expr* body,
                 std::vector<Interval> ranges, llvm::ArrayRef<std::size_t> places,
                 std::vector<Value> arguments, ir::Directive directive);
  std::vector<Interval> kokkos_ranges(const clang::Expr* policy);
  std::pair<Value, Value> kokkos_accumulator(const clang::CallExpr* source,
                                             const clang::Expr* result,
                                             const clang::ParmVarDecl* parameter);
  void kokkos_loop(const clang::CallExpr* source, bool reduces);
  void amrex_loop(const clang::CallExpr* source);

  // index_spaces.cpp
  bool index_space_loop(const clang::CXXForRangeStmt* source);

  // interfaces.cpp
  void pass_over(const clang::Stmt* source, const Refusal& refusal);
  void keep(const Expr& value);

  const Unit& unit_;
  Usage& usage_;
  const Kernel& kernel_;
  const Surroundings& surroundings_;
  Extent site_;
  Scope scope_;
  Premises premises_;
  Gaps* gaps_ = nullptr;

  ir::Region region_;
  ir::Block* block_ = &region_.body;
  ir::Block entry_;  // What comes before the first statement.
  ir::Location location_;
  clang::SourceLocation current_;
  Position comments_taken_;

  std::deque<Frame> frames_;
  std::map<const clang::VarDecl*, Binding> bindings_;
  std::vector<const clang::VarDecl*> declared_;  // Those of bindings_, in order.
  std::map<const clang::VarDecl*, Value> outside_variables_;
  ir::SourceFacts facts_;
  std::map<const clang::VarDecl*, std::string> tables_;  // Constant ones with no name at the site.
  std::map<const clang::VarDecl*, std::optional<Expr>> fixed_locals_;
  std::set<SymbolId> fixed_symbols_;  // Those that stand for them.
  std::map<Position, std::set<std::string>> insertions_;
  std::vector<Expr> fixed_indices_;  // Those in spellings, which the site must leave unchanged.
  std::map<const clang::FunctionDecl*, std::set<ir::Op>> arithmetic_;
  std::map<std::string, SymbolId> externals_;
  std::map<SymbolId, Outside> origins_;
  std::map<const clang::ValueDecl*, std::set<std::string>>
      holders_;                              // The objects of which each member is used.
  std::map<SymbolId, Item> items_;           // An element of each field that has a path.
  std::map<SymbolId, SymbolId> pointees_;    // From the scalar `*p` to the field `p`.
  std::map<SymbolId, SymbolId> properties_;  // From `v.size()` or the test of `p`, to the field.
  std::map<SymbolId, const clang::ValueDecl*> sources_;  // The variables that Locals stand for.
  std::map<SymbolId, std::string> own_arrays_;  // The kernel's local arrays, and not its helpers'.
  std::map<const clang::ValueDecl*, SymbolId> pointer_offsets_;  // Of the pointers that move.
  // For a member of a local array of structs: the first axes, which run over those.
  std::map<SymbolId, std::size_t> struct_axes_;
  std::map<SymbolId, Expr> values_;  // Of the Locals that never change.
  std::map<const clang::ValueDecl*, char> reductions_;
  std::map<const ir::Node*, Expr> regroupable_;  // The values of the stores that those cover.
  std::map<const ir::Node*, Expr> array_sums_;   // The same for arrays that go by another name.
  std::set<SymbolId> stable_;     // Scalars that keep their value wherever they are in scope.
  std::set<SymbolId> natural_;    // Counters that are never negative.
  std::set<SymbolId> allocated_;  // The local arrays that the source takes from the heap.
  std::set<SymbolId> swapped_;
  std::set<SymbolId> read_only_;
  std::map<const ir::Node*, Expr> scratch_stores_;  // Targets that an inlined kernel calls scratch.
  std::set<const clang::Stmt*> uncounted_;
  std::vector<Optional> optional_;
  clang::QualType borrowed_view_;  // Set if a copy of one has been read from its original.
  // The loops whose iterations OpenMP takes as independent.
  std::map<const clang::Stmt*, ir::Directive> directed_;
  std::set<const clang::VarDecl*> private_;  // The variables that its threads have copies of.
  bool may_be_alone_ = false;  // A clause of a directive around this takes its promise back.
  bool in_target_ = false;     // Inside `omp target`.
  int exclusions_ = 0;         // `atomic` and `critical` statements so far.
  std::map<ir::Location, bool> threaded_;        // Of the user's `omp for` and `omp parallel for`.
  std::set<const clang::FunctionDecl*> impure_;  // Those that change what their arguments read.
  std::map<const void*, ir::Type> types_;

  int loop_depth_ = 0;
  int guard_depth_ = 0;  // Inside an operand that is not always evaluated.
  int team_depth_ = 0;   // Inside the user's `omp parallel`.
  int depth_ = 0;
  std::size_t work_ = 0;
};

}  // namespace stencilcc::frontend
