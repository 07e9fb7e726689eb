// The parts of tile-ptx-select. Each replaces the operation that it is given.

#ifndef TILEJIT_TARGET_PTX_SELECT_H
#define TILEJIT_TARGET_PTX_SELECT_H

#include "Plan/Signature.h"
#include "Target/PTX/PtxBuilder.h"

namespace mlir::tile {

LogicalResult selectProduct(MmaOp op);
/// Leaves alone one that has no instruction of its own.
void selectConversion(ConvertOp op);
void selectDequantize(DequantizeOp op);
void selectClear(ClearLinesOp op);
void selectPrefetch(PrefetchAsyncOp op);
void selectWait(MmaWaitOp op);
/// With all the operations that use it.
void takeTurns(RolesOp roles);
void selectRing(RingOp op);
LogicalResult selectStore(StoreAsyncOp op);
void selectBaton(PassBatonOp op);
void selectBaton(TakeBatonOp op);
/// With all the operations that send to it and read from it.
LogicalResult selectPool(PoolOp op);

void keepRolled(Operation *loop);

/// For `ldmatrix` and `stmatrix`: where this lane's line of four 8x8 matrices
/// lies in a buffer. The first starts at `origin + offsets`; the second and
/// third lie `second` and `third` from it, and the fourth their sum.
Value getMatrixLineOffset(PtxBuilder &b, SharedType buffer, ValueRange origin,
                          const Indices &offsets, const Indices &second,
                          const Indices &third);

/// A window's origin as TMA takes it: the contiguous axis first, then the
/// others from last to first.
class Coordinates {
public:
  Coordinates(PtxBuilder &b, TensorMapOp map, ValueRange origin) : b(b) {
    int64_t contiguous = map.getView().getType().getContiguousAxis();
    for (int64_t axis = std::ssize(origin); axis-- > 0;)
      values.insert(
          axis == contiguous ? values.begin() : values.end(),
          b.clampToI32(origin[axis], 3 * tilejit::kAlignedExtentLimit / 2));
  }

  /// Appends those of one box to `inputs`, and returns their text.
  std::string append(Registers &inputs, Value line, auto along) const {
    size_t first = inputs.size();
    inputs.push_back(b.add(values[0], along));
    inputs.push_back(b.add(values[1], line));
    llvm::append_range(inputs, llvm::drop_begin(values, 2));
    return formatVector(first, values.size());
  }

private:
  PtxBuilder &b;
  SmallVector<Value> values;
};

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_SELECT_H
