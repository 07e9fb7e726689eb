#include "Bench/KernelCase.h"

#include "Support/Errors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace tilejit;

/// Such as a norm's epsilon.
static constexpr double kDefaultFloat = 1e-5;
/// A first, a middle and a last.
static constexpr int64_t kLeastCutLength = 3;
/// Lengths that differ by a multiple of this give the same alignment.
static constexpr int64_t kAlignElements = 16;

/// `source` is a copy, so the size stays open in the kernel that is timed.
Status KernelCase::setSize(KernelSource source, const std::string &name,
                           const std::string &value) {
  if (!source.parameters.emplace(name, value).second)
    return invalidArgument("{} is set by both -D and a case", name);
  if (int64_t size = 0;
      llvm::StringRef(value).getAsInteger(10, size) || size < 1)
    return invalidArgument("size {} must be a positive integer, not '{}'", name,
                           value);
  TILEJIT_ASSIGN(fixed, describeArguments(source));
  std::vector<Axis> axes;
  for (auto [argument, info] : llvm::enumerate(infos))
    for (auto [number, length] : llvm::enumerate(info.shape))
      if (length < 0 && fixed[argument].shape[number] >= 0) {
        length = fixed[argument].shape[number];
        axes.push_back({argument, number});
      }
  if (axes.empty())
    return invalidArgument("{} is not a run-time size; set it with -D", name);
  if (firstAxes.empty())
    firstAxes = axes;
  return Success();
}

Status KernelCase::finish() {
  for (const ArgumentInfo &info : infos) {
    if (auto open = llvm::find(info.shape, -1); open != info.shape.end())
      return invalidArgument("'{}' gives no length for axis {} of '{}'", text,
                             open - info.shape.begin(), info.name);
    if (info.isView || scalars.contains(info.name))
      continue;
    if (!isFloat(info.type))
      return invalidArgument("'{}' gives no value for the integer '{}'", text,
                             info.name);
    scalars[info.name] = kDefaultFloat;
  }
  return Success();
}

Result<KernelCase> KernelCase::parse(const KernelSource &source,
                                     std::string_view text) {
  TILEJIT_ASSIGN(open, describeArguments(source));
  KernelCase parsed;
  parsed.text = text;
  parsed.infos = open;
  std::vector<llvm::StringRef> names;
  for (llvm::StringRef word : llvm::split(text, ',')) {
    auto [name, value] = word.trim().split('=');
    if (name.empty() || value.empty() || llvm::is_contained(names, name))
      return invalidArgument("expected a case that names each size once, such "
                             "as M=4096,N=1000, not '{}'",
                             text.substr(0, 80));
    names.push_back(name);
    auto info = std::ranges::find(open, name.str(), &ArgumentInfo::name);
    if (info == open.end() || info->isView) {
      TILEJIT_TRY(parsed.setSize(source, name.str(), value.str()));
      continue;
    }
    TILEJIT_ASSIGN(scalar, parseScalar(*info, value));
    parsed.scalars[info->name] = scalar;
  }
  TILEJIT_TRY(parsed.finish());
  return parsed;
}

std::vector<HostArgument> KernelCase::makeArguments() const {
  std::vector<HostArgument> arguments;
  for (const ArgumentInfo &info : infos)
    arguments.push_back(
        info.isView ? std::make_shared<Array>(Array{info.type, info.shape})
                    : scalars.at(info.name));
  return arguments;
}

KernelCase KernelCase::cutDown(double elementCount) const {
  if (firstAxes.empty())
    return *this;
  double total = 1;
  for (const ArgumentInfo &info : infos)
    total += countBytes(info.type, info.shape) / getByteWidth(info.type);
  int64_t length = infos[firstAxes[0].argument].shape[firstAxes[0].number];
  auto least = static_cast<int64_t>(
      std::min<double>(length, std::max<double>(length * elementCount / total,
                                                kLeastCutLength)));
  bool setsAlignment = llvm::any_of(firstAxes, [&](const Axis &axis) {
    return axis.number > 0 || infos[axis.argument].shape.size() == 1;
  });
  int64_t kept =
      least + (setsAlignment ? (length - least) % kAlignElements : 0);
  KernelCase cut = *this;
  for (const Axis &axis : firstAxes)
    cut.infos[axis.argument].shape[axis.number] = kept;
  return cut;
}
