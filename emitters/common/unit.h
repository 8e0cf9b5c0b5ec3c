// Prints all of one file's kernels, and the calls to them.
#pragma once

#include "emitters/common/emitter.h"
#include "emitters/common/function.h"

namespace stencilcc::emitters {

// One instance of a site, as the functions that it becomes.
struct Outlined {
  const ir::Region* source = nullptr;  // Its Definition IR.
  ir::Kernel tuned;
  std::optional<ir::Kernel> as_written;
  // For `--verify`, each with the symbols that may differ in their last bits.
  std::vector<std::pair<ir::Kernel, std::set<ir::SymbolId>>> recorders;
  std::optional<Profiling> profiling;
};

struct UnitSetting {
  std::string file;                                    // The source's name, without its folder.
  ir::Dialect dialect;                                 // The source's.
  const std::set<std::string>* identifiers = nullptr;  // All that the source uses.
  bool is_apart = false;                               // The kernels get a file of their own.
};

// None of it is formatted.
struct Unit {
  std::string includes;       // Those of the C++ library that the kernels need.
  std::string prerequisites;  // What follows the run-time header.
  std::string kernels;
  std::string declarations;  // Of the kernels, for a source that is apart from them.
  std::vector<ir::SiteCode> sites;
  bool has_assertions = false;
};

// `outlined` has an entry for each instance of each site.
Unit print_unit(const Target& target, const std::vector<ir::Site>& sites,
                std::vector<std::vector<Outlined>> outlined, const UnitSetting& setting);

// The name with a mark of the text, so that two files share it only for the same code.
std::string marked_name(const std::string& name, const std::string& text);
std::string in_ascii(const std::string& name);

}  // namespace stencilcc::emitters
