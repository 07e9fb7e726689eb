// A `wgmma` may run on into the loop's next step. The ring's slot that it reads
// is then released a step later. Each function leaves alone a loop that it does
// not suit.

#ifndef TILEJIT_TARGET_PTX_LEAVERUNNING_H
#define TILEJIT_TARGET_PTX_LEAVERUNNING_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// For sums whose operands all come from one ring.
void leaveAllRunning(scf::ForOp loop);

/// For a chain of two products, whose second ends with the next step's first.
void leaveLastRunning(scf::ForOp loop);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_LEAVERUNNING_H
