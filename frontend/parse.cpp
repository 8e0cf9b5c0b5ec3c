// Runs Clang on the user's file.
#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>

#include <clang/Basic/DiagnosticSema.h>
#include <llvm/Support/FileSystem.h>
#include "frontend/kernels.h"
#include "frontend/leniency.h"
#include "frontend/other_compiler.h"

#if CLANG_VERSION_MAJOR >= 22
#include <clang/Driver/CreateInvocationFromArgs.h>
#endif

namespace stencilcc::frontend {
namespace {

struct Job {
  const Options& options;
  Directives directives;
  Reading reading;
  bool is_parsed = false;
  bool ignores_types = false;
  std::exception_ptr failure;  // An exception must not pass through Clang.
};

class Consumer : public clang::ASTConsumer {
 public:
  Consumer(clang::Preprocessor& preprocessor, Job& job) : preprocessor_(preprocessor), job_(job) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    if (context.getDiagnostics().getClient()->getNumErrors() > 0) return;
    job_.is_parsed = true;
    try {
      const Options& options = job_.options;
      const Unit unit{context,
                      context.getSourceManager(),
                      preprocessor_,
                      job_.directives,
                      options.for_device,
                      options.for_host,
                      !options.catalog_kernels.empty(),
                      job_.ignores_types,
                      options.only_regions.empty() ? nullptr : &options.only_regions};
      job_.reading = translate_kernels(unit, job_.options);
    } catch (...) {
      job_.failure = std::current_exception();
    }
  }

 private:
  clang::Preprocessor& preprocessor_;
  Job& job_;
};

class Action : public clang::ASTFrontendAction {
 public:
  explicit Action(Job& job) : job_(job) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    record_directives(compiler.getPreprocessor(), job_.options.is_any_file, job_.directives);
    pose_as(compiler.getPreprocessor(), job_.options.compiler_macros);
    return std::make_unique<Consumer>(compiler.getPreprocessor(), job_);
  }

 private:
  Job& job_;
};

// A compiler takes a lone carriage return for a line's end. So do we, by putting a line feed there.
void mend_line_ends(const std::string& file, clang::CompilerInvocation& invocation) {
  if (!llvm::sys::fs::is_regular_file(file)) return;
  const auto buffer = llvm::MemoryBuffer::getFile(file);
  if (!buffer) return;
  std::string text = (*buffer)->getBuffer().str();
  for (std::size_t at = 0; at < text.size(); ++at)
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
  if (text != (*buffer)->getBuffer())
    invocation.getPreprocessorOpts().addRemappedFile(
        file, llvm::MemoryBuffer::getMemBufferCopy(text, file).release());
}

bool is_header(const Options& options) {
  return std::ranges::any_of(std::array{".h", ".hh", ".hpp", ".hxx"},
                             [&](const char* ending) { return options.file.ends_with(ending); });
}

// Nothing if Clang rejects a flag.
std::shared_ptr<clang::CompilerInvocation> invocation_of(const std::vector<std::string>& command) {
  std::vector<const char*> arguments;
  arguments.reserve(command.size());
  for (const std::string& argument : command) arguments.push_back(argument.c_str());
  auto settings = clang::CreateAndPopulateDiagOpts(arguments);
#if CLANG_VERSION_MAJOR < 22
  const auto diagnostics = clang::CompilerInstance::createDiagnostics(settings.release());
#else
  const auto diagnostics =
      clang::CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), *settings);
#endif
  auto invocation = clang::createInvocation(arguments, {.Diags = diagnostics});
  if (!invocation || diagnostics->hasErrorOccurred()) return nullptr;
  invocation->getFrontendOpts().DisableFree = false;
  return invocation;
}

// Its place and its text, without the word "error", since the build goes on.
std::string first_error(llvm::StringRef messages) {
  const auto [before, after] = messages.split("error: ");
  llvm::StringRef place = before.substr(before.rfind('\n') + 1);
  place.consume_back("fatal ");
  return (place + after.split('\n').first).str();
}

}  // namespace

bool is_c(const Options& options) {
  bool result = options.file.ends_with(".c");
  const auto& flags = options.clang_flags;
  for (std::size_t n = 0; n < flags.size(); ++n) {
    if (flags[n].starts_with("-std=") && options.file.ends_with(".h"))
      result = flags[n].find("++") == std::string::npos;
    if (flags[n].starts_with("-x"))
      result =
          flags[n] == "-xc" || (flags[n] == "-x" && n + 1 < flags.size() && flags[n + 1] == "c");
  }
  return result;
}

std::optional<Reading> parse(const Options& options) {
  const bool c = is_c(options);
  // Only in a header does `#pragma once` keep the file from being read again.
  const std::string language = std::string(c ? "c" : "c++") + (is_header(options) ? "-header" : "");
  std::vector<std::string> command = {
      "clang", "-fsyntax-only", options.has_openmp ? "-fopenmp" : "-fno-openmp", "-w",
      "-ferror-limit=0", "-resource-dir", options.resources, "-x", language,
      c ? "-std=gnu17" : "-std=gnu++20",
      // Older compilers accept these, so real codes have them.
      "-Wno-implicit-function-declaration", "-Wno-implicit-int", "-Wno-int-conversion",
      "-Wno-incompatible-function-pointer-types", "-Wno-c++11-narrowing", "-Wno-register"};
  command.insert(command.end(), options.clang_flags.begin(), options.clang_flags.end());
  command.push_back(options.file.starts_with('-') ? "./" + options.file : options.file);

  Job job{options};
  const auto invocation = invocation_of(command);
  if (!invocation) return std::nullopt;
  job.ignores_types = invocation->getCodeGenOpts().RelaxedAliasing != 0;
  mend_line_ends(command.back(), *invocation);
#if CLANG_VERSION_MAJOR < 22
  clang::CompilerInstance compiler;
  compiler.setInvocation(invocation);
#else
  clang::CompilerInstance compiler(invocation);
  compiler.createVirtualFileSystem();
#endif
  // For any file, it is only known afterwards whether Clang's complaints matter.
  std::string held;
  llvm::raw_string_ostream holder(held);
  const bool is_tolerant = options.is_any_file || options.is_automatic;
  llvm::raw_ostream& messages =
      is_tolerant ? static_cast<llvm::raw_ostream&>(holder) : llvm::errs();
  compiler.createDiagnostics(new LenientPrinter(messages, compiler));
  compiler.setVerboseOutputStream(messages);
  Action action(job);
  const bool succeeded = compiler.ExecuteAction(action);
  if (job.failure) std::rethrow_exception(job.failure);
  if (is_tolerant && !job.is_parsed) return Reading{.failure = first_error(held)};
  llvm::errs() << held;
  if (!succeeded) return std::nullopt;

  job.reading.inclusions = std::move(job.directives.inclusions);
  return std::move(job.reading);
}

}  // namespace stencilcc::frontend
