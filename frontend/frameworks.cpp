// The loops of Kokkos and AMReX on a host, as the nests that they stand for.
//
//   Kokkos::parallel_for("step", MDRangePolicy<Rank<2>>({1, 1}, {nj, ni}), body)
//     =>    for (j = 1; j < nj; ++j) for (i = 1; i < ni; ++i) body(j, i);
#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/Preprocessor.h>

#include <llvm/ADT/Sequence.h>
#include "frontend/builder.h"
#include "frontend/lambda_loops.h"
#include "frontend/loops.h"
#include "ir/polynomial.h"

namespace stencilcc::frontend {
namespace {

using clang::QualType;
using llvm::dyn_cast;

template <class Decl>
const Decl* find_member(const clang::DeclContext* context, llvm::StringRef name) {
  for (const clang::NamedDecl* found :
       context->lookup(&context->getParentASTContext().Idents.get(name)))
    if (const auto* wanted = dyn_cast<Decl>(found)) return wanted;
  return nullptr;
}

// The name of the execution space in which a loop with this policy and body runs.
std::string space_of(const clang::CallExpr* call, QualType policy = {}, QualType body = {}) {
  QualType space;
  if (const auto* usual = find_member<clang::TypedefNameDecl>(
          call->getDirectCallee()->getDeclContext()->getRedeclContext(), "DefaultExecutionSpace"))
    space = usual->getUnderlyingType();
  if (!body.isNull() && body->isRecordType())
    if (const auto* own =
            find_member<clang::TypedefNameDecl>(body->getAsRecordDecl(), "execution_space"))
      space = own->getUnderlyingType();
  if (!policy.isNull() && policy->isRecordType()) {
    const auto* held = find_member<clang::FieldDecl>(policy->getAsRecordDecl(), "m_space");
    space = held ? held->getType() : QualType();
  }
  return !space.isNull() && space->isRecordType() ? space->getAsRecordDecl()->getNameAsString()
                                                  : "";
}

bool is_on_host(const std::string& space) { return space == "Serial" || space == "OpenMP"; }

// The constructor's call, if the expression makes a new object from other things than its like.
const clang::CXXConstructExpr* construction(const clang::Expr* expr) {
  for (const clang::Expr* before = nullptr; before != expr;) {
    before = expr;
    expr = expr->IgnoreImplicit()->IgnoreParens();
    if (const auto* cast = dyn_cast<clang::CXXFunctionalCastExpr>(expr)) expr = cast->getSubExpr();
    if (const auto* made = dyn_cast<clang::CXXConstructExpr>(expr); made && made->isElidable())
      expr = made->getArg(0);
  }
  const auto* made = dyn_cast<clang::CXXConstructExpr>(expr);
  return made && !made->getConstructor()->isCopyOrMoveConstructor() ? made : nullptr;
}

// The numbers in `{1, 1}`, which may have become an array in a struct.
llvm::ArrayRef<clang::Expr*> listed_numbers(const clang::Expr* expr) {
  expr = expr->IgnoreImplicit();
  if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(expr))
    return listed_numbers(list->getSubExpr());
  const auto* list = dyn_cast<clang::InitListExpr>(expr);
  if (!list || list->getNumInits() == 0 || list->hasArrayFiller()) return {};
  return list->getInit(0)->getType()->isIntegerType() ? list->inits()
                                                      : listed_numbers(list->getInit(0));
}

}  // namespace

// The integer that is a member of an object, or those of a member that wraps an array.
std::vector<ir::Expr> Builder::member_integers(const Value& object, QualType type,
                                               llvm::StringRef name) {
  const auto* field = find_member<clang::FieldDecl>(type->getAsRecordDecl(), name);
  if (!field) refuse(Message::Type, type.getAsString());
  Value value = member(object, field);
  while (field->getType()->isRecordType()) {
    const auto fields = field->getType()->getAsRecordDecl()->fields();
    if (!llvm::hasSingleElement(fields)) refuse(Message::Type, type.getAsString());
    field = *fields.begin();
    value = member(value, field);
  }
  const auto* array = unit_.context.getAsConstantArrayType(field->getType());
  if (!array) return {number(value)};
  std::vector<Expr> all;
  for (std::int64_t n = 0; n < array->getSize().getSExtValue(); ++n)
    all.push_back(number(dereference(advance(decay(value), ir::integer(n)))));
  return all;
}

std::vector<Builder::Interval> Builder::kokkos_ranges(const clang::Expr* policy) {
  const QualType type = policy->getType();
  if (type->isIntegerType()) {
    const Expr count = number(policy);
    return {{ir::convert(ir::integer(0), count->type), count}};
  }
  const bool is_range = is_class_named(type, "Kokkos", "RangePolicy");
  if (!is_range && !is_class_named(type, "Kokkos", "MDRangePolicy"))
    refuse(Message::Expression, "a policy other than 'RangePolicy' and 'MDRangePolicy'");

  std::vector<std::vector<Expr>> corners;
  if (const clang::CXXConstructExpr* made = construction(policy)) {
    for (const clang::Expr* argument : made->arguments()) {
      if (argument->HasSideEffects(unit_.context, /*IncludePossibleEffects=*/false))
        refuse(Message::Expression, "an argument with side effects");
      // What follows the two corners only cuts the range into chunks or tiles.
      if (corners.size() == 2) continue;
      if (argument->getType()->isIntegerType()) {
        corners.push_back({number(argument)});
      } else if (const auto list = listed_numbers(argument); !list.empty()) {
        corners.emplace_back();
        for (const clang::Expr* end : list)
          corners.back().push_back(ir::convert(number(end), ir::wide_type()));
      } else if (!corners.empty() ||
                 !is_on_host(argument->getType()->isRecordType()
                                 ? argument->getType()->getAsRecordDecl()->getNameAsString()
                                 : "")) {
        refuse(Message::Expression, "this policy");
      }
    }
  } else {
    const Value object = evaluate(policy);
    corners = {member_integers(object, type, is_range ? "m_begin" : "m_lower"),
               member_integers(object, type, is_range ? "m_end" : "m_upper")};
  }
  if (corners.size() != 2 || corners[0].size() != corners[1].size())
    refuse(Message::Expression, "this policy");
  std::vector<Interval> ranges;
  for (const auto& [first, bound] : llvm::zip(corners[0], corners[1]))
    ranges.push_back({first, bound});
  return ranges;
}

// `places` gives the body's parameter for each range, outermost first. The rest of its `arguments`
// are given.
void Builder::body_nest(const clang::CallExpr* source, const clang::Expr* body,
                        std::vector<Interval> ranges, llvm::ArrayRef<std::size_t> places,
                        std::vector<Value> arguments, ir::Directive directive) {
  const clang::FunctionDecl* callee = body_function(body, arguments.size());
  std::vector<ir::Loop> loops;
  for (const auto& [range, place] : llvm::zip(ranges, places)) {
    const llvm::StringRef given = callee->getParamDecl(place)->getName();
    const std::string name = given.empty() ? "index" : given.str();
    const Expr first = pin(name + "_first", bare(range.first));
    const SymbolId counter =
        region_.add({.name = name, .type = range.bound->type, .role = ir::Role::Counter});
    stable_.insert(counter);
    if (is_natural(with_values(first))) natural_.insert(counter);
    loops.push_back({.counter = counter,
                     .first = first,
                     .bound = pin(name + "_end", bare(range.bound)),
                     .step = ir::integer(1),
                     .directive = directive});
    arguments[place] = {Number{region_.read(counter)}};
  }
  const Value function = copy("body", body->getType(), evaluate(body), /*constant=*/true);
  ir::Block nest = nested([&] { call_body(source, callee, function, arguments); });
  for (ir::Loop& loop : llvm::reverse(loops)) {
    loop.body = std::move(nest);
    nest = nested([&] { emit(std::move(loop)); });
  }
  append(std::move(nest));
}

// Declares the variable to which a `parallel_reduce` adds its terms, and gives its result's place.
std::pair<Value, Value> Builder::kokkos_accumulator(const clang::CallExpr* source,
                                                    const clang::Expr* result,
                                                    const clang::ParmVarDecl* parameter) {
  const ir::Type type = type_of(parameter->getType().getNonReferenceType());
  const SymbolId id = add_local(parameter->getNameAsString(), type);
  sources_[id] = parameter;
  const Value partial{Cell{region_.read(id)}};
  emit(ir::Declare{id, ir::convert(ir::integer(0), type)});
  if (const clang::CXXConstructExpr* reducer = construction(result)) {
    const auto is_reducer = [&](const char* name) {
      return is_class_named(reducer->getType(), "Kokkos", name);
    };
    const auto* init =
        find_member<clang::CXXMethodDecl>(reducer->getType()->getAsRecordDecl(), "init");
    if (llvm::none_of(std::array{"Sum", "Prod", "Min", "Max"}, is_reducer) || !init ||
        !init->getDefinition() || reducer->getNumArgs() != 1)
      refuse(Message::Expression, "a reducer other than 'Sum', 'Prod', 'Min' and 'Max'");
    call_body(source, init->getDefinition(), {}, {partial});
    result = reducer->getArg(0);
  }
  const Value target = hold("result", evaluate(result));
  if (!target.as<Cell>()) refuse(Message::Expression, "a result that is not one number");
  return {partial, target};
}

// `parallel_for([label,] policy, body)` and `parallel_reduce([label,] policy, body, result)`
void Builder::kokkos_loop(const clang::CallExpr* source, bool reduces) {
  llvm::ArrayRef<const clang::Expr*> given(source->getArgs(), source->getNumArgs());
  while (llvm::isa<clang::CXXDefaultArgExpr>(given.back())) given = given.drop_back();
  const std::size_t count = reduces ? 3 : 2;
  if (const QualType type = given[0]->getType();
      given.size() > count &&
      (type->isPointerType() || type->isArrayType() ||
       !std_argument(type, "basic_string").isNull()) &&
      !given[0]->IgnoreUnlessSpelledInSource()->HasSideEffects(unit_.context,
                                                               /*IncludePossibleEffects=*/false))
    given = given.drop_front();
  // A functor may have its own way to start and to join partial results.
  if (given.size() != count || (reduces && !takes_lambda(source->getDirectCallee())))
    refuse(Message::Expression, "this call");
  const std::vector<Interval> ranges = kokkos_ranges(given[0]);
  const std::string space = space_of(source, given[0]->getType(), given[1]->getType());
  if (!is_on_host(space)) refuse(Message::DeviceSpace, "Kokkos::" + space);

  // Only threads show that the iterations are independent.
  const bool is_threaded = space == "OpenMP";
  const ir::Directive directive =
      is_threaded && unit_.for_host ? ir::Directive::For : ir::Directive::None;
  if (is_threaded) threaded_[location_] = region_.has_own_threads = true;
  const auto places = llvm::to_vector(llvm::seq<std::size_t>(0, ranges.size()));
  std::vector<Value> arguments(ranges.size());
  if (!reduces) return body_nest(source, given[1], ranges, places, arguments, directive);

  const clang::ParmVarDecl* parameter =
      body_function(given[1], ranges.size() + 1)->parameters().back();
  const auto [partial, target] = kokkos_accumulator(source, given[2], parameter);
  arguments.push_back(partial);
  body_nest(source, given[1], ranges, places, arguments, directive);
  const QualType reducer = given[2]->getType();
  if (!number(partial)->type.is_integer() && !is_class_named(reducer, "Kokkos", "Min") &&
      !is_class_named(reducer, "Kokkos", "Max")) {
    // Threads give the terms no fixed order. The serial space does, tile by tile.
    if (is_threaded)
      permit_regrouping(parameter, is_class_named(reducer, "Kokkos", "Prod") ? '*' : '+',
                        block_->back());
    else if (ranges.size() > 1)
      refuse(Message::TiledSum);
  }
  assign(target, number(partial));
}

// `ParallelFor(count, body)` and `ParallelFor(box, [components,] body)`. An atomic update is a
// plain one on a host, so nothing is promised.
void Builder::amrex_loop(const clang::CallExpr* source) {
  if (unit_.preprocessor.isMacroDefined("AMREX_USE_GPU"))
    refuse(Message::DeviceSpace, "amrex::Gpu");
  const unsigned count = source->getNumArgs();
  const clang::Expr* domain = source->getArg(0);
  const clang::Expr* body = source->getArg(count - 1);
  const auto up_to = [&](const clang::Expr* bound) {
    return Interval{ir::integer(0), number(bound)};
  };
  if (count == 2 && domain->getType()->isIntegerType())
    return body_nest(source, body, {up_to(domain)}, {0}, {Value{}}, ir::Directive::None);

  const bool has_components = count == 3 && source->getArg(1)->getType()->isIntegerType();
  if ((count != 2 && !has_components) || !(is_class_named(domain->getType(), "amrex", "BoxND") ||
                                           is_class_named(domain->getType(), "amrex", "Box")))
    refuse(Message::Expression, "this call");
  const Value box = evaluate(domain);
  std::vector<Interval> ranges;
  for (const auto& [low, high] : llvm::zip(member_integers(box, domain->getType(), "smallend"),
                                           member_integers(box, domain->getType(), "bigend")))
    ranges.insert(ranges.begin(), {low, ir::offset_by(high, 1)});
  if (ranges.size() > 3) refuse(Message::Expression, "a box of more than three axes");
  auto places = llvm::to_vector(llvm::reverse(llvm::seq<std::size_t>(0, ranges.size())));
  // With fewer axes the body still takes three indices.
  std::vector<Value> arguments(has_components ? 4 : 3, {Number{ir::integer(0)}});
  if (has_components) {
    ranges.insert(ranges.begin(), up_to(source->getArg(1)));
    places.insert(places.begin(), 3);
  }
  body_nest(source, body, ranges, places, arguments, ir::Directive::None);
}

std::optional<Value> Builder::framework_call(const clang::CallExpr* source) {
  const LibraryLoop loop = library_loop_of(source);
  const clang::FunctionDecl* callee = source->getDirectCallee();
  // In the serial space it is a plain update, whose bits depend on the order of the tiles.
  if (callee->getIdentifier() && callee->getName().starts_with("atomic_") &&
      callee->getQualifiedNameAsString().starts_with("Kokkos::"))
    refuse(Message::Expression, "'" + callee->getQualifiedNameAsString() + "'");
  if (loop == LibraryLoop::Amrex)
    amrex_loop(source);
  else if (loop == LibraryLoop::KokkosFor || loop == LibraryLoop::KokkosReduce)
    kokkos_loop(source, loop == LibraryLoop::KokkosReduce);
  // A host's loops have ended when they return.
  else if (!callee->getIdentifier() || callee->getName() != "fence" ||
           callee->getQualifiedNameAsString() != "Kokkos::fence" || !is_on_host(space_of(source)))
    return std::nullopt;
  return Value{};
}

}  // namespace stencilcc::frontend
