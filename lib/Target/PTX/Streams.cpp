#include "Target/PTX/Streams.h"

#include "Plan/LaunchArgument.h"
#include "Plan/Plan.h"
#include "Target/PTX/PTX.h"
#include "Target/PTX/Roles.h"
#include "Target/PTX/StageResult.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/StageOperands.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

int64_t tile::countProducerWarps(scf::ForOp loop) {
  constexpr int64_t kFewRegisters = 32;
  PlanAttr plan = getPlan(loop);
  int64_t registers = 0;
  for (Value carried : loop.getResults())
    registers += getDistribution(carried, plan).getRegisterCount();
  return plan.getSubgroups() > kWarpsPerGroup && registers > kFewRegisters
             ? kWarpsPerGroup
             : 1;
}

/// Whether it reads a ring's buffers as they are.
static bool readsRing(Operation *op) {
  auto mma = dyn_cast<MmaOp>(op);
  return mma && (isWgmma(op) || (mma.getFromRegisters() &&
                                 mma.getA().getDefiningOp<DequantizeOp>()));
}

/// Fills in `stream`, or says why TMA cannot fetch its operand.
static StringRef findStream(scf::ForOp loop, Stream &stream) {
  auto transpose = stream.operand.getDefiningOp<TransposeOp>();
  Value window = transpose ? transpose.getSource() : stream.operand;
  LoadOp load = stream.load = window.getDefiningOp<LoadOp>();
  stream.isStill = load && load->getBlock() == loop->getBlock() &&
                   !isWritten(load.getView());
  if (!stream.isStill &&
      (!load || !load.getAhead() || load->getParentOp() != loop))
    return "it is not the window of one of the fold's iterators, over a view "
           "that is only read";
  if ((transpose && !window.hasOneUse()) ||
      llvm::any_of(stream.operand.getUsers(), [&](Operation *user) {
        return !(readsRing(user) || isa<DequantizeOp>(user)) ||
               user->getParentOp() != loop;
      }))
    return "its elements are needed in registers too";
  ViewType view = load.getView().getType();
  if (!suitsCopyEngine(view, load.getOrigin()))
    return "its lines are not known to be contiguous and aligned to 16 bytes";
  if (load.getFill() && !matchPattern(load.getFill(), m_PosZeroFloat()))
    return "its fill is not 0";
  if (load.getEnd() && getContiguousAxis(view, 2) != 1)
    return "'until' cuts its lines";
  if (!canProduce(getProducerInputs(loop, load.getOrigin()),
                  cast<ForTilesOp>(loop->getParentOp()), /*hasTiles=*/false))
    return "its origin is not plain scalar arithmetic";
  int axis = getContiguousAxis(view, 2);
  auto tile = cast<TileType>(stream.operand.getType());
  axis = transpose ? static_cast<int>(transpose.getOrder()[axis]) : axis;
  if (getBitWidth(tile.getElementType()) == 8 &&
      llvm::any_of(stream.operand.getUses(), [&](OpOperand &use) {
        return std::cmp_equal(use.getOperandNumber(), axis);
      }))
    return "its lines do not run along the depth, as those of fp8 must";
  stream.type = getSwizzledBuffer(tile, axis);
  stream.stretches =
      axis == 0 && getContiguousAxis(view, 2) == 1 && !load.getEnd() &&
      llvm::all_of(stream.operand.getUses(), [](OpOperand &use) {
        auto mma = dyn_cast<MmaOp>(use.getOwner());
        return mma && mma.getStretches() && use.getOperandNumber() == 1;
      });
  // Scales come in too few lines to swizzle, each of them one box wide.
  if (int64_t width = tile.getShape()[axis]; !stream.type && stream.isRead() &&
                                             width % 64 == 0 &&
                                             width <= kMaxBoxLines)
    stream.type = SharedType::get(
        tile.getContext(), tile.getDims(), tile.getElementType(),
        SharedLayoutAttr::get(tile.getContext(), axis, 0, 0));
  return stream.type ? "" : "its lines are not a multiple of 32 bytes";
}

SmallVector<Stream> tile::findStreams(scf::ForOp loop) {
  PlanAttr plan = getPlan(loop);
  // `ptxas` holds one instruction to what a thread starts with.
  int64_t registers = getRegisterLimit(
      plan.getTarget(),
      (plan.getSubgroups() + countProducerWarps(loop)) * kWarpSize);
  SmallVector<Stream> streams;
  for (MmaOp mma : llvm::make_filter_range(loop.getOps<MmaOp>(), readsRing)) {
    if (mma.getType().getShape()[1] / 2 + kWgmmaSpareRegisters > registers ||
        plan.getSubgroups() > 4 * kWarpsPerGroup) {
      emitRemark(mma.getLoc(), "no TMA: no registers are left for a producer");
      return {};
    }
    SmallVector<Value> operands{mma.getA(), mma.getB()};
    if (auto packed = mma.getA().getDefiningOp<DequantizeOp>())
      operands = {packed.getWords(), packed.getGroups(), mma.getB()};
    else if (mma.getFromRegisters())
      operands = {mma.getB()};
    for (Value operand : operands) {
      if (llvm::any_of(streams,
                       [&](Stream &known) { return known.operand == operand; }))
        continue;
      Stream stream{operand};
      // The store takes a tensor map too.
      StringRef reason = streams.size() + 1 < tilejit::kMaxTensorMaps
                             ? findStream(loop, stream)
                             : "no tensor map is left";
      if (!reason.empty())
        emitRemark(operand.getLoc()) << "no TMA for this operand: " << reason;
      else
        streams.push_back(stream);
    }
  }
  if (llvm::all_of(streams, std::mem_fn(&Stream::isStill)))
    return {};
  return streams;
}
