// Which nests read and store which arrays. docs/viewing.md says what is counted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/region.h"

namespace stencilcc::cli {

struct Dataflow {
  struct Array {
    std::string name;
    std::string type;
    std::string extent;
    std::string storage;
    bool is_temporary = false;
  };
  struct Use {
    std::size_t array = 0;
    bool stores = false;
    std::string offsets;  // `0, -1..1` along its axes. Empty if all are 0.
  };
  struct Nest {
    std::string title;  // Its lines.
    std::string loops;
    std::vector<int> lines;
    std::int64_t bytes = 0;  // For each point.
    std::int64_t operations = 0;
    std::vector<Use> uses;

    [[nodiscard]] std::string work() const;
  };

  std::string kernel;
  std::vector<Array> arrays;
  std::vector<Nest> nests;  // In the order in which they run.
};

// From GTIR on.
Dataflow dataflow_of(const ir::Region& region);
// In Graphviz's language.
std::string dot_text(const std::vector<Dataflow>& graphs);

}  // namespace stencilcc::cli
