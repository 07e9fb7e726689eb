// TMA takes windows, and cannot zero a page's rows past a sequence's end. So
// gathered rows travel by `cp.async`, from warps that do nothing else and run
// ahead into the next work tile. They are as many as the consumers, so that the
// coordinates keep their distributions.

#include "Target/PTX/LeaveRunning.h"
#include "Target/PTX/Roles.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Simplify.h"
#include "Transforms/Slices.h"
#include "Transforms/StageOperands.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

struct Rows {
  GatherOp gather;
  /// The gather's result, or its transpose if only products read that.
  Value tile;
  SharedType type;
  Value buffers;
};

} // namespace

static bool isOnlyMultiplied(Value tile) {
  return llvm::all_of(tile.getUses(), [](OpOperand &use) {
    auto mma = dyn_cast<MmaOp>(use.getOwner());
    return mma && mma.getInstruction() && use.getOperandNumber() < 2;
  });
}

/// Fills in `rows`, or says why they cannot be copied.
static StringRef findBuffer(scf::ForOp loop, Rows &rows) {
  GatherOp gather = rows.gather;
  ViewType view = gather.getView().getType();
  const Distribution &layout = getDistribution(gather);
  Line line = findLine(view, gather.getCoordinates(), layout.getRank());
  if (line.size * getByteWidth(view.getElementType()) !=
      tilejit::kMaxAlignBytes)
    return "they are not known to be contiguous and aligned to 16 bytes";
  if (getThreadRun(layout, line.axis) % line.size != 0 ||
      layout.getReplicaCount() > 1)
    return "they are too few for 16 bytes in each thread";
  if (gather.getFill() ||
      !canProduce(getProducerInputs(loop, gather.getCoordinates()),
                  cast<ForTilesOp>(loop->getParentOp()),
                  /*hasTiles=*/true))
    return "they have a fill, or their coordinates are not plain arithmetic";
  rows.tile = gather;
  if (auto transpose = gather->hasOneUse()
                           ? dyn_cast<TransposeOp>(*gather->user_begin())
                           : nullptr;
      transpose && isOnlyMultiplied(transpose)) {
    rows.tile = transpose;
    line.axis = static_cast<int>(transpose.getOrder()[line.axis]);
  }
  rows.type = getSwizzledBuffer(cast<TileType>(rows.tile.getType()), line.axis);
  return rows.type ? "" : "they are not a multiple of 32 bytes";
}

static SmallVector<Rows> findRows(scf::ForOp loop) {
  SmallVector<Rows> found;
  for (GatherOp gather : loop.getOps<GatherOp>()) {
    if (!gather.getAhead() || gather.getType().getRank() != 2)
      continue;
    Rows rows{gather};
    if (StringRef reason = findBuffer(loop, rows); !reason.empty())
      emitRemark(gather.getLoc()) << "no ring for these rows: " << reason;
    else
      found.push_back(rows);
  }
  return found;
}

bool tile::gatherThroughRing(scf::ForOp loop) {
  constexpr int64_t kMostWarps = 16;
  PlanAttr plan = getPlan(loop);
  if (plan.getStages() < 2 || plan.getSubgroups() > kMostWarps ||
      plan.getSpread() > 1)
    return false;
  SmallVector<Rows> streams = findRows(loop);
  if (streams.empty())
    return false;
  emitRemark(loop.getLoc())
      << "producers gather " << streams.size() << " windows into a ring of "
      << plan.getStages() << " stages";

  Operation *work = loop->getParentOp();
  IndexBuilder b(work);
  for (Rows &rows : streams)
    rows.buffers = AllocSharedOp::create(b, rows.type, plan.getStages());
  Value ring = RingOp::create(b, plan.getStages(), /*gathered=*/true);
  IRMapping mapping;
  RolesOp roles = splitRoles(b, loop, plan.getSubgroups(), mapping);
  roles.setAllProduce(true);
  Value slot = RingAcquireOp::create(b, ring, /*bytes=*/0, /*more=*/Value());
  for (auto &[gather, tile, type, buffers] : streams)
    GatherAsyncOp::create(b, gather.getView(),
                          StageOp::create(b, buffers, slot),
                          recompute(b, gather.getCoordinates(), work, mapping));
  RingFillOp::create(b, ring, slot);
  // A thread must outlive its copies.
  b.setInsertionPointToEnd(&roles.getProducer().front());
  RingDrainOp::create(b, ring);

  b.setInsertionPointToStart(loop.getBody());
  slot = RingWaitOp::create(b, ring);
  for (auto &[gather, tile, type, buffers] : streams) {
    b.setInsertionPoint(gather);
    Value buffer = StageOp::create(b, buffers, slot);
    tile.replaceAllUsesWith(
        isOnlyMultiplied(tile)
            ? buffer
            : LoadSharedOp::create(b, tile.getType(), buffer));
  }
  b.setInsertionPoint(loop.getBody()->getTerminator());
  RingReleaseOp::create(b, ring);
  leaveLastRunning(loop);
  simplify(cast<KernelOp>(roles->getParentOp()));
  return true;
}
