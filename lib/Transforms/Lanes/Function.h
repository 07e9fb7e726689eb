// Lane-level functions, as each target's last conversion meets them.

#ifndef TILEJIT_TRANSFORMS_LANES_FUNCTION_H
#define TILEJIT_TRANSFORMS_LANES_FUNCTION_H

#include "Tile/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// On a barrier: the offset and size of the shared memory whose stores it waits
/// for, each byte of which is stored exactly once.
inline constexpr StringLiteral kExchangeAttrName = "tile.exchange";

struct LaunchShape {
  PlanAttr plan;
  /// With any that produce.
  int64_t threads = 0;
  int64_t sharedBytes = 0;
  int64_t clusterSize = 1;

  static LaunchShape get(KernelOp kernel);
  /// Removes the attributes, or reports that the function lacks them or was
  /// planned for the other kind of target.
  static FailureOr<LaunchShape> take(func::FuncOp function, bool isSpirv);
  void attachTo(func::FuncOp function) const;
};

/// The scalar or vector that one access to `types` moves, and its size.
Type getLineType(TypeRange types);
unsigned countBytes(TypeRange types);

/// Replaces each `tile` and `math` operation by what `lower` builds with
/// `builder`, and reports one for which it gives nothing.
LogicalResult replaceLaneOps(
    func::FuncOp function, ImplicitLocOpBuilder &builder,
    function_ref<std::optional<SmallVector<Value>>(Operation *)> lower);

/// Turns the module's `scf` into branches.
LogicalResult lowerControlFlow(ModuleOp module);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_LANES_FUNCTION_H
