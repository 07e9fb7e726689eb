// How elements get from one distribution to another.
//
// A change of distribution, a broadcast, a transpose, a reshape and a slice are
// one thing here: element x of the result is element `base + x . strides` of
// the flattened source. Transposing a 2x3 tile has strides (1,3); repeating a
// row has (0,1). Mixed radices have no common refinement in general (6 is 2x3
// and 3x2), so the movement is classified from tables, which tiles are small
// enough for.

#ifndef TILEJIT_LAYOUT_MOVEMENT_H
#define TILEJIT_LAYOUT_MOVEMENT_H

#include "tilejit/Distribution.h"

namespace tilejit {

struct SourceMap {
  int64_t base = 0;
  Indices strides;
};

struct Movement {
  enum class Kind : uint8_t {
    /// Every thread has its elements already, in the same registers.
    Rename,
    /// Every thread has them, but which registers depends on the thread.
    Select,
    /// Every subgroup has them.
    Shuffle,
    /// They cross subgroups, or would take too many shuffles.
    Shared,
  };
  Kind kind = Kind::Rename;
  /// For each register of the result, the source registers that some thread
  /// takes it from. Empty for Shared.
  std::vector<Indices> sources;
};

/// Both distributions have the same number of threads. Where the source has
/// replicas, a thread reads the one that it is part of.
Movement planMovement(const Distribution &source, const Distribution &result,
                      const SourceMap &map, int64_t subgroupSize);

} // namespace tilejit

#endif // TILEJIT_LAYOUT_MOVEMENT_H
