// Prints the loops that find how far a gather or a scatter reaches.
#pragma once

#include <map>
#include <string>

#include "emitters/common/names.h"

namespace stencilcc::emitters::gpu {

// `spans` names each field's view, or the variable that holds its span. What a scan reads is then
// checked not to change under another name.
std::string print_scans(const ir::Region& region, const ir::Dialect& dialect, const Names& names,
                        const std::map<ir::SymbolId, std::string>& spans);

}  // namespace stencilcc::emitters::gpu
