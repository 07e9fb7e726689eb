#include "Bench/KernelCheck.h"

#include "Check/Elements.h"
#include "Support/Errors.h"

#include "llvm/ADT/STLExtras.h"

#include <fmt/ranges.h>

using namespace tilejit;

/// About a twentieth of a second for the interpreter, at ten operations each.
static constexpr double kCheckedElements = 200e3;

std::string tilejit::makeInitialBytes(const ArgumentInfo &info,
                                      size_t byteCount) {
  std::string bytes(byteCount, static_cast<char>(kNaNByte));
  if (info.isRead)
    RandomElements(info.type, std::hash<std::string>()(info.name))
        .fill(std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

static Result<std::vector<HostArgument>>
runCase(const Device &device, const Kernel &kernel, const KernelCase &sizes) {
  std::vector<HostArgument> arguments = sizes.makeArguments();
  for (auto [argument, info] : llvm::zip(arguments, sizes.getInfos()))
    if (Array *array = getArray(argument))
      array->bytes = makeInitialBytes(info, countBytes(info.type, info.shape));
  TILEJIT_TRY(runOnArrays(device, kernel, sizes.getInfos(), arguments));
  return arguments;
}

static Result<std::vector<HostArgument>> interpret(const KernelSource &source,
                                                   const std::string &plan,
                                                   const KernelCase &sizes) {
  TILEJIT_ASSIGN(device, Device::open("reference"));
  // A result may depend on its tiles' lengths. The rest of a plan is about one
  // device.
  TILEJIT_ASSIGN(pinned, parsePlanOptions(plan));
  TILEJIT_ASSIGN(kernel, Kernel::prepare(device, source,
                                         getExamples(sizes.makeArguments()),
                                         {.lengths = pinned.lengths}));
  return runCase(device, kernel, sizes);
}

static std::vector<double> widen(const Array &array) {
  std::vector<double> values(array.bytes.size() / getByteWidth(array.type));
  for (auto [index, value] : llvm::enumerate(values))
    value = loadElement(array.type, array.bytes.data(), index);
  return values;
}

Result<Agreement> tilejit::checkAgainstReference(const Device &device,
                                                 const Kernel &kernel,
                                                 const KernelSource &source,
                                                 const KernelCase &whole) {
  KernelCase cut = whole.cutDown(kCheckedElements);
  // First, since it reports a stray access that would bring a GPU down.
  TILEJIT_ASSIGN(expected, interpret(source, kernel.getPlan(), cut));
  TILEJIT_ASSIGN(found, runCase(device, kernel, cut));
  Agreement agreement;
  for (auto [info, ours, theirs] : llvm::zip(cut.getInfos(), found, expected)) {
    if (!info.isWritten)
      continue;
    const Array &right = *getArray(theirs);
    Result<double> error = compareElements(
        widen(*getArray(ours)), widen(right), getTolerance(info.type),
        [&](int64_t index) { return getCoordinates(index, right.shape); });
    if (!error)
      return makeError(error.error().code,
                       "wrong result in '{}' of shape {}: {}", info.name,
                       info.shape, error.error().message);
    agreement.error = std::max(agreement.error, *error);
    if (findNonFinite(info.type, std::as_bytes(std::span(right.bytes))))
      agreement.isFinite = false;
  }
  return agreement;
}
