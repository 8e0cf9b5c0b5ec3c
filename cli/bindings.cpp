#include "cli/bindings.h"

#include <fmt/format.h>

#include <cctype>
#include <filesystem>

#include "cli/files.h"
#include "cli/installation.h"
#include "cli/messages.h"
#include "emitters/bindings/bindings.h"
#include "emitters/common/unit.h"
#include "passes/pipeline/run.h"

namespace stencilcc::cli {

namespace fs = std::filesystem;
namespace out = emitters::bindings;

Bindings bind(frontend::Source source, const Options& options, std::ostream& messages) {
  // Under --shared alone, bindings are a bonus.
  const bool are_wanted = options.names_bindings;
  const auto warn = [&](const ir::Interface& kernel, const std::string& text) {
    if (options.warnings_are_errors && are_wanted) throw ir::InputError(kernel.location, text);
    messages << message(options.file, kernel.location, "warning", text);
  };
  for (ir::Interface& kernel : source.interfaces) {
    if (!kernel.refusal.empty())
      warn(kernel, fmt::format("'{}' gets no bindings: {}", kernel.name, kernel.refusal));
    std::vector<passes::Remark> unread;
    if (kernel.region) passes::run_pipeline({}, ir::Stage::Gtir, *kernel.region, unread);
  }
  source.dialect.marks_lines = false;
  const std::vector<out::Binding> bindings = out::plan(source.interfaces, source.dialect);
  if (bindings.empty() && are_wanted)
    throw ir::InputError({}, "none of the kernels can have bindings");
  for (const out::Binding& binding : bindings)
    for (const out::Parameter& parameter : binding.parameters)
      if (!parameter.unchecked.empty())
        warn(*binding.interface,
             fmt::format("the bindings of '{}' cannot check the size of '{}': {}", binding.name,
                         parameter.formal.name, parameter.unchecked));

  const std::string stem = fs::path(options.file).stem().string();
  std::string module = emitters::in_ascii(stem + "_bindings");
  if (std::isalpha(static_cast<unsigned char>(module[0])) == 0) module.insert(0, "x");
  const bool with_python = options.bindings.contains("python");
  Bindings result{frontend::format_file(
      source, out::print_entry_points(bindings, source.dialect, with_python))};
  if (options.bindings.contains("c"))
    result.files[module + ".h"] =
        out::print_c_header(bindings, module, contents_of(include_directory() / "stencil/array.h"));
  if (options.bindings.contains("fortran"))
    result.files[module + ".f90"] = out::print_fortran(
        bindings, module, contents_of(data_directory("bindings") / "module.f90"));
  const std::string library =
      options.building.shared ? fs::path(options.output).filename().string() : "lib" + stem + ".so";
  if (with_python)
    result.files[module + ".py"] =
        out::print_python(bindings, library, options.target->platform == ir::Platform::Device,
                          contents_of(data_directory("bindings") / "module.py"));
  return result;
}

}  // namespace stencilcc::cli
