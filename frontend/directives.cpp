// Listens to the preprocessor: our pragmas, other directives, macro expansions and comments.
#include <clang/Lex/Lexer.h>
#include <clang/Lex/MacroInfo.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <memory>

#include <llvm/Support/Regex.h>
#include "frontend/unit.h"

namespace stencilcc::frontend {
namespace {

using namespace clang;

const char* bytes(const SourceManager& sources, Position at) {
  return sources.getCharacterData(location_of(at));
}

// The tokens from `at` to the end of the logical line, and where the next line begins.
struct Line {
  std::vector<std::string> words;
  std::string text;
  Position end = 0;
};

Line read_line(const Preprocessor& preprocessor, Position at) {
  const SourceManager& sources = preprocessor.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(location_of(at));
  const StringRef buffer = sources.getBufferData(file);
  Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), buffer.begin(),
              buffer.begin() + offset, buffer.end());
  lexer.setParsingPreprocessorDirective(true);
  Line line;
  Token token;
  for (lexer.LexFromRawLexer(token); !token.isOneOf(tok::eod, tok::eof);
       lexer.LexFromRawLexer(token)) {
    line.words.push_back(Lexer::getSpelling(token, sources, preprocessor.getLangOpts()));
    if (token.hasLeadingSpace() && !line.text.empty()) line.text += ' ';
    line.text += line.words.back();
  }
  const std::size_t newline = buffer.find('\n', sources.getFileOffset(token.getLocation()));
  line.end = at - offset + (newline == StringRef::npos ? buffer.size() : newline + 1);
  return line;
}

// Steps back over the given characters, but not out of the file.
Position back_over(const SourceManager& sources, Position at, StringRef characters) {
  const Position start = at - sources.getFileOffset(location_of(at));
  while (at > start && characters.contains(*bytes(sources, at - 1))) --at;
  return at;
}

class PragmaReader : public PragmaHandler {
 public:
  PragmaReader(StringRef name, Directives& directives)
      : PragmaHandler(name), directives_(directives) {}

  void HandlePragma(Preprocessor& preprocessor, PragmaIntroducer introducer,
                    Token& /*first*/) override {
    std::vector<std::string> words;
    Token token;
    for (preprocessor.LexUnexpandedToken(token); token.isNot(tok::eod);
         preprocessor.LexUnexpandedToken(token))
      words.push_back(preprocessor.getSpelling(token));
    Pragma pragma{.location = preprocessor.getSourceManager().getExpansionLoc(introducer.Loc),
                  .extent = extent_of(preprocessor, introducer)};
    if (getName() != "stencil") {
      pragma.kind = getName() == "scop" ? Pragma::Kind::Scop : Pragma::Kind::EndScop;
    } else if (const auto fault = read_pragma(words, pragma)) {
      directives_.faults.push_back(*fault);
      return;
    }
    directives_.pragmas.push_back(std::move(pragma));
  }

 private:
  static Extent extent_of(Preprocessor& preprocessor, PragmaIntroducer introducer) {
    const SourceManager& sources = preprocessor.getSourceManager();
    const Position at = sources.getExpansionLoc(introducer.Loc).getRawEncoding();
    const Line line = read_line(preprocessor, at);
    if (introducer.Kind == PIK_HashPragma) return {back_over(sources, at, " \t"), line.end};
    const StringRef text(bytes(sources, at), line.end - at);
    if (introducer.Loc.isFileID()) {
      const std::size_t close = text.find(')', text.find('"', text.find('"') + 1));
      return {at, close == StringRef::npos ? at : at + static_cast<Position>(close) + 1};
    }
    // A macro is removed only if it stands for the pragma and nothing else.
    const MacroInfo* macro =
        preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(line.words.front()));
    const bool alone = macro != nullptr && macro->isObjectLike() && macro->getNumTokens() == 4;
    return {at, alone ? at + static_cast<Position>(line.words.front().size()) : at};
  }

  Directives& directives_;
};

class Recorder : public PPCallbacks, public CommentHandler {
 public:
  Recorder(Preprocessor& preprocessor, bool in_headers, Directives& directives)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        in_headers_(in_headers),
        directives_(directives) {}

  void FileChanged(SourceLocation at, FileChangeReason reason, SrcMgr::CharacteristicKind kind,
                   FileID /*previous*/) override {
    const FileID file = sources_.getFileID(at);
    if (reason == EnterFile && !SrcMgr::isSystem(kind) && sources_.getFileEntryRefForID(file) &&
        (in_headers_ || directives_.files.empty()))
      directives_.files.push_back(file);
    if (reason == EnterFile && SrcMgr::isSystem(kind) && sources_.getFileEntryRefForID(file))
      library_is_set_ = true;
  }

  bool HandleComment(Preprocessor& /*preprocessor*/, SourceRange range) override {
    if (is_subject(range.getBegin()))
      directives_.comments[range.getBegin().getRawEncoding()] = range.getEnd().getRawEncoding();
    return false;
  }

  void MacroExpands(const Token& name, const MacroDefinition& definition, SourceRange range,
                    const MacroArgs* /*arguments*/) override {
    if (!is_users(sources_.getSpellingLoc(name.getLocation()))) return;
    if (name.getIdentifierInfo()->isStr("__LINE__") || name.getIdentifierInfo()->isStr("__FILE__"))
      directives_.reads_line_numbers = true;
    if (is_subject(range.getBegin()) && is_subject(range.getEnd()) &&
        is_hint(definition.getMacroInfo())) {
      const Extent use{range.getBegin().getRawEncoding(),
                       range.getEnd().getRawEncoding() +
                           (range.getBegin() == range.getEnd() ? name.getLength() : 1)};
      const StringRef rest = bytes(sources_, use.end);
      if (rest.ltrim().starts_with("for") &&
          !StringRef(bytes(sources_, use.begin), use.end - use.begin).contains("omp") &&
          !read_line(preprocessor_, back_to_line(use.begin)).text.starts_with('#')) {
        directives_.loop_hints.push_back(use);
        // Whatever hint it is to another compiler, the loop means the same.
        if (!maybe_statements_.contains(name.getIdentifierInfo()->getName().str())) return;
      }
    }
    directives_.expansions.emplace(
        sources_.getExpansionLoc(name.getLocation()).getRawEncoding(),
        Expansion{name.getIdentifierInfo()->getName().str(), definition.getMacroInfo()});
  }

  void MacroDefined(const Token& name, const MacroDirective* directive) override {
    const SourceLocation at = name.getLocation();
    if (sources_.isWrittenInBuiltinFile(at) && !sources_.isWrittenInCommandLineFile(at)) return;
    const std::string text = name.getIdentifierInfo()->getName().str();

    FileID outermost = sources_.getFileID(at);
    while (sources_.getIncludeLoc(outermost).isValid())
      outermost = sources_.getFileID(sources_.getIncludeLoc(outermost));
    if (outermost != sources_.getMainFileID() &&
        (is_users(at) || sources_.isWrittenInCommandLineFile(at)))
      directives_.early_macros.insert(text);

    static const llvm::Regex setting(
        "^(_GLIBCXX_.*|_LIBCPP_.*|__STDC_.*|_.*_SOURCE|_(FILE_OFFSET|TIME)_BITS)$");
    if (library_is_set_ || outermost != sources_.getMainFileID() || !setting.match(text)) return;
    directives_.library_settings += "#define " + text;
    for (const Token& token : directive->getMacroInfo()->tokens())
      directives_.library_settings +=
          (token.hasLeadingSpace() || &token == directive->getMacroInfo()->tokens_begin() ? " "
                                                                                          : "") +
          preprocessor_.getSpelling(token);
    directives_.library_settings += "\n";
  }

  void InclusionDirective(SourceLocation hash, const Token& /*token*/, StringRef name,
                          bool /*angled*/, CharSourceRange range, OptionalFileEntryRef file,
                          StringRef /*search*/, StringRef /*relative*/, const Module* /*module*/,
                          bool /*imported*/, SrcMgr::CharacteristicKind kind) override {
    barrier(hash, "#include");
    if (!file) return;
    const auto includer = sources_.getFileEntryRefForID(sources_.getFileID(hash));
    const SourceLocation begin = sources_.getExpansionLoc(range.getBegin());
    SourceLocation end = range.getEnd();
    if (end.isMacroID())
      end = Lexer::getLocForEndOfToken(sources_.getExpansionRange(range.getBegin()).getEnd(), 0,
                                       sources_, preprocessor_.getLangOpts());
    directives_.inclusions.push_back({includer ? includer->getName().str() : "",
                                      name.str(),
                                      file->getName().str(),
                                      {sources_.getFileOffset(begin), sources_.getFileOffset(end)},
                                      SrcMgr::isSystem(kind)});
  }

  void PragmaDirective(SourceLocation location, PragmaIntroducerKind kind) override {
    if (!location.isFileID() || !is_users(location)) return;
    const Position at = location.getRawEncoding();
    const Line line = read_line(preprocessor_, at);
    if (line.words.size() < 3) return;
    const bool hash = kind == PIK_HashPragma;
    const std::string text =
        hash ? llvm::join(llvm::drop_begin(line.words, 2), " ") : line.words[2].substr(1);
    const auto starts = [&](StringRef prefix) { return StringRef(text).starts_with(prefix); };
    if (starts("GCC target") || starts("GCC optimize")) directives_.sets_compiler_options = true;
    if (starts("acc ")) directives_.openacc.insert(at);
    if (!is_subject(location)) return;
    static const std::vector<StringRef> hints = {
        "acc loop",    "acc parallel", "acc kernels", "ivdep",    "GCC ivdep",
        "GCC unroll",  "GCC novector", "unroll",      "nounroll", "clang loop",
        "vector",      "novector",     "simd",        "_CRI",     "loop_count",
        "stencil map", "prefetch",     "forceinline", "nofusion"};
    if (starts("omp") && preprocessor_.getLangOpts().OpenMP != 0) {
      directives_.openmp.insert(at);
    } else if (starts("omp") || std::ranges::any_of(hints, starts)) {
      const auto close = StringRef(bytes(sources_, at), line.end - at).find("\")");
      const bool whole = hash || close == StringRef::npos;
      directives_.loop_hints.push_back(
          {at, whole ? line.end : at + static_cast<Position>(close) + 2});
    } else if (starts("STDC") || starts("clang fp") || starts("float_control") ||
               starts("fp_contract") || starts("fenv")) {
      barrier(location, "#pragma " + text);
    }
  }

  void If(SourceLocation at, SourceRange /*range*/, ConditionValueKind value) override {
    open(at, value == CVK_True);
  }
  void Ifdef(SourceLocation at, const Token& /*name*/, const MacroDefinition& macro) override {
    open(at, static_cast<bool>(macro));
  }
  void Ifndef(SourceLocation at, const Token& /*name*/, const MacroDefinition& macro) override {
    open(at, !macro);
  }
  void Elif(SourceLocation at, SourceRange /*range*/, ConditionValueKind value,
            SourceLocation /*start*/) override {
    branch(at, value == CVK_True);
  }
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void Elifdef(SourceLocation at, const Token& /*name*/, const MacroDefinition& macro) override {
    branch(at, static_cast<bool>(macro));
  }
  void Elifndef(SourceLocation at, const Token& /*name*/, const MacroDefinition& macro) override {
    branch(at, !macro);
  }
  void Else(SourceLocation at, SourceLocation /*start*/) override {
    if (is_users(at) && !open_.empty()) open_.back().branches.push_back(at.getRawEncoding());
  }

  void Endif(SourceLocation at, SourceLocation /*start*/) override {
    if (!is_users(at) || open_.empty()) return;
    Conditional group = std::move(open_.back());
    open_.pop_back();
    group.extent.end = read_line(preprocessor_, at.getRawEncoding()).end;
    group.only_directives = true;
    for (const Line& line : lines(group.extent))
      if (line.words[0] != "#" || StringRef(line.text).contains("include"))
        group.only_directives = false;
    group.include_guard = is_include_guard(group);
    directives_.conditionals.push_back(std::move(group));
  }

  void SourceRangeSkipped(SourceRange range, SourceLocation /*end*/) override {
    if (!is_users(range.getBegin())) return;
    directives_.skipped[range.getBegin().getRawEncoding()] =
        read_line(preprocessor_, range.getEnd().getRawEncoding() - 1).end;
    // The second reading of a guarded header is no alternative to the first.
    if (!directives_.conditionals.empty() && directives_.conditionals.back().include_guard &&
        directives_.conditionals.back().extent.holds(range.getBegin().getRawEncoding()))
      return;
    for (const Line& line :
         lines({range.getBegin().getRawEncoding(), range.getEnd().getRawEncoding()}))
      if (line.words.size() > 2 && line.words[0] == "#" &&
          (line.words[1] == "define" || line.words[1] == "undef")) {
        directives_.skipped_macros.insert(line.words[2]);
        const StringRef text = line.text;
        if (text.contains("omp") || text.contains(';') ||
            (line.words.size() > 3 && !text.contains_insensitive("pragma")))
          maybe_statements_.insert(line.words[2]);
      }
  }

 private:
  [[nodiscard]] bool is_users(SourceLocation at) const {
    return !sources_.isInSystemHeader(at) && !sources_.isWrittenInBuiltinFile(at);
  }

  [[nodiscard]] bool is_subject(SourceLocation at) const {
    return llvm::is_contained(directives_.files, sources_.getFileID(at));
  }

  [[nodiscard]] Position back_to_line(Position at) const {
    return at + 1 - sources_.getSpellingColumnNumber(location_of(at));
  }

  void barrier(SourceLocation at, const std::string& what) {
    if (is_subject(at)) directives_.barriers[at.getRawEncoding()] = what;
  }

  // Those that are not blank.
  [[nodiscard]] std::vector<Line> lines(Extent extent) const {
    std::vector<Line> result;
    for (Position at = extent.begin; at < extent.end;) {
      Line line = read_line(preprocessor_, at);
      at = std::max(line.end, at + 1);
      if (!line.words.empty()) result.push_back(std::move(line));
    }
    return result;
  }

  [[nodiscard]] bool is_include_guard(const Conditional& group) const {
    if (!group.branches.empty() || group.names.size() != 1) return false;
    const FileID file = sources_.getFileID(location_of(group.extent.begin));
    const Position start = sources_.getLocForStartOfFile(file).getRawEncoding();
    const Position end = sources_.getLocForEndOfFile(file).getRawEncoding();
    const std::vector<Line> inside = lines(group.extent);
    const auto& define = inside[std::min<std::size_t>(1, inside.size() - 1)].words;
    if (define.size() < 3 || define[1] != "define" || !group.names.contains(define[2]))
      return false;
    if (define.size() == 3 && file != sources_.getMainFileID() && !group.only_directives)
      return true;
    // `#define NAME 1` may be a default as well, so it must enclose the whole file.
    return (define.size() == 3 || define[3] == "1") && lines({group.extent.end, end}).empty() &&
           std::ranges::all_of(lines({start, group.extent.begin}),
                               [](const Line& line) { return line.text == "#pragma once"; });
  }

  // Whether the macro stands for nothing, or for a pragma that is not OpenMP's.
  [[nodiscard]] bool is_hint(const MacroInfo* macro, int depth = 0) const {
    if (macro == nullptr || macro->isBuiltinMacro() || depth > 8) return false;
    const auto tokens = macro->tokens();
    if (tokens.empty()) return true;
    int open = 0;
    for (const Token& token : tokens.drop_front()) {
      if ((open == 0 && token.isNot(tok::l_paren)) ||
          StringRef(preprocessor_.getSpelling(token)).contains("omp"))
        return false;
      open += static_cast<int>(token.is(tok::l_paren)) - static_cast<int>(token.is(tok::r_paren));
    }
    const IdentifierInfo* first = tokens.front().getIdentifierInfo();
    return first &&
           (first->isStr("_Pragma") || is_hint(preprocessor_.getMacroInfo(first), depth + 1));
  }

  void open(SourceLocation at, bool taken) {
    if (!is_users(at)) return;
    open_.push_back({.extent = {back_over(sources_, at.getRawEncoding(), " \t") - 1}});
    branch(at, taken);
  }

  void branch(SourceLocation at, bool taken) {
    if (!is_users(at) || open_.empty()) return;
    Conditional& group = open_.back();
    const Line line = read_line(preprocessor_, at.getRawEncoding());
    const StringRef keyword = line.words.front();
    if (keyword.starts_with("el")) group.branches.push_back(at.getRawEncoding());
    if (group.decided || line.words.size() < 2) return;
    group.decided = taken;
    for (const std::string& word : llvm::drop_begin(line.words))
      if ((llvm::isAlpha(word[0]) || word[0] == '_') && word != "defined") group.names.insert(word);
    if (keyword.ends_with("def")) {
      const bool defined = taken != keyword.ends_with("ndef");
      group.outcome.push_back((defined ? "defined(" : "!defined(") + line.words[1] + ")");
    } else {
      const std::string test = StringRef(line.text).drop_front(keyword.size()).trim().str();
      if (!group.names.empty()) group.outcome.push_back((taken ? "(" : "!(") + test + ")");
    }
  }

  Preprocessor& preprocessor_;
  const SourceManager& sources_;
  bool in_headers_;
  Directives& directives_;
  std::vector<Conditional> open_;
  std::set<std::string> maybe_statements_;  // Macros that are more than a hint in another branch.
  bool library_is_set_ = false;             // A system header has been read.
};

}  // namespace

void record_directives(Preprocessor& preprocessor, bool in_headers, Directives& directives) {
  // The preprocessor owns its handlers.
  for (const char* name : {"stencil", "scop", "endscop"})
    preprocessor.AddPragmaHandler(std::make_unique<PragmaReader>(name, directives).release());
  auto recorder = std::make_unique<Recorder>(preprocessor, in_headers, directives);
  preprocessor.addCommentHandler(recorder.get());
  preprocessor.addPPCallbacks(std::move(recorder));
}

Extent Unit::extent(SourceRange range) const {
  const SourceLocation last = sources.getExpansionRange(range.getEnd()).getEnd();
  if (range.isInvalid()) return {};
  return {position(range.getBegin()),
          last.getRawEncoding() + Lexer::MeasureTokenLength(last, sources, context.getLangOpts())};
}

Extent Unit::extent(const Stmt* stmt) const {
  return extent({stmt->getBeginLoc(), last_statement(stmt)->getEndLoc()});
}

StringRef Unit::text(Extent extent) const {
  return {bytes(sources, extent.begin), extent.end - extent.begin};
}

Position Unit::next_code(Position at) const {
  while (true) {
    const char next = *bytes(sources, at);
    if (const auto comment = directives.comments.find(at); comment != directives.comments.end()) {
      at = comment->second;
    } else if (const auto branch = directives.skipped.find(at);
               branch != directives.skipped.end()) {
      at = branch->second;
    } else if (next == '#') {
      at = read_line(preprocessor, at).end;
    } else if (llvm::isSpace(next)) {
      ++at;
    } else {
      return at;
    }
  }
}

const MacroInfo* Unit::macro(StringRef name, Position at) const {
  return preprocessor.getMacroDefinitionAtLoc(preprocessor.getIdentifierInfo(name), location_of(at))
      .getMacroInfo();
}

std::set<std::string> Unit::macro_names() const {
  std::set<std::string> names = directives.skipped_macros;
  for (const auto& entry : preprocessor.macros()) names.insert(entry.first->getName().str());
  return names;
}

}  // namespace stencilcc::frontend
