#include "frontend/other_compiler.h"

#include <clang/Lex/MacroInfo.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include <memory>
#include <regex>
#include <vector>

namespace stencilcc::frontend {
namespace {

using namespace clang;

bool tells_apart(const std::string& name) {
  static const std::regex names(
      "_OPENMP|__(clang(_major|_minor|_patchlevel)?|llvm|GNU[CG](_MINOR|_PATCHLEVEL)?|OPTIMIZE|"
      "NO_INLINE|FAST_MATH|FMA|AVX\\w*|SS+E\\w*)__|__(INTEL|NVCOMPILER|ARM_FEATURE)\\w*");
  return std::regex_match(name, names);
}

class Poser : public PPCallbacks {
 public:
  Poser(Preprocessor& preprocessor, const std::map<std::string, std::string>& macros)
      : preprocessor_(preprocessor), macros_(macros) {}

  void FileChanged(SourceLocation at, FileChangeReason reason, SrcMgr::CharacteristicKind kind,
                   FileID previous) override {
    const SourceManager& sources = preprocessor_.getSourceManager();
    // The main file is entered before the predefinitions are read.
    const bool has_file = sources.getFileEntryRefForID(sources.getFileID(at)).has_value();
    has_begun_ = has_begun_ || !has_file;
    if (!has_begun_ || !has_file || is_posing_ == !SrcMgr::isSystem(kind)) return;
    // A definition only counts after its place, and the new file's first line may test it.
    if (reason == ExitFile && previous.isValid()) at = sources.getLocForEndOfFile(previous);
    if (reason == EnterFile) at = sources.getIncludeLoc(sources.getFileID(at));
    if (others_.empty()) find_others(at);
    is_posing_ = !is_posing_;
    for (auto& [name, other] : others_) {
      MacroInfo* const current = preprocessor_.getMacroInfo(name);
      if (other)
        preprocessor_.appendDefMacroDirective(name, other, at);
      else if (current)
        preprocessor_.appendMacroDirective(
            name, new (preprocessor_.getPreprocessorAllocator()) UndefMacroDirective(at));
      other = current;
    }
  }

 private:
  void find_others(SourceLocation at) {
    for (const auto& entry : preprocessor_.macros())
      if (tells_apart(entry.first->getName().str()))
        others_[preprocessor_.getIdentifierInfo(entry.first->getName())] = nullptr;
    for (const auto& [name, value] : macros_) {
      if (value.empty() || !llvm::isDigit(value[0]) || !tells_apart(name)) continue;
      IdentifierInfo* const identifier = preprocessor_.getIdentifierInfo(name);
      const MacroInfo* const own = preprocessor_.getMacroInfo(identifier);
      const MacroInfo* const any =
          own ? own : preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo("__clang__"));
      Token token;
      token.startToken();
      token.setKind(tok::numeric_constant);
      preprocessor_.CreateString(value, token);
      MacroInfo* const macro = preprocessor_.AllocateMacroInfo(any ? any->getDefinitionLoc() : at);
      macro->setTokens({token}, preprocessor_.getPreprocessorAllocator());
      macro->setDefinitionEndLoc(macro->getDefinitionLoc());
      others_[identifier] = macro;
    }
  }

  Preprocessor& preprocessor_;
  const std::map<std::string, std::string>& macros_;
  std::map<IdentifierInfo*, MacroInfo*> others_;  // What each is where it is not now.
  bool has_begun_ = false;
  bool is_posing_ = false;
};

}  // namespace

void pose_as(Preprocessor& preprocessor, const std::map<std::string, std::string>& macros) {
  if (!macros.empty()) preprocessor.addPPCallbacks(std::make_unique<Poser>(preprocessor, macros));
}

}  // namespace stencilcc::frontend
