// A merge has little to compute and waits for every load, so it is quick when
// many threads each have many loads in flight. Neither changes the order in
// which an element's parts are merged.

#include "Transforms/Merge.h"

#include "Support/Arithmetic.h"
#include "Transforms/IndexBuilder.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Pieces.h"
#include "Transforms/Slices.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

#include <bit>

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kThreads = 128;
/// What one thread should load, over all splits; and at most at one time.
constexpr int64_t kThreadElements = 64;
constexpr int64_t kWordsInFlight = 96;

static int64_t floorPower(int64_t value) {
  return static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::max<int64_t>(value, 1)));
}

/// Enough subgroups for the kernel's largest tile, and nothing else of the plan
/// that was made for whole tiles.
static void replan(KernelOp kernel, int64_t elementsEach) {
  int64_t largest = 1;
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      largest = std::max(largest, countElements(result));
  });
  PlanAttr old = kernel.getPlanAttr();
  int64_t subgroups =
      std::min(floorPower(largest / elementsEach / old.getSubgroupSize()),
               old.getSubgroups() / old.getSpread());
  kernel.setPlanAttr(old.getPlain(subgroups, old.getSplits()));
}

/// Runs `size` steps of `loop` from `first`, with all of their loads first.
/// Unless it `isWhole`, steps past the end load the last one's again, and
/// change nothing.
static SmallVector<Value> mergeBatch(IndexBuilder &b, scf::ForOp loop,
                                     Value first, int64_t size,
                                     ValueRange inits, bool isWhole) {
  auto loads = llvm::map_to_vector(loop.getOps<LoadOp>(),
                                   [](LoadOp load) -> Value { return load; });
  // The merge's own loads may depend on what it carries.
  llvm::erase_if(loads, [&](Value load) {
    return llvm::any_of(loop.getRegionIterArgs(), [&](BlockArgument carried) {
      return dependsOn(load, carried);
    });
  });
  std::vector<IRMapping> steps(size);
  for (auto [index, mapping] : llvm::enumerate(steps)) {
    Value step = b.add(first, static_cast<int64_t>(index));
    mapping.map(loop.getInductionVar(),
                isWhole ? step : b.min(step, b.sub(loop.getUpperBound(), 1)));
    recompute(b, loads, loop, mapping);
  }
  SmallVector<Value> merged(inits);
  for (auto [index, mapping] : llvm::enumerate(steps)) {
    mapping.map(loop.getRegionIterArgs(), merged);
    for (Operation &op : loop.getBody()->without_terminator())
      if (!mapping.contains(&op))
        b.clone(op, mapping);
    Value counts = b.greater(b.sub(loop.getUpperBound(), first),
                             static_cast<int64_t>(index));
    for (auto [value, yielded] : llvm::zip(merged, loop.getYieldedValues())) {
      Value next = mapping.lookupOrDefault(yielded);
      Type type = getConditionType(value.getType());
      value = isWhole || index == 0
                  ? next
                  : SelectOp::create(b,
                                     isa<TileType>(type)
                                         ? SplatOp::create(b, type, counts)
                                         : counts,
                                     next, value);
    }
  }
  return merged;
}

/// Whole batches of each size in turn, but the last size finishes the loop.
static void batch(scf::ForOp loop, ArrayRef<int64_t> sizes) {
  IndexBuilder b(loop);
  Value first = loop.getLowerBound();
  SmallVector<Value> merged(loop.getInits());
  for (auto [index, size] : llvm::enumerate(sizes)) {
    bool isWhole = index + 1 < sizes.size();
    Value end = loop.getUpperBound();
    if (isWhole)
      end = b.sub(end, b.rem(b.sub(end, first), size));
    auto batches = scf::ForOp::create(b, first, end, b.index(size), merged);
    b.setInsertionPointToStart(batches.getBody());
    scf::YieldOp::create(b, mergeBatch(b, loop, batches.getInductionVar(), size,
                                       batches.getRegionIterArgs(), isWhole));
    b.setInsertionPoint(loop);
    merged = batches.getResults();
    first = end;
  }
  loop.replaceAllUsesWith(merged);
  loop.erase();
}

void tile::spreadMerge(scf::ForOp loop) {
  auto kernel = loop->getParentOfType<KernelOp>();
  // What only the fold needed would stand in the way of the pieces.
  kernel.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [&](Operation *op) {
        if (op != loop && isOpTriviallyDead(op))
          op->erase();
      });
  int64_t splits = kernel.getPlanAttr().getSplits();
  int64_t elementsEach = std::min<int64_t>(
      static_cast<int64_t>(std::bit_ceil<uint64_t>(kThreadElements / splits)),
      16);
  Value largest = *llvm::max_element(loop.getResults(), [](Value a, Value b) {
    return countElements(a) < countElements(b);
  });
  if (cutIntoPieces(getWorkLoop(kernel), largest, kThreads * elementsEach))
    replan(kernel, elementsEach);

  int64_t words = 0;
  for (Value result : loop.getResults())
    words +=
        tilejit::ceilDiv(countElements(result),
                         kernel.getPlanAttr().getThreadCount()) *
        tilejit::ceilDiv(getByteWidth(getElementType(result.getType())), 4);
  int64_t size =
      std::min({floorPower(kWordsInFlight / words), splits, int64_t{32}});
  if (size >= 16)
    batch(loop, {size, 8, 4});
  else if (size > 1)
    batch(loop, size);
}
