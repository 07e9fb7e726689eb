#ifndef TILEJIT_LAYOUT_REDUCTION_H
#define TILEJIT_LAYOUT_REDUCTION_H

#include "tilejit/Distribution.h"

namespace tilejit {

/// How the threads along an axis combine what each has folded by itself.
struct Reduction {
  /// Lanes whose numbers differ in one of these bits combine by a shuffle.
  Indices laneMasks;
  /// The rest of the axis's thread digits; they meet in shared memory.
  std::vector<Digit> sharedDigits;

  /// How many partial results of each element pass through shared memory.
  int64_t getSharedCount() const;
};

Reduction planReduction(const Distribution &source, int axis,
                        int64_t subgroupSize);

} // namespace tilejit

#endif // TILEJIT_LAYOUT_REDUCTION_H
