// What the analyses add to the text of a region, as comments.
#pragma once

#include "ir/text/print.h"

namespace stencilcc::ir {

// Calls each loop `parallel`, `forward` or `backward`. Definition IR cannot be analysed, and gets
// no comments.
LoopAnnotator loop_orders(const Region& region);

}  // namespace stencilcc::ir
