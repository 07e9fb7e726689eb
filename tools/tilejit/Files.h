// Reading, writing and printing, with every failure as a value.

#ifndef TILEJIT_TOOLS_FILES_H
#define TILEJIT_TOOLS_FILES_H

#include "Support/Errors.h"

#include "llvm/Support/JSON.h"

#include <cstdio>
#include <initializer_list>
#include <memory>

namespace tilejit {

/// A file or a pipe, read from its start.
class InputFile {
public:
  static Result<InputFile> open(const std::string &path);
  /// The next `limit` bytes, or all that are left. Memory grows with what is
  /// found, so `limit` may come from the file itself.
  Result<std::string> read(size_t limit);

private:
  InputFile(std::FILE *file, std::string path);
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file;
  std::string path;
};

/// Refuses a file far larger than any source or list.
Result<std::string> readTextFile(const std::string &path);

/// Files that are written aside and renamed into place together, so that a
/// failure leaves the old ones as they were. A pipe or a device is written
/// directly.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  Status add(const std::string &path,
             std::initializer_list<std::string_view> parts);
  Status commit();

private:
  struct Pending {
    std::string aside;
    std::string target;
  };
  std::error_code writeAside(const std::string &path,
                             std::initializer_list<std::string_view> parts);
  std::vector<Pending> pending;
};

/// The same for one file.
Status writeFile(const std::string &path,
                 std::initializer_list<std::string_view> parts);

/// Indented, with a final newline.
std::string formatJson(const llvm::json::Value &value);

/// Makes a failed write an error and not a signal. Call it before any file is
/// opened.
void guardStandardStreams();

Status writeStandardOutput(std::string_view text);

template <typename... Args>
Status print(fmt::format_string<Args...> format, Args &&...args) {
  return writeStandardOutput(fmt::format(format, std::forward<Args>(args)...));
}

/// Writes `tilejit: SEVERITY: MESSAGE` to standard error, without allocating.
void printDiagnostic(const char *severity, std::string_view message);

} // namespace tilejit

#endif // TILEJIT_TOOLS_FILES_H
