#include "cli/building/cache.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/files.h"
#include "cli/output.h"
#include "ir/diagnostic.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder() {
  if (const char* own = std::getenv("STENCILCC_CACHE"); own && *own) return fs::absolute(own);
  llvm::SmallString<0> folder;
  if (!llvm::sys::path::cache_directory(folder))
    throw ir::InputError({}, "there is no home folder for the cache; set STENCILCC_CACHE",
                         "stencilcc");
  return fs::absolute(folder.c_str()) / "stencilcc";
}

bool is_the_systems(const std::string& file) {
  const std::string path = fs::absolute(file).lexically_normal();
  return std::ranges::any_of(std::array{"/usr/lib", "/usr/include/", "/lib/", "/lib64/"},
                             [&](const char* folder) { return path.starts_with(folder); });
}

// The first line is the compiler's hash. Each other is `HASH FILE` or `missing FILE`.
bool still_holds(llvm::StringRef inputs, const std::optional<std::string>& compiler) {
  const auto [first, files] = inputs.split('\n');
  if (first.empty() || first != compiler.value_or(first.str())) return false;
  return llvm::all_of(llvm::split(files, '\n'), [&](llvm::StringRef line) {
    const std::string file = line.split(' ').second.str();
    if (line.starts_with("missing "))
      return (!compiler && is_the_systems(file)) || !llvm::sys::fs::is_regular_file(file);
    return line.empty() || (!compiler && (is_the_systems(file) || !llvm::sys::fs::exists(file))) ||
           line.split(' ').first == hash_of({contents_of(file)});
  });
}

}  // namespace

std::string hash_of(const std::vector<std::string>& texts) {
  llvm::BLAKE3 hasher;
  for (const std::string& text : texts) {
    hasher.update(std::to_string(text.size()) + ":");
    hasher.update(text);
  }
  return llvm::toHex(hasher.final<16>(), /*LowerCase=*/true);
}

Cache::Cache(const std::string& request) : folder_(cache_folder() / request) {}

std::optional<fs::path> Cache::find(const std::optional<std::string>& compiler) const {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::path& entry : fs::directory_iterator(folder_, ignored))
    if (entry.filename().string().starts_with("entry-"))
      entries.emplace_back(fs::last_write_time(entry, ignored), entry);
  std::ranges::sort(entries, std::greater());
  for (const auto& [time, entry] : entries) {
    if (!still_holds(contents_of(entry / "inputs"), compiler)) continue;
    if (entry != entries.front().second)
      fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
    return entry;
  }
  return std::nullopt;
}

fs::path Cache::get(const std::string& compiler, bool reuse, const Builder& build) const {
  if (const auto entry = reuse ? find(compiler) : std::nullopt) return *entry;
  std::error_code error;
  int lock = -1;
  fs::create_directories(folder_, error);
  if (!error) error = llvm::sys::fs::openFileForWrite((folder_ / "lock").native(), lock);
  if (error)
    throw ir::InputError({}, "cannot write the cache: " + error.message() + "; set STENCILCC_CACHE",
                         folder_.parent_path().string());
  const auto unlock = llvm::make_scope_exit([&] { close(lock); });
  // It only saves work, so a file system without locks will do.
  std::ignore = llvm::sys::fs::lockFile(lock);
  if (const auto entry = reuse ? find(compiler) : std::nullopt) return *entry;

  const TemporaryFolder work(folder_ / "work");
  const auto start = fs::last_write_time(work.path());
  const Dependencies dependencies = build(work.path());
  write_file(work / "inputs", "");
  const auto end = fs::last_write_time(work / "inputs");
  std::string inputs = compiler + "\n";
  for (const std::string& file : dependencies.missing) inputs += "missing " + file + "\n";
  for (const std::string& file : dependencies.read) {
    std::string hash = hash_of({contents_of(file)});
    // If it changed meanwhile, it is not known what was read.
    if (const auto changed = fs::last_write_time(file, error); start < changed && changed <= end)
      hash = "unknown";
    inputs += hash + " " + file + "\n";
  }
  write_file(work / "inputs", inputs);
  const fs::path entry = folder_ / work.path().filename().string().replace(0, 4, "entry");
  fs::permissions(work.path(), fs::status(folder_).permissions());
  fs::rename(work.path(), entry);
  return entry;
}

}  // namespace stencilcc::cli
