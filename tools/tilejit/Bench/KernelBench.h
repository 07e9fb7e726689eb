// Checking and timing a user's kernel, beside a copy of as many bytes.

#ifndef TILEJIT_TOOLS_BENCH_KERNELBENCH_H
#define TILEJIT_TOOLS_BENCH_KERNELBENCH_H

#include "Bench/KernelCase.h"
#include "Bench/Race.h"

namespace tilejit {

/// What all the cases of a run have in common.
struct KernelBench {
  Device device;
  Timer &timer;
  KernelSource source;
  std::vector<PlanOptions> plans;

  Result<Measurements> measure(const KernelCase &sizes) const;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_BENCH_KERNELBENCH_H
