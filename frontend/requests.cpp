#include "frontend/requests.h"

#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

namespace stencilcc::frontend {
namespace {

using namespace clang;

// The words that the same clauses would be in a pragma.
std::vector<std::string> pragma_words(StringRef clauses) {
  const auto in_name = [](char c) { return c == '_' || llvm::isAlnum(c) || !llvm::isASCII(c); };
  std::vector<std::string> words = {"kernel"};
  for (clauses = clauses.ltrim(); !clauses.empty();
       clauses = clauses.drop_front(words.back().size()).ltrim())
    words.emplace_back(in_name(clauses[0]) ? clauses.take_while(in_name) : clauses.take_front());
  return words;
}

// From the shortest to the longest: `step`, `Model::step`, `::Model::step`. Template arguments, and
// namespaces without a name, are left out.
std::vector<std::string> names_of(const FunctionDecl* function) {
  const bool constructs = isa<CXXConstructorDecl>(function);
  std::vector<std::string> names = {constructs
                                        ? cast<RecordDecl>(function->getParent())->getNameAsString()
                                        : function->getNameAsString()};
  for (const DeclContext* outer = function->getParent(); outer; outer = outer->getParent())
    if (const auto* named = dyn_cast<NamedDecl>(outer); named && named->getIdentifier())
      names.push_back(named->getNameAsString() + "::" + names.back());
  names.push_back("::" + names.back());
  return names;
}

}  // namespace

std::vector<Request> read_requests(const Unit& unit, const std::vector<KernelList>& lists,
                                   std::vector<Refusal>& faults) {
  std::vector<Request> requests;
  for (const KernelList& list : lists) {
    StringRef text = list.text;
    text.consume_front("\xEF\xBB\xBF");
    // As one of Clang's files, the list can be quoted in diagnostics.
    const SourceLocation start =
        unit.sources.getLocForStartOfFile(unit.context.getSourceManager().createFileID(
            llvm::MemoryBuffer::getMemBufferCopy(text, list.origin)));
    for (const StringRef whole : llvm::split(text, '\n')) {
      const StringRef line = whole.split('#').first.trim();
      if (line.empty()) continue;
      const StringRef name = line.take_until(llvm::isSpace);
      Request request{
          name.str(),
          {.location = start.getLocWithOffset(static_cast<int>(line.begin() - text.begin()))}};
      if (const auto fault =
              read_pragma(pragma_words(line.drop_front(name.size())), request.pragma))
        faults.push_back(*fault);
      else
        requests.push_back(std::move(request));
    }
  }
  return requests;
}

std::string qualified_name(const FunctionDecl* function) {
  return names_of(function).back().substr(2);
}

bool is_called(const FunctionDecl* function, const std::string& name) {
  return llvm::is_contained(names_of(function), name);
}

Refusal unmatched(const Request& request, const std::vector<const FunctionDecl*>& functions) {
  const StringRef name = request.name;
  std::string advice = "; name a function whose body is in the file itself";
  std::size_t least = (name.size() + 2) / 3 + 1;
  for (const FunctionDecl* function : functions) {
    const std::vector<std::string> names = names_of(function);
    for (const std::string& candidate : names) {
      const std::size_t distance = name.edit_distance_insensitive(candidate);
      if (distance < least) advice = "; did you mean '" + candidate + "'?";
      least = std::min(least, distance);
    }
    // The right name in the wrong class or namespace.
    if (name.ends_with("::" + names.front())) {
      advice = "; did you mean '" + names.back().substr(2) + "'?";
      break;
    }
  }
  return {Message::UnknownKernel, request.pragma.location, "'" + request.name + "'" + advice};
}

}  // namespace stencilcc::frontend
