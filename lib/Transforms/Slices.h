// Recomputing a value somewhere else: a step ahead, or in another role.

#ifndef TILEJIT_TRANSFORMS_SLICES_H
#define TILEJIT_TRANSFORMS_SLICES_H

#include "Tile/Dialect.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// The operations within `scope` that `values` depend on through operands, in
/// the order in which they stand.
SmallVector<Operation *> getInputs(ValueRange values, Operation *scope);

/// Whether any of `values` may change with `argument`, an index of a loop.
bool dependsOn(ValueRange values, BlockArgument argument);

/// Whether any one thread can compute `count` for any row of work tiles, as
/// `tile.row_extent` needs.
bool isRowExtent(Value count, ForTilesOp work);

/// Whether it is scalar arithmetic that no origin of `work` enters.
bool isSameInEveryTile(Value value, ForTilesOp work);

/// Clones the inputs that `mapping` lacks, and maps `values`.
SmallVector<Value> recompute(OpBuilder &builder, ValueRange values,
                             Operation *scope, IRMapping &mapping);

/// Moves the rest of the builder's block, which has no terminator, under a new
/// condition.
scf::IfOp moveRestUnder(ImplicitLocOpBuilder &builder, Value condition);

/// Copies each splat and iota within `scope` for each of its uses.
void copyCheapProducers(Operation *scope);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_SLICES_H
