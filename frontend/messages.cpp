#include "frontend/messages.h"

#include <fmt/format.h>

#include <map>
#include <string_view>

namespace stencilcc::frontend {

std::string text_of(Message message, const std::string& argument) {
  using enum Message;
  // Each gives the cause and, after a semicolon, the way out.
  static const std::map<Message, std::string_view> table = {
      {UnknownPragma, "unknown stencil pragma {}"},
      {UnknownClause, "unknown clause {}"},
      {MalformedClause, "malformed clause; write it as '{}'"},
      {NoCatalog, "no catalog has a kernel named {}"},
      {UnknownVariable, "'{}' names no parameter, variable or member that this kernel can see"},
      {KernelWithoutFunction,
       "'#pragma stencil kernel' must come just before a function definition"},
      {MapWithoutLoop, "'#pragma stencil map' must come just before a 'for' loop"},
      {MapOutsideKernel,
       "'#pragma stencil map' is outside any kernel; put '#pragma stencil kernel' before the "
       "function"},
      {UnbalancedScop, "'#pragma scop' and '#pragma endscop' must pair up in one block"},
      {NoKernel,
       "no kernel in this file; put '#pragma stencil kernel' before a function, or '#pragma scop' "
       "and '#pragma endscop' around loops"},
      {NoNest, "'{}' has no loop nest to translate; annotate the function that holds the loops"},
      {KernelInHeader,
       "a kernel in an included file is not translated; run stencilcc on that file itself, or use "
       "--launch"},
      {IncludedTwice, "this kernel is not translated, as its file is included more than once"},
      {UnknownKernel, "this file defines no function named {}"},
      {NoInstantiation,
       "the template '{}' is not instantiated in this file; add an explicit instantiation"},
      {TemplateArgument,
       "the template argument {} cannot be named inside the kernel; use named parameters, and "
       "types that are declared before it"},
      {UnseenFunction,
       "the body of '{}' is not visible; define it in this file or in a header, or move the call "
       "out of the loop"},
      {IndirectCall,
       "the target of this call is known only at run time; call a function or a lambda by name"},
      {Recursion, "'{}' is recursive; write it as a loop"},
      {Limit, "the limit of {} is exceeded; split the kernel or simplify its helpers"},
      {Statement, "{} is not supported in a nest; write it with 'for', 'while' and 'if'"},
      {Expression, "{} is not supported in a nest; compute it before the loop"},
      {Jump, "'{}' leaves the nest; set a flag and test it after the loop"},
      {Type, "the type '{}' is not supported here; use numbers and arrays of numbers"},
      {Volatile, "'{}' is volatile or atomic; copy it to a plain variable before the loop"},
      {ThreadLocal,
       "'{}' is local to a thread; name it in 'scratch' if it is a work array, or copy it to a "
       "plain variable before the loop"},
      {StaticLocal, "'{}' is a static local variable; declare it before the loop"},
      {PointerAssignment,
       "a pointer is changed other than by a swap; keep it fixed and compute a subscript"},
      {PointerUse,
       "this pointer cannot be traced to one array; subscript the array itself, or set the "
       "pointer before the loop"},
      {TableOfObjects,
       "this use of the structs or rows in '{}' cannot be followed; take a pointer to the numbers "
       "before the loop, and reach items by subscripts alone"},
      {ArraySize, "the size of '{}' is not known before the nest; declare it before the loop"},
      {Swap,
       "this swap cannot be followed; swap two pointers or vectors that are declared before the "
       "loop, and use no other name for them"},
      {Capture, "the copy of '{}' may differ from the original; take it by reference"},
      {EvaluationOrder,
       "one operand changes '{}' while another uses it; split the expression into statements"},
      {Hidden, "'{}' is hidden or not yet declared at the nest; rename it, or declare it earlier"},
      {Atomic,
       "'{}' is updated under 'omp atomic' or 'omp critical', and other callers may share it; use "
       "a "
       "'reduction', or a local variable"},
      {Directive, "'{}' is inside the nest; move it before or after the loops"},
      {MacroEdge,
       "the nest begins or ends inside a macro; let the macro expand to whole statements"},
      {Unverifiable,
       "'{}' is redefined before the nest, so the output cannot check it; keep it defined"},
      {OpenMp, "'omp {}' is not supported; use 'parallel', 'for' and 'simd', or no directive"},
      {Orphaned,
       "this 'omp for' is shared by the caller's team; use 'omp parallel for', or no directive"},
      {DeviceTeam,
       "a team of the host's threads runs this, so it cannot move to a device or be split over "
       "ranks; use 'omp parallel for', or no directive"},
      {PrivateReadLater,
       "'{}' is private here but is read afterwards; make it 'lastprivate', or use another "
       "variable"},
      {PrivateGlobal,
       "the global '{}' is private here, and so keeps its contents; name it in 'scratch' if "
       "nothing reads them"},
      {HalfArithmetic,
       "compilers round the arithmetic of '_Float16' differently; convert to 'float' first"},
      {DeviceSpace,
       "this loop runs in '{}', which schedules it itself; use a serial or an OpenMP space"},
      {TiledSum,
       "this sum has the order of Kokkos' tiles, which a nest would not keep; use a 'RangePolicy' "
       "with a loop inside"},
      {ManyCallees,
       "it calls many functions with nests of their own; annotate this one to translate them as "
       "one"},
      {UncountedMap,
       "a 'map' loop must count by a constant step to a fixed bound; remove the pragma, or "
       "rewrite the loop"},
  };
  return fmt::format(fmt::runtime(table.at(message)), argument);
}

}  // namespace stencilcc::frontend
