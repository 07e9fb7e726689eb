// 1. Give each product the best instruction that its distribution allows.
// 2. On sm_90a, give the first loop that can have one a producer and a ring.

#include "Target/PTX/Fragments.h"
#include "Target/PTX/PTX.h"
#include "Target/PTX/Roles.h"
#include "Transforms/KernelQueries.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "Target/PTX/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The fence before a `wgmma` is dear among gathers or unpacking, and few
/// columns gain nothing from it.
static bool isTooThin(MmaOp mma) {
  constexpr int64_t kFewColumns = 32;
  int64_t columns = mma.getType().getShape()[1];
  if (sumsFp8InF32(mma))
    return false;
  if (mma.getA().getDefiningOp<DequantizeOp>())
    return columns == kFragmentColumns;
  return columns <= kFewColumns &&
         llvm::any_of(mma->getBlock()->getOps<GatherOp>(), isAhead);
}

static void chooseInstruction(MmaOp mma) {
  StringRef reason = explainNoInstruction(mma);
  std::optional<Fragments> fragments = Fragments::match(getDistribution(mma));
  if (reason.empty() && !fragments)
    reason = "the accumulator's distribution is not made of their fragments";
  if (reason.empty() && sumsFp8InF32(mma) && !fragments->fitsWarpgroups)
    reason =
        "fp8 needs 64 whole rows of up to 256 columns for each four subgroups";
  if (!fragments || !reason.empty()) {
    emitRemark(mma.getLoc()) << "no matrix instructions: " << reason;
    return;
  }
  bool isHopper = getPlan(mma).getTarget() == tilejit::Target::Sm90a;
  mma.setInstruction(isHopper && fragments->fitsWarpgroups && !isTooThin(mma)
                         ? kWgmma
                         : kMmaSync);
  mma.setFromRegisters(!sumsFp8InF32(mma) && holdsLeftOperand(mma) &&
                       (mma.getA().getDefiningOp<DequantizeOp>()
                            ? isHopper && fragments->fitsWarpgroups
                            : isChained(mma)));
  InFlightDiagnostic remark = emitRemark(mma.getLoc());
  remark << "multiplied by " << mma.getInstructionAttr().getValue();
  if (isHopper && !fragments->fitsWarpgroups)
    remark << "; wgmma needs 64 whole rows of up to 256 columns for each four "
              "subgroups";
}

namespace {

struct SchedulePass : tile::impl::SchedulePassBase<SchedulePass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(verifyPlanned(kernel, /*distributed=*/true)))
      return signalPassFailure();
    auto work = dyn_cast<ForTilesOp>(kernel.getBlock().back());
    if (!work)
      return;
    kernel.walk(chooseInstruction);
    if (kernel.getPlanAttr().getTarget() != tilejit::Target::Sm90a)
      return;
    for (scf::ForOp loop : work.getOps<scf::ForOp>())
      if (gatherThroughRing(loop) || copyThroughRing(loop))
        return;
  }
};

} // namespace
