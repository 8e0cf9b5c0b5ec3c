// Schedules and storages that the IR knows only by name, and that bring their own code.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "ir/analysis/dependence.h"
#include "ir/registry.h"

namespace stencilcc::ir {

// What an emitter gives a schedule to write one loop with. The emitter lays the lines out, and ties
// them to the source's.
class LoopWriter {
 public:
  virtual ~LoopWriter() = default;

  [[nodiscard]] virtual const Region& region() const = 0;
  // These give text in the source's language.
  [[nodiscard]] virtual std::string value(const Expr& expr) const = 0;
  [[nodiscard]] virtual std::string type(const Type& type) const = 0;
  // The name under which the body reads the counter, which the schedule must declare.
  [[nodiscard]] virtual std::string counter() const = 0;
  // The `for (...)` that the loop would have had, which does declare it.
  [[nodiscard]] virtual std::string header() const = 0;
  // A name that hides nothing and is no macro.
  virtual std::string fresh(const std::string& wish) = 0;

  // A statement or a directive.
  virtual void line(const std::string& text) = 0;
  // Writes `head { ... }` around what `inside` writes.
  virtual void scope(const std::string& head, const std::function<void()>& inside) = 0;
  // Hands the loop's body back to the emitter.
  virtual void body() = 0;
};

struct ScheduleKind {
  std::string name;
  std::string summary;
  std::function<void(LoopWriter&, const Loop&)> write;
  // Whether a loop may carry it. Without a rule, its iterations must be independent.
  std::function<Verdict(Dependences&, const Loop&, const Scope&)> allows;
  // It starts OpenMP threads of its own, no more than stencil_threads().
  bool starts_threads = false;
  // For the loops inside that have no schedule: one that is tried on each, such as `MapToForLoop`,
  // `Vectorize` or one of these. Empty leaves them to the pipeline.
  std::string inner_schedule;
  // For the arrays that are declared inside and have none: the name of a storage.
  std::string inner_storage;
  std::string definitions;  // Code that goes before the source, if the schedule is used.
};

// Memory for a local array, which is read and written by subscript as any other is. The functions
// are given by name, and must be valid in C and in C++.
struct StorageKind {
  std::string name;
  std::string summary;
  std::string definitions;  // Code that goes before the source, if the storage is used.
  // `void* (unsigned long bytes)`, called on entry. After a null the original code runs.
  std::string allocate;
  std::string release;  // `void (void* block, unsigned long bytes)`
  // `void (void* to, const void* from, unsigned long bytes)`, for a row that is copied into the
  // array or out of it. Without one, the loop stays.
  std::string copy_in;
  std::string copy_out;
};

// passes/pipeline/custom_schedules.h adds to these.
Registry<ScheduleKind>& schedule_kinds();
Registry<StorageKind>& storage_kinds();

}  // namespace stencilcc::ir
