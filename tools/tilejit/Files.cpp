#include "Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

using namespace tilejit;
namespace fs = llvm::sys::fs;

static constexpr size_t kFirstReadBytes = 1 << 16;
static constexpr size_t kMaxTextBytes = 64 << 20;

static Error describeReadFailure(const std::string &path) {
  return invalidArgument("cannot read '{}': {}", path, std::strerror(errno));
}

InputFile::InputFile(std::FILE *file, std::string path)
    : file(file, std::fclose), path(std::move(path)) {}

Result<InputFile> InputFile::open(const std::string &path) {
  std::FILE *file = std::fopen(path.c_str(), "rb");
  if (!file)
    return describeReadFailure(path);
  return InputFile(file, path);
}

Result<std::string> InputFile::read(size_t limit) {
  // A pipe has no size. One more byte finds a file's end.
  uint64_t fileBytes = 0;
  size_t first = fs::file_size(path, fileBytes)
                     ? kFirstReadBytes
                     : std::max<size_t>(fileBytes + 1, kFirstReadBytes);
  std::string bytes;
  while (bytes.size() < limit && !std::feof(file.get())) {
    size_t size = bytes.size();
    bytes.resize(std::min(limit, std::max(2 * size, first)));
    size += std::fread(&bytes[size], 1, bytes.size() - size, file.get());
    if (std::ferror(file.get()))
      return describeReadFailure(path);
    bytes.resize(size);
  }
  return bytes;
}

Result<std::string> tilejit::readTextFile(const std::string &path) {
  TILEJIT_ASSIGN(file, InputFile::open(path));
  TILEJIT_ASSIGN(text, file.read(kMaxTextBytes + 1));
  if (text.size() > kMaxTextBytes)
    return invalidArgument("'{}' is larger than the limit of {} MiB", path,
                           kMaxTextBytes >> 20);
  return std::move(text);
}

static std::error_code
writeDirectly(const std::string &path,
              std::initializer_list<std::string_view> parts) {
  int descriptor = -1;
  if (std::error_code error = fs::openFileForWrite(path, descriptor))
    return error;
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  for (std::string_view part : parts)
    stream << part;
  stream.close();
  std::error_code error = stream.error();
  // A stream that is destroyed with an error ends the process.
  stream.clear_error();
  return error;
}

static Error describeWriteFailure(const std::string &path,
                                  std::error_code error) {
  return invalidArgument("cannot write '{}': {}", path, error.message());
}

OutputFiles::~OutputFiles() {
  for (const Pending &file : pending)
    std::remove(file.aside.c_str());
}

std::error_code
OutputFiles::writeAside(const std::string &path,
                        std::initializer_list<std::string_view> parts) {
  // A rename alone would replace a link, and ignore the file's permissions.
  llvm::SmallString<256> target;
  bool exists = !fs::real_path(path, target);
  if (!exists)
    target = path;
  else if (std::error_code error = fs::access(target, fs::AccessMode::Write))
    return error;

  std::string aside = fmt::format("{}.{:x}.tmp", target.c_str(),
                                  llvm::sys::Process::GetRandomNumber());
  pending.push_back({aside, target.c_str()});
  std::error_code error = writeDirectly(aside, parts);
  if (auto permissions = fs::getPermissions(target); permissions && !error)
    error = fs::setPermissions(aside, *permissions);
  return error;
}

Status OutputFiles::add(const std::string &path,
                        std::initializer_list<std::string_view> parts) {
  bool isSpecial = fs::exists(path) && !fs::is_regular_file(path);
  if (std::error_code error =
          isSpecial ? writeDirectly(path, parts) : writeAside(path, parts))
    return describeWriteFailure(path, error);
  return Success();
}

Status OutputFiles::commit() {
  for (; !pending.empty(); pending.pop_back())
    if (std::error_code error =
            fs::rename(pending.back().aside, pending.back().target))
      return describeWriteFailure(pending.back().target, error);
  return Success();
}

Status tilejit::writeFile(const std::string &path,
                          std::initializer_list<std::string_view> parts) {
  OutputFiles files;
  TILEJIT_TRY(files.add(path, parts));
  return files.commit();
}

std::string tilejit::formatJson(const llvm::json::Value &value) {
  return llvm::formatv("{0:2}\n", value);
}

void tilejit::guardStandardStreams() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // The next file opened would take a closed stream's number, and its output.
  // A read-only file in that place makes each write fail instead.
  for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDONLY);
}

Status tilejit::writeStandardOutput(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
      std::fflush(stdout) != 0)
    return invalidArgument("cannot write to standard output: {}",
                           std::strerror(errno));
  return Success();
}

void tilejit::printDiagnostic(const char *severity, std::string_view message) {
  std::fprintf(stderr, "tilejit: %s: %.*s\n", severity,
               static_cast<int>(message.size()), message.data());
}
