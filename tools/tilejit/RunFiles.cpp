// The files decide the kernel's types and sizes, and the kernel decides what
// some of the files hold, so loading goes back and forth:
//
// 1. Read the files that exist.
// 2. Ask the kernel about its arguments, given the files that have a type.
// 3. Give untyped bytes their types, and ask again, now with their shapes.
// 4. Parse the scalars, and make the results that do not exist yet.

#include "RunFiles.h"

#include "Files.h"
#include "Npy.h"

#include <filesystem>
#include <fmt/ranges.h>

using namespace tilejit;
namespace fs = std::filesystem;

/// No typed file is read as this, so it marks a file of untyped bytes.
static constexpr DataType kUntyped = DataType::F8E4M3;

using Known = std::vector<std::optional<Argument>>;

static bool isSameFile(const std::string &left, const std::string &right) {
  std::error_code error;
  auto resolve = [&](const std::string &path) {
    fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? fs::path(path) : resolved;
  };
  return fs::equivalent(left, right, error) || resolve(left) == resolve(right);
}

/// The array of an earlier argument that names the same file, or null.
static std::shared_ptr<Array> findTwin(const RunFiles &files, size_t index) {
  for (size_t other = 0; other < index; ++other)
    if (getArray(files.arguments[other]) &&
        isSameFile(files.words[other], files.words[index]))
      return std::get<std::shared_ptr<Array>>(files.arguments[other]);
  return nullptr;
}

static Status readExisting(RunFiles &files) {
  for (auto [index, word] : llvm::enumerate(files.words)) {
    std::error_code error;
    if (isNumber(word) || (!fs::exists(word, error) && !error))
      continue;
    std::shared_ptr<Array> array = findTwin(files, index);
    if (!array) {
      TILEJIT_ASSIGN(read, readNpy(word, kUntyped));
      if (read.shape.empty() || std::ssize(read.shape) > kMaxRank)
        return invalidArgument("'{}' has {} axes, and a view has 1 to {}", word,
                               read.shape.size(), kMaxRank);
      array = std::make_shared<Array>(std::move(read));
    }
    files.arguments[index] = array;
  }
  return Success();
}

/// For a view whose word names no file.
static Error describeMissing(const std::string &path,
                             const ArgumentInfo &info) {
  if (isNumber(path))
    return invalidArgument("'{}' takes a .npy file, not the number {}",
                           info.name, llvm::StringRef(path).trim().str());
  return invalidArgument("'{}' does not exist, and the kernel reads it as '{}'",
                         path, info.name);
}

/// A mistyped path leaves a type parameter open, and the kernel's complaint
/// about that would hide the cause.
static Status blameMissingInput(const KernelSource &source,
                                const RunFiles &files, Known known) {
  for (std::optional<Argument> &argument : known)
    if (!argument)
      argument = View::matrix(nullptr, DataType::F32, 1, 1);
  if (auto infos = describeArguments(source, known))
    for (auto [word, info, argument] :
         llvm::zip(files.words, *infos, files.arguments))
      if (info.isRead && !getArray(argument))
        return describeMissing(word, info);
  return Success();
}

static Status describe(const KernelSource &source, RunFiles &files,
                       bool areTypesSettled) {
  Known known;
  for (const HostArgument &argument : files.arguments) {
    const Array *array = getArray(argument);
    known.emplace_back();
    if (array && (areTypesSettled || array->type != kUntyped))
      known.back() = array->getView(nullptr);
  }
  Result<std::vector<ArgumentInfo>> infos = describeArguments(source, known);
  if (!infos) {
    TILEJIT_TRY(blameMissingInput(source, files, known));
    return infos.error();
  }
  if (infos->size() != known.size())
    return invalidArgument("the kernel takes {} arguments, but was given {}",
                           infos->size(), known.size());
  files.infos = *infos;
  return Success();
}

static Status settleTypes(RunFiles &files) {
  for (auto [word, info, argument] :
       llvm::zip(files.words, files.infos, files.arguments)) {
    Array *array = getArray(argument);
    if (!array || array->type != kUntyped || !info.isView)
      continue;
    if (getByteWidth(info.type) != 1)
      return invalidArgument("'{}' holds untyped bytes, but '{}' must hold {}",
                             word, info.name, getName(info.type));
    array->type = info.type;
  }
  return Success();
}

static std::string formatType(DataType type, std::span<const int64_t> shape) {
  std::string text;
  for (int64_t length : shape)
    text += length < 0 ? "?x" : fmt::format("{}x", length);
  return text.append(getName(type));
}

/// Nothing tells an old result from an input given in the wrong place.
static Status checkReplaceable(const std::string &path,
                               const ArgumentInfo &info, const Array &array) {
  if (array.type == info.type && array.shape == info.shape)
    return Success();
  return invalidArgument("'{}' holds {}, but the kernel writes {} to '{}'; "
                         "remove the file if it is an old result",
                         path, formatType(array.type, array.shape),
                         formatType(info.type, info.shape), info.name);
}

static Result<HostArgument> makeZeros(const std::string &path,
                                      const ArgumentInfo &info) {
  if (auto open = llvm::find(info.shape, -1); open != info.shape.end())
    return invalidArgument(
        "'{}' does not exist, and no other argument decides axis {} of '{}' "
        "({}); set its size with -D NAME=VALUE, or make the file first",
        path, open - info.shape.begin(), info.name,
        formatType(info.type, info.shape));
  double byteCount = countBytes(info.type, info.shape);
  // Twice over, since the device's memory may be the host's.
  TILEJIT_TRY(checkHostMemory(fmt::format("'{}'", path), 2 * byteCount));
  return std::make_shared<Array>(
      Array{info.type, info.shape, std::string(byteCount, 0)});
}

static Result<HostArgument> complete(const RunFiles &files, size_t index) {
  const std::string &word = files.words[index];
  const ArgumentInfo &info = files.infos[index];
  if (!info.isView)
    return parseScalar(info, word);
  if (const Array *array = getArray(files.arguments[index])) {
    if (isOnlyWritten(info))
      TILEJIT_TRY(checkReplaceable(word, info, *array));
    if (array->shape.size() != info.shape.size())
      return invalidArgument("'{}' has {} axes, but '{}' must have {}", word,
                             array->shape.size(), info.name, info.shape.size());
    return files.arguments[index];
  }
  if (isNumber(word) || !isOnlyWritten(info))
    return describeMissing(word, info);
  if (std::shared_ptr<Array> twin = findTwin(files, index))
    return twin;
  return makeZeros(word, info);
}

Result<RunFiles> RunFiles::load(const KernelSource &source,
                                std::span<const std::string> words) {
  RunFiles files{{words.begin(), words.end()}};
  files.arguments.resize(words.size());
  TILEJIT_TRY(readExisting(files));
  TILEJIT_TRY(describe(source, files, /*areTypesSettled=*/false));
  TILEJIT_TRY(settleTypes(files));
  TILEJIT_TRY(describe(source, files, /*areTypesSettled=*/true));
  for (size_t index = 0; index < words.size(); ++index) {
    TILEJIT_ASSIGN(argument, complete(files, index));
    files.arguments[index] = argument;
  }
  return files;
}

Status RunFiles::save() const {
  OutputFiles outputs;
  for (auto [word, info, argument] : llvm::zip(words, infos, arguments))
    if (const Array *array = getArray(argument); info.isWritten)
      TILEJIT_TRY(outputs.add(word, {formatNpyHeader(*array), array->bytes}));
  return outputs.commit();
}
