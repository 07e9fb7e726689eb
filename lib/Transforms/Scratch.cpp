#include "Transforms/Scratch.h"

#include "Layout/MixedRadix.h"
#include "Plan/Signature.h"
#include "Support/Arithmetic.h"
#include "Tile/Scalar.h"
#include "Transforms/KernelQueries.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using tilejit::product;

tilejit::Movement tile::getMovement(RearrangeOpInterface op) {
  const Distribution &source = getDistribution(op->getOperand(0));
  return planMovement(
      source, getDistribution(op->getResult(0)),
      op.getSourceMap(tilejit::getPlaceValues(source.getShape())),
      getPlan(op).getSubgroupSize());
}

Indices tile::getScratchStrides(RearrangeOpInterface op) {
  Type source = op->getOperand(0).getType();
  Indices shape = getShape(source);
  // Rows that fill whole rounds of the 32 banks would put a column in one bank.
  constexpr int64_t kBankRoundBytes = 128;
  constexpr int64_t kBankBytes = 4;
  int64_t width = getByteWidth(getElementType(source));
  if (shape.size() > 1 && !isa<ReshapeOp>(op) &&
      shape.back() * width % (kBankRoundBytes / 2) == 0)
    shape.back() += std::max<int64_t>(kBankBytes / width, 1);
  return tilejit::getPlaceValues(shape);
}

tilejit::Reduction tile::getReduction(ReduceOp op) {
  return planReduction(getDistribution(op.getSource()),
                       static_cast<int>(op.getAxis()),
                       getPlan(op).getSubgroupSize());
}

int64_t tile::getParcelBytes(ValueRange tiles) {
  int64_t bytes = 0;
  for (Value tile : tiles)
    bytes += tilejit::roundUp(4 * getDistribution(tile).getRegisterCount(),
                              tilejit::kMaxAlignBytes);
  constexpr int64_t kLanes = 32;
  return bytes * kLanes;
}

int64_t tile::countMergers(PlanAttr plan) {
  return tilejit::ceilDiv(plan.getSubgroups(), plan.getPoolSize());
}

int64_t tile::getSharedBytes(Operation *op) {
  return llvm::TypeSwitch<Operation *, int64_t>(op)
      .Case([](AllocSharedOp alloc) {
        return alloc.getCount() * alloc.getType().getByteCount();
      })
      // Each slot has a barrier for "full" and one for "free".
      .Case([](RingOp ring) { return 2 * ring.getSlots() * sizeof(uint64_t); })
      .Case([](PoolOp pool) {
        return countMergers(getPlan(pool)) * sizeof(uint64_t);
      })
      .Case([](PoolSendOp send) {
        PlanAttr plan = getPlan(send);
        return countMergers(plan) * plan.getPoolSize() *
               getParcelBytes(send.getValues());
      })
      .Case([](RearrangeOpInterface rearrange) -> int64_t {
        if (getMovement(rearrange).kind != tilejit::Movement::Kind::Shared)
          return 0;
        Type source = rearrange->getOperand(0).getType();
        return getScratchStrides(rearrange).front() * getShape(source).front() *
               getByteWidth(getElementType(source));
      })
      .Case([](ReduceOp reduce) -> int64_t {
        int64_t parts = getReduction(reduce).getSharedCount();
        if (parts == 1)
          return 0;
        return parts * product(getShape(reduce.getType())) *
               getByteWidth(getComputeType(getElementType(reduce.getType())));
      })
      // Atomics may change an element between two replicas' reads, so one reads
      // and tells the others what it found.
      .Case<AtomicOp, LoadOp, GatherOp>([](auto access) -> int64_t {
        if (access.use_empty() ||
            llvm::none_of(access.getView().getUsers(),
                          llvm::IsaPred<AtomicOp>) ||
            getDistribution(access, getPlan(access)).getReplicaCount() == 1)
          return 0;
        return product(getShape(access.getType())) *
               getByteWidth(getElementType(access.getType()));
      })
      .Default(int64_t{0});
}

int64_t tile::getSharedOffset(Operation *op) {
  auto offset = op->getAttrOfType<IntegerAttr>(kOffsetAttrName);
  return offset ? offset.getInt() : 0;
}

AllocSharedOp tile::getAllocation(Value buffer) {
  if (auto stage = buffer.getDefiningOp<StageOp>())
    buffer = stage.getBuffers();
  return buffer.getDefiningOp<AllocSharedOp>();
}

LogicalResult tile::verifyAllocated(KernelOp kernel) {
  if (failed(verifyPlanned(kernel, /*distributed=*/true)) ||
      failed(verifyNoIterators(kernel)))
    return failure();
  if (!kernel->hasAttrOfType<IntegerAttr>(kSharedBytesAttrName))
    return emitError(kernel.getLoc(), "run tile-allocate-shared first");
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands())
      if ((isa<SharedType>(operand.getType()) && !getAllocation(operand)) ||
          (isa<RingType>(operand.getType()) &&
           !operand.getDefiningOp<RingOp>()) ||
          (isa<ViewType>(operand.getType()) &&
           !isa<KernelOp>(operand.getParentBlock()->getParentOp())))
        return emitError(op->getLoc(),
                         "expected views, buffers and rings to "
                         "come straight from where they are made");
    return success();
  });
  return failure(result.wasInterrupted());
}
