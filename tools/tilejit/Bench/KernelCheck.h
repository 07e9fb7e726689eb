// Checking a user's kernel against the interpreter.

#ifndef TILEJIT_TOOLS_BENCH_KERNELCHECK_H
#define TILEJIT_TOOLS_BENCH_KERNELCHECK_H

#include "Bench/KernelCase.h"

namespace tilejit {

/// What a view holds before a launch: NaN if it is only written, else random
/// elements.
std::string makeInitialBytes(const ArgumentInfo &info, size_t byteCount);

struct Agreement {
  /// The largest error over the largest value, in the worst view.
  double error = 0;
  /// Whether all that the interpreter left in the written views is finite.
  bool isFinite = true;
};

/// Runs `kernel`, which was prepared on `device` from `source` for `whole`, and
/// the interpreter, on as much of the case as that can do in a moment.
Result<Agreement> checkAgainstReference(const Device &device,
                                        const Kernel &kernel,
                                        const KernelSource &source,
                                        const KernelCase &whole);

} // namespace tilejit

#endif // TILEJIT_TOOLS_BENCH_KERNELCHECK_H
