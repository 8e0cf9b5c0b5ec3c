// All that a plug-in may use. docs/plugins.md is the guide.
//
// A plug-in adds its parts as the built-in ones do, while it is loaded:
//
//   const bool added = stencilcc::passes::add_pass({...});
#pragma once

#include <stencilcc/version.h>

#include "emitters/common/device_outline.h"
#include "emitters/common/emitter.h"
#include "emitters/common/nest_summary.h"
#include "emitters/common/source_lines.h"
#include "emitters/common/statements.h"
#include "emitters/common/unit.h"
#include "emitters/common/work_space.h"
#include "ir/analysis/extents.h"
#include "ir/calls.h"
#include "ir/layout.h"
#include "ir/libm_barrier.h"
#include "ir/library.h"
#include "ir/simplify.h"
#include "ir/text/print.h"
#include "ir/walk.h"
#include "passes/pipeline/custom_schedules.h"
#include "passes/pipeline/pipeline.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

#if !_GLIBCXX_USE_CXX11_ABI || defined _GLIBCXX_DEBUG
#error "a plug-in needs libstdc++, with its default layout of strings and containers"
#endif

// stencilcc looks for this name before it loads the library.
extern "C" {
[[gnu::used, gnu::visibility("default")]] inline char STENCILCC_INTERFACE_MARK = 0;
}
