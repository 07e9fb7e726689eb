// A kernel's arguments in host memory, and running it on them.

#ifndef TILEJIT_TOOLS_ARGUMENTS_H
#define TILEJIT_TOOLS_ARGUMENTS_H

#include "Array.h"
#include "tilejit/Kernel.h"

namespace tilejit {

/// Arguments that share an array are the same memory on the device too.
using HostArgument = std::variant<std::shared_ptr<Array>, int64_t, double>;

inline bool isOnlyWritten(const ArgumentInfo &info) {
  return info.isWritten && !info.isRead;
}

/// Null for a scalar.
Array *getArray(const HostArgument &argument);

/// As Kernel::prepare takes them, with null pointers.
std::vector<Argument> getExamples(std::span<const HostArgument> arguments);

/// Whether all of `text` is a decimal number, an infinity or a NaN.
bool isNumber(std::string_view text);
Result<HostArgument> parseScalar(const ArgumentInfo &info,
                                 std::string_view text);

/// Uploads the arrays, runs the kernel, and downloads those that it writes.
Status runOnArrays(const Device &device, const Kernel &kernel,
                   std::span<const ArgumentInfo> infos,
                   std::span<const HostArgument> arguments);

} // namespace tilejit

#endif // TILEJIT_TOOLS_ARGUMENTS_H
