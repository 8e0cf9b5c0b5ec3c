// Every diagnostic of the frontend, in one table.
#pragma once

#include <cstdint>
#include <string>

namespace stencilcc::frontend {

enum class Message : std::uint8_t {
  // Faults in the annotations.
  UnknownPragma,
  UnknownClause,
  MalformedClause,
  NoCatalog,
  UnknownVariable,
  KernelWithoutFunction,
  MapWithoutLoop,
  MapOutsideKernel,
  UnbalancedScop,
  NoKernel,
  NoNest,
  KernelInHeader,
  IncludedTwice,
  UnknownKernel,
  // Why a nest is left as written.
  NoInstantiation,
  TemplateArgument,
  UnseenFunction,
  IndirectCall,
  Recursion,
  Limit,
  Statement,
  Expression,
  Jump,
  Type,
  Volatile,
  ThreadLocal,
  StaticLocal,
  PointerAssignment,
  PointerUse,
  TableOfObjects,
  ArraySize,
  Swap,
  Capture,
  EvaluationOrder,
  Hidden,
  Atomic,
  Directive,
  MacroEdge,
  Unverifiable,
  OpenMp,
  Orphaned,
  DeviceTeam,
  PrivateReadLater,
  PrivateGlobal,
  UncountedMap,
  HalfArithmetic,
  DeviceSpace,
  TiledSum,
  ManyCallees,
};

// The message with `argument` in its place.
std::string text_of(Message message, const std::string& argument = "");

}  // namespace stencilcc::frontend
