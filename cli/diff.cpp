#include "cli/diff.h"

#include <llvm/ADT/StringRef.h>

#include "cli/files.h"
#include "cli/output.h"
#include "cli/process.h"
#include "ir/diagnostic.h"

namespace stencilcc::cli {

std::string difference(const std::string& before, const std::string& after) {
  const TemporaryFolder folder("stencilcc");
  write_files({{folder / "before", before}, {folder / "after", after}});
  const Captured result =
      capture({"diff", "--text", "--unified", folder / "before", folder / "after"});
  if (result.status > 1) throw ir::InputError({}, "diff has failed: " + result.errors);
  // The first two lines name the files.
  return llvm::StringRef(result.output).split('\n').second.split('\n').second.str();
}

}  // namespace stencilcc::cli
