// Loads that an iterator feeds are issued one step early and carried to the
// next in registers, so that they travel while the step computes. The load
// after the last step is checked like any other, and its result is dropped.
// A load that says where another reads, as a page table's does, goes a step
// earlier again.
// Block loads leave no registers for that, so their windows are brought into
// the cache instead, several steps early.
//
// A kernel that fills the registers with one large tile has no other workgroup
// to keep the memory busy while it computes. It asks the cache for a later
// tile's data, which takes no registers.

#include "Transforms/IndexBuilder.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"
#include "Transforms/Slices.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PREFETCHPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static SmallVector<Value> loadStep(OpBuilder &builder, scf::ForOp loop,
                                   ValueRange windows, Value step) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), step);
  SmallVector<Value> copies = recompute(builder, windows, loop, mapping);
  for (Value copy : copies) {
    if (auto load = copy.getDefiningOp<LoadOp>()) {
      load.setUnchecked(false);
      load.setAhead(false);
    } else {
      copy.getDefiningOp<GatherOp>().setAhead(false);
    }
  }
  return copies;
}

/// The reads that may go early into registers, but for those that feed another.
static SmallVector<Value> findEarlyReads(scf::ForOp loop) {
  SmallVector<Value> reads;
  SmallVector<Value> operands;
  for (Operation &op : loop.getOps())
    if (auto load = dyn_cast<LoadOp>(op);
        isAhead(&op) && !(load && load.getByBlocks())) {
      reads.push_back(op.getResult(0));
      llvm::append_range(operands, op.getOperands());
    }
  for (Operation *input : getInputs(operands, loop))
    llvm::erase_if(reads,
                   [&](Value read) { return read.getDefiningOp() == input; });
  return reads;
}

/// The windows of `loads`, as they are when `index` has the value `later`.
static void prefetchWindows(IndexBuilder &b, ArrayRef<LoadOp> loads,
                            BlockArgument index, Value later) {
  IRMapping mapping;
  mapping.map(index, later);
  for (LoadOp load : loads) {
    Indices shape = getShape(load.getType());
    shape.insert(shape.begin(), load.getOrigin().size() - shape.size(), 1);
    PrefetchOp::create(b, load.getView(),
                       recompute(b, load.getOrigin(),
                                 index.getOwner()->getParentOp(), mapping),
                       shape, load.getByBlocks());
  }
}

static void warmCache(scf::ForOp loop) {
  SmallVector<LoadOp> loads =
      llvm::filter_to_vector(loop.getOps<LoadOp>(), [](LoadOp load) {
        return load.getAhead() && load.getByBlocks();
      });
  if (loads.empty())
    return;
  IndexBuilder b(loop);
  auto prefetchStep = [&](Value from, int64_t steps) {
    prefetchWindows(b, loads, loop.getBody()->getArgument(0),
                    b.add(from, b.mul(loop.getStep(), steps)));
  };
  int64_t distance = getPlan(loop).getStages() - 1;
  for (int64_t step = 0; step < distance; ++step)
    prefetchStep(loop.getLowerBound(), step);
  b.setInsertionPointAfter(loads.back());
  prefetchStep(loop.getInductionVar(), distance);
}

static void loadEarly(scf::ForOp loop) {
  SmallVector<Value> loads = findEarlyReads(loop);
  if (loads.empty())
    return;
  // Staging waits for its own load, and these should be in flight by then.
  Operation *start = loop;
  while (isa_and_present<AllocSharedOp, StoreSharedOp>(start->getPrevNode()))
    start = start->getPrevNode();
  IndexBuilder b(start);
  SmallVector<Value> first = loadStep(b, loop, loads, loop.getLowerBound());

  // Once a product's operands are staged, their registers are free again.
  auto products = loop.getOps<MmaOp>();
  b.setInsertionPoint(products.empty() ? &loop.getBody()->front()
                                       : (*products.begin()).getOperation());
  SmallVector<Value> next =
      loadStep(b, loop, loads, b.add(loop.getInductionVar(), loop.getStep()));

  IRRewriter rewriter(loop);
  auto carrying = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return next; }));
  for (auto [load, carried] :
       llvm::zip(loads, carrying.getRegionIterArgs().take_back(loads.size())))
    rewriter.replaceOp(load.getDefiningOp(), carried);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*carrying.getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
  loadEarly(carrying);
}

/// Whether `values` can be computed anywhere in the work tile.
static bool arePlainIndices(ValueRange values, ForTilesOp work) {
  return llvm::all_of(getInputs(values, work), [&](Operation *input) {
    return isa<arith::ArithDialect>(input->getDialect()) || isa<SizeOp>(input);
  });
}

/// The schedule may have put it under conditions, but its origin is in range.
static Block *getEpilogue(ForTilesOp work) {
  Block *block = &work.getBlock();
  for (Operation *last = &block->back();
       auto branch = dyn_cast_if_present<scf::IfOp>(last);
       last = branch.thenYield()->getPrevNode()) {
    if (llvm::none_of(getInputs(branch.getCondition(), work),
                      llvm::IsaPred<OwnsTileOp, RelayLegOp, PoolSendOp>))
      break;
    block = branch.thenBlock();
  }
  return block;
}

/// A bias or a scale that follows a product's loop travels during it.
static void hoistSmallLoads(ForTilesOp work) {
  // With more threads or registers than these, the accumulator leaves no room.
  constexpr int64_t kMostThreads = 256;
  constexpr int64_t kMostRegisters = 192;
  auto loops = work.getOps<scf::ForOp>();
  if (!llvm::hasSingleElement(loops) ||
      getPlan(work).getThreadCount() > kMostThreads)
    return;
  scf::ForOp loop = *loops.begin();
  if (llvm::none_of(loop.getOps<MmaOp>(),
                    [](MmaOp mma) { return mma.getAsync(); }))
    return;
  auto countRegisters = [&](Value value) {
    return getDistribution(value, getPlan(work)).getRegisterCount();
  };
  int64_t registers = 0;
  for (Value carried : loop.getResults())
    registers += countRegisters(carried);

  Block *epilogue = getEpilogue(work);
  bool isOwned = epilogue != &work.getBlock();
  // Those that stay need their registers while the hoisted ones are still held.
  for (LoadOp load : epilogue->getOps<LoadOp>())
    registers += isa<TileType>(load.getType()) ? countRegisters(load) : 0;
  if (registers > kMostRegisters)
    return;
  for (LoadOp load : llvm::to_vector(epilogue->getOps<LoadOp>())) {
    SmallVector<Value> inputs(load->getOperands());
    if ((!isOwned && load->isBeforeInBlock(loop)) ||
        isWritten(load.getView()) || !arePlainIndices(inputs, work))
      continue;
    OpBuilder builder(loop);
    IRMapping mapping;
    load.replaceAllUsesWith(
        recompute(builder, load.getResult(), work, mapping).front());
    load.erase();
  }
}

static void lookAhead(ForTilesOp work, int64_t rows) {
  BlockArgument row = work.getBody().getArgument(0);
  auto loads = llvm::filter_to_vector(work.getOps<LoadOp>(), [&](LoadOp load) {
    return isa<TileType>(load.getType()) &&
           load.getView().getType().getContiguousAxis() >= 0 &&
           dependsOn(load.getOrigin(), row) &&
           arePlainIndices(load.getOrigin(), work);
  });
  if (loads.empty())
    return;
  // This tile's own loads go first.
  IndexBuilder b(loads.back());
  b.setInsertionPointAfter(loads.back());
  prefetchWindows(
      b, loads, row,
      b.add(row, b.mul(b.index(getLengths(work.getSteps())[0]), rows)));
}

namespace {

struct PrefetchPass : tile::impl::PrefetchPassBase<PrefetchPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(verifyPlanned(kernel, /*distributed=*/true)))
      return signalPassFailure();
    if (kernel.getPlanAttr().getStages() > 1) {
      kernel.walk(warmCache);
      kernel.walk(loadEarly);
    }
    hoistSmallLoads(getWorkLoop(kernel));
    if (int64_t rows = kernel.getPlanAttr().getLookahead(); rows > 0)
      lookAhead(getWorkLoop(kernel), rows);
  }
};

} // namespace
