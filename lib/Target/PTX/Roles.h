// Giving a loop's reads to a producer that runs ahead of it.

#ifndef TILEJIT_TARGET_PTX_ROLES_H
#define TILEJIT_TARGET_PTX_ROLES_H

#include "Tile/Dialect.h"
#include "Transforms/IndexBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Makes the work loop around `loop` persistent and the consumers', and gives
/// the producer an empty copy of both loops. `b` then stands in that of `loop`.
RolesOp splitRoles(IndexBuilder &b, scf::ForOp loop, int64_t producerWarps,
                   IRMapping &mapping);

/// Starts the producer with another copy, of the first steps of its first tile.
/// That runs beside the kernel before, so it may only prefetch: the cache stays
/// coherent with what that still writes. `b` then stands in it.
void enterHeadStart(IndexBuilder &b, RolesOp roles, scf::ForOp loop,
                    IRMapping &mapping);

/// All that a producer needs, to read at `coordinates` in each step.
SmallVector<Value> getProducerInputs(scf::ForOp loop, ValueRange coordinates);

/// Whether a producer can compute `values` for itself, with tiles or without.
bool canProduce(ValueRange values, ForTilesOp work, bool hasTiles);

/// Has TMA bring the operands of the loop's products into a ring. False if it
/// can bring none.
bool copyThroughRing(scf::ForOp loop);

/// Has as many warps as compute gather the loop's rows into a ring. False if
/// there are none to gather.
bool gatherThroughRing(scf::ForOp loop);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_ROLES_H
