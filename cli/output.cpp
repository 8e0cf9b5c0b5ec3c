#include "cli/output.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <system_error>

#include "ir/diagnostic.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

void check(std::error_code error) {
  if (error) throw std::system_error(error);
}

void write_and_close(int descriptor, std::string_view text) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << text;
  // LLVM keeps the standard streams open, and asserts if it is told to close one.
  if (descriptor > STDERR_FILENO)
    stream.close();
  else
    stream.flush();
  const std::error_code error = stream.error();
  stream.clear_error();
  check(error);
}

// /dev/stdout and its kin are links to a file that the caller has open, which must not be replaced.
bool names_a_descriptor(const fs::path& path) {
  const fs::path directory = fs::weakly_canonical(fs::absolute(path).parent_path());
  return directory.string().starts_with("/proc/") || directory == "/dev/fd";
}

// Unlike fs::canonical, this follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path) && !names_a_descriptor(path))
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// The new text is ready beside the file when `meanwhile` is called.
void replace(const fs::path& file, const fs::file_status& old, std::string_view text,
             const std::function<void()>& meanwhile) {
  // Renaming needs no permission on the file itself, but a read-only file is meant to stay.
  if (fs::exists(old))
    check(llvm::sys::fs::access(file.string(), llvm::sys::fs::AccessMode::Write));
  fs::path temporary;
  int descriptor = -1;
  std::error_code error;
  do {
    // Only the name is a pattern: a directory may have a '%' of its own.
    llvm::SmallString<32> name;
    llvm::sys::fs::createUniquePath(".stencilcc-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    temporary = file.parent_path() / name.c_str();
    error = llvm::sys::fs::openFileForWrite(temporary.string(), descriptor,
                                            llvm::sys::fs::CD_CreateNew);
  } while (error == std::errc::file_exists);
  check(error);
  auto discard = llvm::make_scope_exit([&] { fs::remove(temporary, error); });
  write_and_close(descriptor, text);
  if (fs::exists(old)) fs::permissions(temporary, old.permissions());
  meanwhile();
  fs::rename(temporary, file);
  discard.release();
}

void write(const std::string& path, std::string_view text, const std::function<void()>& meanwhile) {
  try {
    // This throws for a cycle of links, so they can be followed without a count.
    const fs::file_status old = fs::status(path);
    const fs::path file = follow_links(path);
    if (!names_a_descriptor(file) && (fs::is_regular_file(old) || !fs::exists(old))) {
      replace(file, old, text, meanwhile);
    } else {
      int descriptor = -1;
      check(llvm::sys::fs::openFileForWrite(path, descriptor, llvm::sys::fs::CD_OpenExisting,
                                            llvm::sys::fs::OF_Append));
      meanwhile();
      write_and_close(descriptor, text);
    }
  } catch (const std::system_error& error) {
    throw ir::InputError({}, "cannot write the output: " + error.code().message(), path);
  }
}

}  // namespace

void write_standard_output(std::string_view text) {
  try {
    write_and_close(STDOUT_FILENO, text);
  } catch (const std::system_error& error) {
    throw ir::InputError({}, "cannot write the output: " + error.code().message(), "<stdout>");
  }
}

void write_file(const std::string& path, std::string_view text) { write_files({{path, text}}); }

void write_files(const std::vector<std::pair<std::string, std::string_view>>& files) {
  if (files.empty()) return;
  write(files[0].first, files[0].second, [&] { write_files({files.begin() + 1, files.end()}); });
}

}  // namespace stencilcc::cli
