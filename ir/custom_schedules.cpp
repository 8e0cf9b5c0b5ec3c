#include "ir/custom_schedules.h"

namespace stencilcc::ir {

Registry<ScheduleKind>& schedule_kinds() {
  static Registry<ScheduleKind> kinds("schedule");
  return kinds;
}

Registry<StorageKind>& storage_kinds() {
  static Registry<StorageKind> kinds("storage");
  return kinds;
}

}  // namespace stencilcc::ir
