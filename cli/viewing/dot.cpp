// Writes dataflow graphs for Graphviz.

#include <fmt/format.h>

#include "cli/viewing/dataflow.h"

namespace stencilcc::cli {
namespace {

std::string dot_string(const std::string& text) {
  std::string result;
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c == '\n' ? "\\n" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return '"' + result + '"';
}

std::string cluster_of(const Dataflow& graph, std::size_t number) {
  std::string text =
      fmt::format("  subgraph cluster_{} {{\n    label={};\n", number, dot_string(graph.kernel));
  for (std::size_t n = 0; n < graph.arrays.size(); ++n) {
    const auto& [name, type, extent, storage, is_temporary] = graph.arrays[n];
    text += fmt::format("    array_{}_{} [label={}, style=\"rounded{}\"];\n", number, n,
                        dot_string(fmt::format("{}: {}, {}\n{}", name, type, storage, extent)),
                        is_temporary ? ",dashed" : "");
  }
  for (std::size_t n = 0; n < graph.nests.size(); ++n) {
    const Dataflow::Nest& nest = graph.nests[n];
    const std::string node = fmt::format("nest_{}_{}", number, n);
    text += fmt::format("    {} [label={}, style=filled, fillcolor=lightblue];\n", node,
                        dot_string(fmt::format("{}:{}\n{}", nest.title, nest.loops, nest.work())));
    for (const auto& [array, stores, offsets] : nest.uses) {
      const std::string other = fmt::format("array_{}_{}", number, array);
      text +=
          fmt::format("    {} -> {}{};\n", stores ? node : other, stores ? other : node,
                      offsets.empty() ? "" : fmt::format(" [label={}]", dot_string(" " + offsets)));
    }
  }
  return text + "  }\n";
}

}  // namespace

std::string dot_text(const std::vector<Dataflow>& graphs) {
  std::string text = "digraph stencilcc {\n  node [shape=box];\n";
  for (std::size_t n = 0; n < graphs.size(); ++n) text += cluster_of(graphs[n], n);
  return text + "}\n";
}

}  // namespace stencilcc::cli
