#include "ir/text/format_1.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "ir/analysis/scope.h"
#include "ir/calls.h"
#include "ir/walk.h"

namespace stencilcc::ir::text {
namespace {

// A kernel function cannot reach the user's helpers, so only the others stay calls.
bool is_helper_call(const Region& region, const Expr& call) {
  const auto is_in_own_storage = [&](const Expr& argument) {
    return is_slice(argument) &&
           !region[region.owner(argument->operands.at(0)->symbol)].storage_kind.empty();
  };
  return !call->text.starts_with("stencilcc::") &&
         std::ranges::none_of(call->operands, is_in_own_storage);
}

}  // namespace

int version_of(std::string_view text) {
  std::istringstream lines{std::string(text)};
  static const std::regex heading(R"(\s*stencil_ir\s+(\d{1,6})\b.*)");
  for (std::string line; std::getline(lines, line);)
    if (std::smatch match; line.size() < 200 && std::regex_match(line, match, heading))
      return std::stoi(match.str(1));
  return 0;
}

std::string without_old_lines(std::string_view text) {
  std::istringstream lines{std::string(text)};
  std::string result;
  bool is_in_statements = false;
  static const std::regex macros(R"(\bSTENCIL_(EXPANDS|TEXT|HAS_TYPE)\()");
  for (std::string line; std::getline(lines, line); result += line + '\n') {
    std::string word;
    std::istringstream(line) >> word;
    is_in_statements = is_in_statements || word == "scan" || word.starts_with("body");
    if (is_in_statements) continue;
    if (word == "span" || word == "overlap" || word == "verify") line.clear();
    if (word == "premise") line = std::regex_replace(line, macros, "STENCILCC_$1(");
    if (word == "shallow") line.replace(line.find(word), word.size(), "declined");
  }
  return result;
}

void migrate_calls(Region& region) {
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      auto* branch = block[n].as<If>();
      if (!branch || branch->condition->op != Op::Call || branch->condition->operands.size() != 1)
        continue;
      const bool is_library = branch->condition->text == "stencil_library_call";
      if (!is_library && branch->condition->text != "stencil_kept_call") continue;
      const Expr call = branch->condition->operands[0];
      Block effects = std::move(branch->then_body);
      if (!is_library && is_helper_call(region, call))
        replace(block, n, std::move(effects));
      else
        block[n].node = Call{call, std::move(effects), is_library};
    }
  });
}

void migrate_time_blocks(Region& region) {
  const auto migrated = [](const Expr& node) {
    const std::vector<Expr>& old = node->operands;
    if (node->op != Op::Call || node->text != "stencil_time_block" || old.size() != 9) return node;
    const Expr rows = call(Intrinsic::OpenAxis, axis_type(), {old[5], old[6]});
    const Expr columns = call(Intrinsic::OpenAxis, axis_type(), {old[7], old[8]});
    return call(Intrinsic::Steps, node->type,
                {call("stencil_tiles_in_time", tiling_type(),
                      {rows, columns, old[0], old[2], old[3], old[4], old[1], integer(0)})});
  };
  for (Expr* expr : all_expressions(region)) *expr = rewrite(*expr, migrated);
}

}  // namespace stencilcc::ir::text
