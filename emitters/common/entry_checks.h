// Prints what is tested when a region is entered.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters {

struct EntryChecks {
  std::string text;
  std::map<ir::SymbolId, std::string> spans;  // The variable that holds each.
};

EntryChecks print_entry_checks(const ir::Region& region, const ExpressionPrinter& print,
                               Names& names, const std::string& entry);

// The address of its first element, for code that only compares or keeps it.
std::string start_of(const ir::Symbol& field);

// The entry checks read through these, though the source might not.
std::vector<std::string> pointers_read_on_entry(const ir::Region& region);

}  // namespace stencilcc::emitters
