// Loads that an iterator feeds are issued one step early and carried to the
// next in registers, so that they travel while the step computes. The load
// after the last step is checked like any other, and its result is dropped.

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
                                   ArrayRef<LoadOp> loads, Value step) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), step);
  auto windows =
      llvm::map_to_vector(loads, [](LoadOp load) -> Value { return load; });
  SmallVector<Value> copies = recompute(builder, windows, loop, mapping);
  for (Value copy : copies) {
    auto load = copy.getDefiningOp<LoadOp>();
    load.setUnchecked(false);
    load.setAhead(false);
  }
  return copies;
}

static void prefetch(scf::ForOp loop) {
  auto loads = llvm::filter_to_vector(
      loop.getOps<LoadOp>(), [](LoadOp load) { return load.getAhead(); });
  if (loads.empty())
    return;
  IndexBuilder b(loop);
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
    rewriter.replaceOp(load, carried);
}

namespace {

struct PrefetchPass : tile::impl::PrefetchPassBase<PrefetchPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(verifyPlanned(kernel)))
      return signalPassFailure();
    if (kernel.getPlanAttr().getStages() > 1)
      kernel.walk(prefetch);
  }
};

} // namespace
