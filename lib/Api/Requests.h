// What preparing and compiling without a device have in common.

#ifndef TILEJIT_API_REQUESTS_H
#define TILEJIT_API_REQUESTS_H

#include "Jit/Jit.h"
#include "Support/Errors.h"

namespace tilejit {

/// It refers to `source`.
Result<jit::Request> makeRequest(const KernelSource &source,
                                 std::span<const Argument> arguments,
                                 Target target);

/// Typical ones if there are no arguments.
inline Result<Sizes> getSizes(const Signature &signature,
                              std::span<const Argument> arguments) {
  return arguments.empty() ? signature.getTypicalSizes()
                           : signature.bind(arguments);
}

/// jit::compile, and where the result came from.
Result<Artifact> compileArtifact(const KernelSource &source,
                                 const jit::Request &request,
                                 const PlanOptions &options, const Plan &plan,
                                 const Sizes &sizes,
                                 const DeviceDescription &device);

/// What `build` makes of the best plan that the device can hold.
template <typename Build>
std::invoke_result_t<Build, const Plan &>
planAndBuild(const KernelSummary &summary, const Sizes &sizes,
             const DeviceDescription &device, const PlanOptions &options,
             Build build) {
  TILEJIT_ASSIGN(plan, makePlan(summary, sizes, device, options));
  auto best = build(plan);
  if (best || best.error().code != ErrorCode::Unsupported)
    return best;
  for (int shrinks = 1; shrinks <= kMostShrinks; ++shrinks)
    if (Result<Plan> next = makePlan(summary, sizes, device, options, shrinks);
        next && next->str(summary) != std::exchange(plan, *next).str(summary))
      if (auto smaller = build(plan))
        return smaller;
  return best;
}

} // namespace tilejit

#endif // TILEJIT_API_REQUESTS_H
