// The distributions that the compiler picks when nothing else decides.

#ifndef TILEJIT_LAYOUT_BLOCKED_H
#define TILEJIT_LAYOUT_BLOCKED_H

#include "tilejit/Distribution.h"

namespace tilejit {

/// The owners of a distribution with two partitions.
inline constexpr int kSubgroupOwner = 0;
inline constexpr int kLaneOwner = 1;

struct Workgroup {
  int64_t subgroups = 1;
  int64_t subgroupSize = 1;
  int64_t getThreadCount() const { return subgroups * subgroupSize; }
};

/// For memory: neighbouring lanes hold neighbouring runs of up to `run`
/// elements along `fastAxis`. Subgroups take the other axes first, so that a
/// reduction along a row stays within one. Threads left over hold replicas.
Distribution getCoalesced(const Indices &shape, int fastAxis, int64_t run,
                          Workgroup workgroup);

/// For a matrix product by multiply-adds: each thread holds as square a part of
/// the result as it can, since it reads the part's rows and columns.
Distribution getSquare(const Indices &shape, Workgroup workgroup);

/// The axis along which a thread's last registers run, or else the lanes.
int getFastAxis(const Distribution &distribution);

/// The length of the aligned runs along `axis` that one thread holds.
int64_t getThreadRun(const Distribution &distribution, int axis);
/// The same for the threads of one subgroup together; with radices that are not
/// powers of two, a lower bound.
int64_t getSubgroupRun(const Distribution &distribution, int axis,
                       int64_t subgroupSize);

/// Registers in groups that are aligned runs along `axis`. The width is the
/// largest divisor of `maxWidth` that the distribution allows.
std::vector<Indices> groupRuns(const Distribution &distribution, int axis,
                               int64_t maxWidth);

} // namespace tilejit

#endif // TILEJIT_LAYOUT_BLOCKED_H
