#include "Target/PTX/Select.h"

#include "Plan/Plan.h"
#include "Target/PTX/Fragments.h"
#include "Target/PTX/PTX.h"
#include "Transforms/Scratch.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTPASS
#include "Target/PTX/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

void tile::keepRolled(Operation *loop) {
  MLIRContext *context = loop->getContext();
  auto unroll = LLVM::LoopUnrollAttr::get(context, BoolAttr::get(context, true),
                                          {}, {}, {}, {}, {}, {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, {}, {}, unroll, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}));
}

/// Unrolling these gains nothing, and makes `ptxas` several times slower.
static void keepLoopsRolled(KernelOp kernel) {
  kernel.walk([&](Operation *op) {
    if (isa<MmaOp, RingAcquireOp, PrefetchAsyncOp>(op) &&
        isa<scf::ForOp>(op->getParentOp()))
      keepRolled(op->getParentOp());
  });
}

/// The producer needs few registers, and the consumers all that they can get.
static void moveRegisters(RolesOp roles) {
  PtxBuilder b(roles);
  int64_t consumers = b.plan.getThreadCount();
  auto producers = static_cast<int64_t>(roles.getExtraSubgroups()) * kWarpSize;
  // Those that gather hold a page and a row for each of their copies. A product
  // that is left running keeps its operand's registers too.
  auto keepsOperand = [](MmaOp mma) {
    return WalkResult(failure(mma.getAsync() && mma.getFromRegisters()));
  };
  bool isTight = consumers > 2 * kWarpgroupSize &&
                 roles.walk(keepsOperand).wasInterrupted();
  int64_t kept = roles.getAllProduce() ? 64 : isTight ? 32 : 40;
  int64_t each = getRegisterLimit(b.plan.getTarget(), consumers + producers);
  if (producers % kWarpgroupSize != 0 || consumers == kWarpgroupSize ||
      consumers % kWarpgroupSize != 0 || each <= kept)
    return;
  int64_t spare = (each - kept) * producers / consumers;
  b.setInsertionPointToStart(&roles.getProducer().front());
  b.emit(fmt::format("setmaxnreg.dec.sync.aligned.u32 {};", kept));
  b.setInsertionPointToStart(&roles.getConsumer().front());
  b.emit(
      fmt::format("setmaxnreg.inc.sync.aligned.u32 {};", each + spare / 8 * 8));
}

static void fenceStagedOperand(StoreSharedOp store) {
  if (llvm::none_of(store.getBuffer().getUsers(), isWgmma))
    return;
  PtxBuilder b(store);
  b.setInsertionPointAfter(store);
  b.fenceForWgmma();
}

/// The first operation of a merge's work tile that reads the workspace; null in
/// any other kernel.
static Operation *findFirstMerge(KernelOp kernel) {
  ValueRange partials = getPartials(kernel);
  if (partials.empty() || isWritten(partials.back()))
    return nullptr;
  auto readsPartials = [&](LoadOp load) {
    return WalkResult(failure(llvm::is_contained(partials, load.getView())));
  };
  for (Operation &op : getWorkLoop(kernel).getBlock())
    if (op.walk(readsPartials).wasInterrupted())
      return &op;
  return nullptr;
}

/// The kernel's set-up overlaps the end of the one before it. A merge follows
/// its own first kernel, which has waited for all others and writes only the
/// workspace, so it may read anything else at once.
static void waitForEarlierKernel(KernelOp kernel) {
  Operation *firstAccess =
      &*llvm::find_if(kernel.getBlock(), [](Operation &op) {
        return op.getNumRegions() != 0 || isa<LoadOp, GatherOp>(op);
      });
  if (auto roles = dyn_cast<RolesOp>(firstAccess)) {
    auto loops = llvm::to_vector(roles.getProducer().getOps<ForTilesOp>());
    if (loops.size() > 1) {
      PtxBuilder(loops.back()).emit("griddepcontrol.wait;");
      firstAccess = &roles.getConsumer().front().front();
    }
  }
  bool isMerge =
      firstAccess == &kernel.getBlock().back() && isa<ForTilesOp>(firstAccess);
  Operation *merge = isMerge ? findFirstMerge(kernel) : nullptr;
  PtxBuilder(merge ? merge : firstAccess).emit("griddepcontrol.wait;");
  PtxBuilder(firstAccess).emit("griddepcontrol.launch_dependents;");
}

static LogicalResult select(KernelOp kernel) {
  if (failed(verifyAllocated(kernel)))
    return failure();
  if (kernel.getPlanAttr().getSpread() > 1 &&
      (getWorkLoop(kernel).getPersistent() ||
       getWorkLoop(kernel).getClusterAxis() ||
       isa<RolesOp>(kernel.getBlock().back()) ||
       kernel.walk([](MmaOp) { return WalkResult::interrupt(); })
           .wasInterrupted()))
    return emitError(kernel.getLoc(),
                     "a spread workgroup cannot have products, roles or "
                     "clusters, or be persistent");
  auto checkParcel = [](Operation *op) -> WalkResult {
    TypeRange sent = TypeRange(op->getOperandTypes())
                         .drop_front(isa<PoolSendOp, TakeBatonOp>(op) ? 1 : 0);
    if (isa<PassBatonOp, PoolSendOp, TakeBatonOp>(op) && !areWordTiles(sent))
      return emitError(op->getLoc(), "expected tiles of 32-bit elements");
    return success();
  };
  if (kernel.walk(checkParcel).wasInterrupted())
    return failure();
  keepLoopsRolled(kernel);
  if (kernel.getPlanAttr().getTarget() == tilejit::Target::Sm90a) {
    waitForEarlierKernel(kernel);
    kernel.walk(takeTurns);
    kernel.walk(moveRegisters);
    kernel.walk(fenceStagedOperand);
    for (RingOp ring : llvm::to_vector(kernel.getOps<RingOp>()))
      selectRing(ring);
    kernel.walk([](PassBatonOp op) { selectBaton(op); });
    kernel.walk([](TakeBatonOp op) { selectBaton(op); });
    for (PoolOp pool : llvm::to_vector(kernel.getOps<PoolOp>()))
      if (failed(selectPool(pool)))
        return failure();
    kernel.walk(selectWait);
    kernel.walk(selectConversion);
    kernel.walk(selectDequantize);
    kernel.walk(selectClear);
    kernel.walk(selectPrefetch);
    if (kernel.walk([](StoreAsyncOp op) { return WalkResult(selectStore(op)); })
            .wasInterrupted())
      return failure();
  }
  return failure(
      kernel.walk([](MmaOp op) { return WalkResult(selectProduct(op)); })
          .wasInterrupted());
}

namespace {

struct SelectPass : tile::impl::SelectPassBase<SelectPass> {
  void runOnOperation() override {
    if (failed(select(getOperation())))
      signalPassFailure();
  }
};

} // namespace
