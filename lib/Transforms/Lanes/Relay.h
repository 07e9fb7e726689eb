#ifndef TILEJIT_TRANSFORMS_LANES_RELAY_H
#define TILEJIT_TRANSFORMS_LANES_RELAY_H

#include "Transforms/Lanes/LaneBuilder.h"

namespace mlir::tile {

/// A work tile's number, and a run of its steps.
struct Leg {
  Value tile;
  Value first;
  Value last;
};

/// Builds the loop over the legs of `worker`, and leaves the builder in it. A
/// leg that starts after step 0 follows one of the worker before.
Leg enterRelay(LaneBuilder &b, Value worker, Value workers, Value tiles,
               Value steps);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_LANES_RELAY_H
