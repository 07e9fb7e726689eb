// A product reads whole rows of one operand and whole columns of the other, so
// both go through shared memory, where any thread can reach any element.

#include "Transforms/StageOperands.h"

#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STAGEOPERANDSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static SharedType getBuffer(TileType tile, int64_t axis, int64_t swizzle,
                            int64_t pad) {
  MLIRContext *context = tile.getContext();
  return SharedType::get(context, tile.getDims(), tile.getElementType(),
                         SharedLayoutAttr::get(context, axis, swizzle, pad));
}

SharedType tile::getPaddedBuffer(TileType tile, int64_t axis) {
  return getBuffer(tile, axis, 0,
                   tilejit::kMaxAlignBytes /
                       getByteWidth(tile.getElementType()));
}

void tile::stageOperand(OpOperand &operand, SharedType type) {
  Operation *user = operand.getOwner();
  ImplicitLocOpBuilder b(user->getLoc(), user);
  if (auto loop = dyn_cast<scf::ForOp>(user->getParentOp())) {
    if (loop.isDefinedOutsideOfLoop(operand.get()))
      b.setInsertionPoint(loop);
    // Staged at once, it frees its registers and shares an earlier barrier.
    else if (user != *loop.getOps<MmaOp>().begin())
      b.setInsertionPointAfterValue(operand.get());
  }
  Value buffer = AllocSharedOp::create(b, type, 1);
  StoreSharedOp::create(b, operand.get(), buffer);
  operand.set(buffer);
}

SharedType tile::getSwizzledBuffer(TileType tile, int64_t axis) {
  Indices shape = tile.getShape();
  for (int64_t swizzle : {128, 64, 32})
    if (shape[axis] * getByteWidth(tile.getElementType()) % swizzle == 0 &&
        shape[1 - axis] % 8 == 0)
      return getBuffer(tile, axis, swizzle, 0);
  return {};
}

static SharedType chooseBuffer(MmaOp mma, Value operand, int depthAxis) {
  auto tile = cast<TileType>(operand.getType());
  if (mma.getInstruction()) {
    // Matrix instructions read halves either way round, so keep the stores
    // wide.
    int axis =
        sumsFp8InF32(mma) ? depthAxis : getFastAxis(getDistribution(operand));
    for (int candidate : {axis, depthAxis})
      if (SharedType buffer = getSwizzledBuffer(tile, candidate))
        return buffer;
    return getPaddedBuffer(tile, depthAxis);
  }
  // Each step of k reads one line.
  return getPaddedBuffer(tile, 1 - depthAxis);
}

namespace {

struct StageOperandsPass
    : tile::impl::StageOperandsPassBase<StageOperandsPass> {
  void runOnOperation() override {
    if (failed(verifyPlanned(getOperation(), /*distributed=*/true)))
      return signalPassFailure();
    // Only DPAS takes its right operand from registers too.
    int mostInRegisters =
        isXe(getOperation().getPlanAttr().getTarget()) ? 2 : 1;
    getOperation().walk([&](MmaOp mma) {
      for (int index = mma.getFromRegisters() ? mostInRegisters : 0; index < 2;
           ++index)
        if (OpOperand &operand = mma->getOpOperand(index);
            isa<TileType>(operand.get().getType()))
          stageOperand(operand, chooseBuffer(mma, operand.get(), 1 - index));
    });
  }
};

} // namespace
