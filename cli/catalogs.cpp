#include "cli/catalogs.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <regex>

#include "cli/files.h"
#include "cli/input.h"
#include "cli/installation.h"
#include "cli/messages.h"
#include "cli/target_flags.h"
#include "passes/catalog/catalog.h"
#include "passes/pipeline/suggest.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;
namespace json = llvm::json;
namespace catalog = passes::catalog;

// Control characters and all, so that a message stays one line.
std::string as_json(const json::Value& value) { return llvm::formatv("{0}", value).str(); }

class EntryReader {
 public:
  EntryReader(const json::Value& value, std::size_t number, std::string file)
      : object_(value.getAsObject()), subject_(fmt::format("entry {}", number)) {
    entry_.file = std::move(file);
  }

  catalog::Entry run() {
    if (!object_) throw ir::InputError({}, subject_ + " must be an object", entry_.file);
    check_field_names();
    entry_.name = word("kernelFuncName", "[A-Za-z_][A-Za-z_0-9]*", "a C identifier");
    subject_ += fmt::format(" ({})", entry_.name);
    const std::string mnemonic = word("opMnemonic", "\\w+", "an operation's name");
    if (!catalog::operations().contains(mnemonic))
      fail("opMnemonic", "has the " + passes::unknown_name("operation", mnemonic,
                                                           passes::keys_of(catalog::operations())));
    entry_.operation = &catalog::operations().at(mnemonic);
    read_types();
    entry_.platform = word("backend", "CPP|CUDA", R"("CPP" or "CUDA")") == "CPP"
                          ? ir::Platform::Host
                          : ir::Platform::Device;
    read_library();
    read_preferences();
    return entry_;
  }

 private:
  [[noreturn]] void fail(const std::string& field, const std::string& fault) const {
    throw ir::InputError({}, fmt::format("{}: '{}' {}", subject_, field, fault), entry_.file);
  }

  [[noreturn]] void expected(const std::string& field, const std::string& what) const {
    fail(field, fmt::format("must be {}, not {}", what, as_json(required(field))));
  }

  [[nodiscard]] const json::Value& required(const std::string& field) const {
    const json::Value* value = object_->get(field);
    if (!value) fail(field, "is missing");
    return *value;
  }

  // Whatever goes into code or a command comes through here.
  [[nodiscard]] std::string word(const std::string& field, const std::string& pattern,
                                 const std::string& what) const {
    constexpr std::size_t longest = 4096;
    const std::string text = required(field).getAsString().value_or("").str();
    if (text.size() > longest || !std::regex_match(text, std::regex(pattern)))
      expected(field, what);
    return text;
  }

  void check_field_names() const {
    static const std::vector<std::string> known = {
        "opMnemonic", "kernelFuncName", "resTypes", "argTypes", "backend", "libPath",
        "exact",      "cost",           "minSize",  "maxSize",  "header"};
    std::set<std::string> names;
    for (const auto& [name, value] : *object_) names.insert(name.str());
    for (const std::string& name : names)
      if (!llvm::is_contained(known, name))
        throw ir::InputError({}, subject_ + ": " + passes::unknown_name("field", name, known),
                             entry_.file);
  }

  void read_types() {
    const catalog::Operation& operation = *entry_.operation;
    const auto matrix = [](const std::string& real) { return "DenseMatrix<" + real + ">"; };
    const auto results = [&](const std::string& real) -> json::Value {
      return json::Array{operation.gives_a_number() ? real : matrix(real)};
    };
    for (const char* real : {"float", "double"})
      if (required("resTypes") == results(real)) entry_.real = real;
    if (entry_.real.empty())
      expected("resTypes", fmt::format("{} or {} for {}", as_json(results("float")),
                                       as_json(results("double")), operation.mnemonic));
    const json::Array plain(std::vector(operation.inputs(), matrix(entry_.real)));
    // DAPHNE lists whether each factor is transposed.
    json::Array flagged = plain;
    if (operation.shape == catalog::Shape::MatMul)
      llvm::append_range(flagged, json::Array{"bool", "bool"});
    const json::Array* given = required("argTypes").getAsArray();
    if (!given || (*given != plain && *given != flagged))
      expected("argTypes",
               fmt::format("{} for this {}", as_json(json::Array(plain)), operation.mnemonic));
  }

  void read_library() {
    entry_.library =
        word("libPath", R"(-l[\w+.-]+|[^-\x00-\x1f][^\x00-\x1f]*)", "a library's path, or -lNAME");
    if (!entry_.library.starts_with("-l")) {
      std::error_code ignored;
      const fs::path path = fs::absolute(entry_.file).parent_path() / entry_.library;
      // The library's own name is kept, as it may be a link to a version.
      entry_.library = fs::weakly_canonical(path.parent_path(), ignored) / path.filename();
    }
    if (object_->get("header"))
      entry_.header = word("header", R"([\w+.-]+(/[\w+.-]+)*)", "a header's name");
  }

  [[nodiscard]] std::optional<std::int64_t> size(const std::string& field) const {
    if (!object_->get(field)) return std::nullopt;
    constexpr std::int64_t most = std::int64_t{1} << 62;
    const std::int64_t value = object_->getInteger(field).value_or(-1);
    if (value < 0 || value > most) expected(field, "a whole number from 0 to 2^62");
    return value;
  }

  void read_preferences() {
    if (object_->get("exact") && !object_->getBoolean("exact")) expected("exact", "true or false");
    entry_.is_exact = object_->getBoolean("exact").value_or(entry_.operation->has_one_result);
    if (object_->get("cost") && object_->getNumber("cost").value_or(-1) < 0)
      expected("cost", "a number that is not negative");
    entry_.cost = object_->getNumber("cost").value_or(catalog::cost_of_loops);
    entry_.least_size = size("minSize");
    entry_.most_size = size("maxSize");
    if (entry_.most_size && entry_.most_size < entry_.least_size.value_or(1))
      expected("maxSize", "at least 1, and at least 'minSize'");
  }

  const json::Object* object_;
  std::string subject_;
  catalog::Entry entry_;
};

json::Value json_in(const std::string& file) {
  check_input(file);
  const std::string contents = contents_of(file);
  llvm::StringRef text = contents;
  text.consume_front("\xEF\xBB\xBF");
  llvm::Expected<json::Value> parsed = json::parse(text);
  if (parsed) return std::move(*parsed);
  // LLVM gives the place only as text: `[3:14, byte=52]: Expected object key`.
  static const std::regex form(R"(\[(\d+):(\d+), byte=\d+\]: (.*))");
  const std::string error = llvm::toString(parsed.takeError());
  std::smatch parts;
  if (!std::regex_match(error, parts, form)) throw ir::InputError({}, error, file);
  throw ir::InputError({std::stoi(parts[1]), std::max(std::stoi(parts[2]), 1)},
                       "this is not JSON: " + parts.str(3), file);
}

std::string catalog_file(const std::string& name_or_path) {
  if (is_path(name_or_path) || fs::exists(name_or_path)) return name_or_path;
  std::set<std::string> shipped;
  for (const fs::path& file : fs::directory_iterator(data_directory("catalogs")))
    if (file.extension() == ".json") shipped.insert(file.stem());
  if (!shipped.contains(name_or_path))
    throw UsageError(
        passes::unknown_name("catalog", name_or_path, {shipped.begin(), shipped.end()}));
  return data_directory("catalogs") / (name_or_path + ".json");
}

Words flags_for_library(const Options& options, const std::string& library) {
  if (library.starts_with("-l")) return {library};
  const fs::path path = library;
  const std::string folder = path.parent_path();
  // nvcc takes a file only by an ending that it knows.
  Words flags =
      needs_nvcc(options) ? Words{"-L" + folder, "-l:" + path.filename().string()} : Words{library};
  if (path.extension() == ".a" || path.extension() == ".o") return flags;
  if (needs_nvcc(options) || folder.find(',') != std::string::npos)
    flags.insert(flags.end(), {"-Xlinker", "-rpath", "-Xlinker", folder});
  else
    flags.push_back("-Wl,-rpath," + folder);
  return flags;
}

// `on_missing` is told of each library that is not there.
Words libs_of(const Options& options, const std::function<bool(const catalog::Entry&)>& is_needed,
              const std::function<void(const std::string& file, const std::string&)>& on_missing) {
  Words flags;
  std::set<std::string> seen;
  for (const catalog::Entry& entry : catalog::loaded().entries) {
    if (!is_needed(entry) || !seen.insert(entry.library).second) continue;
    std::error_code ignored;
    if (entry.library.starts_with("-l") || fs::is_regular_file(entry.library, ignored))
      llvm::append_range(flags, flags_for_library(options, entry.library));
    else
      on_missing(entry.file, fmt::format("the 'libPath' of {} leads to '{}', which is not there",
                                         entry.name, entry.library));
  }
  return flags;
}

}  // namespace

std::string load_catalog(const std::string& argument) {
  std::string name = argument;
  int priority = 0;
  if (std::error_code ignored;
      argument.find(':') != std::string::npos && !fs::exists(argument, ignored)) {
    auto [before, after] = llvm::StringRef(argument).rsplit(':');
    after.consume_front("+");
    if (llvm::to_integer(after, priority, 10))
      name = before.str();
    else if (!after.contains('/') && !after.ends_with(".json"))
      throw UsageError(
          fmt::format("--kernel-ext '{}': the priority must be a whole number", argument));
  }
  std::string file = catalog_file(name);
  const json::Value whole = json_in(file);
  if (!whole.getAsArray())
    throw ir::InputError({}, "a catalog must be an array of entries: [{...}, {...}]", file);

  // A catalog that is given again only changes its priority.
  std::vector<catalog::Entry>& entries = catalog::loaded().entries;
  std::erase_if(entries, [&](const catalog::Entry& old) {
    std::error_code ignored;
    return fs::equivalent(old.file, file, ignored);
  });
  std::size_t number = 0;
  for (const json::Value& value : *whole.getAsArray()) {
    catalog::Entry entry = EntryReader(value, ++number, file).run();
    entry.priority = priority;
    if (const catalog::Entry* other = catalog::loaded().find(entry.name))
      throw ir::InputError({},
                           fmt::format("entry {}: 'kernelFuncName' is {}, which '{}' has already",
                                       number, entry.name, other->file),
                           file);
    entries.push_back(std::move(entry));
  }
  return file;
}

std::vector<std::string> catalog_kernel_names() {
  std::vector<std::string> names;
  for (const catalog::Entry& entry : catalog::loaded().entries) names.push_back(entry.name);
  return names;
}

Words kernel_libs(const Options& options, const std::set<std::string>& kernels) {
  for (const std::string& name : kernels)
    if (!catalog::loaded().find(name))
      throw ir::InputError(
          {}, fmt::format("the IR calls {}; give its catalog with --kernel-ext", name));
  return libs_of(
      options, [&](const catalog::Entry& entry) { return kernels.contains(entry.name); },
      [](const std::string& file, const std::string& text) {
        throw ir::InputError({}, text + "; build it first", file);
      });
}

Words catalog_libs(const Options& options) {
  Words flags = libs_of(
      options,
      [&](const catalog::Entry& entry) { return entry.platform == options.target->platform; },
      [](const std::string& file, const std::string& text) {
        std::cerr << message(file, {}, "warning", text);
      });
  if (flags.empty() || needs_nvcc(options)) return flags;
  flags.insert(flags.begin(), "-Wl,--push-state,--as-needed");
  flags.emplace_back("-Wl,--pop-state");
  return flags;
}

}  // namespace stencilcc::cli
