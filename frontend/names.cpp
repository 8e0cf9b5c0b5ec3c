#include "frontend/names.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/Support/xxhash.h>

#include <clang/Lex/PreprocessorOptions.h>
#include "ir/identifiers.h"

namespace stencilcc::frontend {
namespace {

bool is_our_header(llvm::StringRef text) { return text.contains("\n#ifndef STENCIL_"); }

}  // namespace

void describe_names(const Unit& unit, Source& source) {
  source.dialect = {unit.cplusplus(), unit.context.getLangOpts().CPlusPlus17 != 0,
                    unit.macro_names()};
  source.library_settings = unit.directives.library_settings;
  source.early_macros = unit.directives.early_macros;
  std::set<std::string> ours;
  std::string users_text = source.text;
  std::set<std::string> seen;
  for (const Inclusion& inclusion : unit.directives.inclusions) {
    const bool may_be_ours = inclusion.file.find("/include/stencil/") != std::string::npos;
    if ((inclusion.is_system && !may_be_ours) || !seen.insert(inclusion.file).second) continue;
    const auto buffer = llvm::MemoryBuffer::getFile(inclusion.file);
    const llvm::StringRef text = buffer ? (*buffer)->getBuffer() : "";
    if (may_be_ours && is_our_header(text))
      for (const std::string& name : ir::identifiers_in(text)) ours.insert(name);
    else
      users_text += text;
  }
  for (const auto& [macro, is_undefined] : unit.preprocessor.getPreprocessorOpts().Macros)
    users_text += (is_undefined ? "-U" : "-D") + macro;
  std::erase(users_text, '\r');
  source.text_mark = fmt::format("{:016x}", llvm::xxh3_64bits(users_text));
  for (const auto& entry : unit.context.Idents) {
    const llvm::StringRef name = entry.getKey();
    source.identifiers.insert(name.str());
    if ((name.starts_with("stencil_") || name.starts_with("STENCIL_")) &&
        !ours.contains(name.str()))
      source.clashing_names[name.str()] = false;
  }
  // C keeps no table of a file's names.
  const std::function<void(const clang::DeclContext*)> search =
      [&](const clang::DeclContext* scope) {
        for (const clang::Decl* decl : scope->decls()) {
          const auto* named = llvm::dyn_cast<clang::NamedDecl>(decl);
          if (named && named->getIdentifier() &&
              source.clashing_names.contains(named->getName().str()))
            source.clashing_names[named->getName().str()] = true;
          const auto* inner = llvm::dyn_cast<clang::DeclContext>(decl);
          if (inner && !inner->isFunctionOrMethod() && !unit.is_system(decl)) search(inner);
        }
      };
  if (!source.clashing_names.empty()) search(unit.context.getTranslationUnitDecl());
  source.reads_line_numbers =
      unit.directives.reads_line_numbers || users_text.find("source_location") != std::string::npos;
}

}  // namespace stencilcc::frontend
