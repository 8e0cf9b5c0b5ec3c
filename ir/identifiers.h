// Names for what the output declares, made from the user's.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace stencilcc::ir {

std::vector<std::string> identifiers_in(std::string_view code);

// The hint, or else that with a number. It is no keyword of C, C++ or CUDA, no name of the run-time
// headers, and no macro of the system headers that they include.
std::string unused_name(std::string hint, const std::function<bool(const std::string&)>& is_taken);

// `cells` for `grid->cells`.
std::string last_identifier(std::string_view spelling, const std::string& otherwise);
// `grid_nx` for the `nx` that is spelled `grid->nx`.
std::string qualified_name(std::string_view spelling, const std::string& name);
// `halo` for `model::halo`, and `dt` for a macro `DT`.
std::string constant_name(const std::string& spelling, const std::set<std::string>& macros);
// Whether a Constant is the compiler's or the run-time header's, and not the user's.
bool is_built_in_constant(std::string_view spelling);

std::string integer_literal(std::int64_t value);

}  // namespace stencilcc::ir
