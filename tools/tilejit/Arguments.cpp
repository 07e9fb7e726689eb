#include "Arguments.h"

#include "Support/Errors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <charconv>

using namespace tilejit;

Array *tilejit::getArray(const HostArgument &argument) {
  const auto *array = std::get_if<std::shared_ptr<Array>>(&argument);
  return array ? array->get() : nullptr;
}

static Argument getExample(const HostArgument &argument) {
  if (const Array *array = getArray(argument))
    return array->getView(nullptr);
  if (const auto *integer = std::get_if<int64_t>(&argument))
    return *integer;
  return std::get<double>(argument);
}

std::vector<Argument>
tilejit::getExamples(std::span<const HostArgument> arguments) {
  std::vector<Argument> examples;
  llvm::transform(arguments, std::back_inserter(examples), getExample);
  return examples;
}

template <typename Number>
static std::optional<Number> parseNumber(llvm::StringRef text) {
  text = text.trim();
  if (!text.starts_with("+-"))
    text.consume_front("+");
  Number number = 0;
  auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  if (status != std::errc() || end != text.end())
    return std::nullopt;
  return number;
}

bool tilejit::isNumber(std::string_view text) {
  return parseNumber<double>(text).has_value();
}

Result<HostArgument> tilejit::parseScalar(const ArgumentInfo &info,
                                          std::string_view text) {
  if (isFloat(info.type)) {
    if (std::optional<double> number = parseNumber<double>(text))
      return *number;
  } else if (std::optional<int64_t> number = parseNumber<int64_t>(text)) {
    return *number;
  }
  return invalidArgument("'{}' takes a number of type {}, not '{}'", info.name,
                         getName(info.type),
                         llvm::StringRef(text).trim().str());
}

Status tilejit::runOnArrays(const Device &device, const Kernel &kernel,
                            std::span<const ArgumentInfo> infos,
                            std::span<const HostArgument> arguments) {
  std::map<Array *, Buffer> buffers;
  std::vector<Argument> placed = getExamples(arguments);
  for (auto [argument, onDevice] : llvm::zip(arguments, placed)) {
    Array *array = getArray(argument);
    if (!array)
      continue;
    if (!buffers.contains(array)) {
      TILEJIT_ASSIGN(buffer, array->upload(device));
      buffers[array] = buffer;
    }
    onDevice = array->getView(buffers[array].data());
  }
  TILEJIT_TRY(kernel.run(placed));
  for (auto [argument, info] : llvm::zip(arguments, infos))
    if (Array *array = getArray(argument); info.isWritten)
      TILEJIT_TRY(array->download(buffers[array]));
  return Success();
}
