#include "Target/PTX/StageResult.h"

#include "Plan/Plan.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Scratch.h"
#include "Transforms/StageOperands.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<StoredFragments> StoredFragments::match(Value tile,
                                                      ViewType view) {
  int axis = getContiguousAxis(view, 2);
  if (getDims(tile.getType()).size() != 2 || axis < 0 ||
      getBitWidth(view.getElementType()) != 16 ||
      getDistribution(tile).getReplicaCount() > 1)
    return std::nullopt;
  for (int64_t rowAxis : {0, 1}) {
    Distribution layout =
        *getDistribution(tile).transpose({rowAxis, 1 - rowAxis});
    if (std::optional<Fragments> fragments = Fragments::match(layout);
        fragments && fragments->fitsWarpgroups)
      return StoredFragments{layout, *fragments, rowAxis == axis};
  }
  return std::nullopt;
}

bool tile::suitsCopyEngine(ViewType view, ValueRange origin) {
  return view.getAlignBytes() == tilejit::kMaxAlignBytes &&
         view.getRank() <= 5 && getContiguousAxis(view, 2) >= 0 &&
         getKnownDivisor(origin[view.getContiguousAxis()]) *
                 getByteWidth(view.getElementType()) >=
             tilejit::kMaxAlignBytes;
}

/// Nothing waits for the copy, so no other access may depend on it. In place,
/// another view of its rank and type is the same array.
static bool isLastWord(StoreOp store) {
  auto readsOwnElements = [&](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    Operation *earlier = store->getBlock()->findAncestorOpInBlock(*op);
    return load && earlier && earlier->isBeforeInBlock(store) &&
           load.getType() == store.getValue().getType() &&
           llvm::equal(load.getOrigin(), store.getOrigin());
  };
  ViewType view = store.getView().getType();
  return llvm::all_of(store.getView().getUsers(),
                      [&](Operation *user) {
                        return user == store || readsOwnElements(user);
                      }) &&
         llvm::all_of(store->getBlock()->getOperations(), [&](Operation &op) {
           auto other = isa<LoadOp, GatherOp>(op)
                            ? cast<ViewType>(op.getOperand(0).getType())
                            : ViewType();
           return !other || other.getRank() != view.getRank() ||
                  other.getElementType() != view.getElementType() ||
                  readsOwnElements(&op);
         });
}

/// Its lines and its width; none if the result is too small to gain.
static std::optional<Indices> chooseBox(const StoredFragments &stored,
                                        PlanAttr plan, int64_t roomBytes) {
  // Smaller boxes are the price of one more stage.
  bool isTight = roomBytes < plan.getSubgroups() * tilejit::kStoreBuffers *
                                 tilejit::kStoreBufferBytes;
  int64_t columns = stored.layout.getShape()[1];
  if (!stored.isAcross) {
    for (int64_t width : {64, 32, 16})
      if (columns % width == 0 && (width < 64 || !isTight))
        return Indices{kFragmentRows, width};
    return std::nullopt;
  }
  if (columns <= tilejit::kMostUnstagedRows)
    return std::nullopt;
  // Four warps fill whole lines of the cache, if they finish in one workgroup.
  int64_t warps = countMergers(plan) % kWarpsPerGroup == 0 ? kWarpsPerGroup : 1;
  return Indices{isTight             ? 32
                 : columns % 64 == 0 ? 64
                 : columns % 48 == 0 ? 48
                                     : 32,
                 warps * kFragmentRows};
}

static LogicalResult stage(StoreOp store, Operation *declarations) {
  ViewType view = store.getView().getType();
  PlanAttr plan = getPlan(store);
  std::optional<StoredFragments> stored =
      StoredFragments::match(store.getValue(), view);
  int64_t roomBytes = plan.getSharedLimit();
  for (Operation &op : *declarations->getBlock())
    roomBytes -= getSharedBytes(&op);
  std::optional<Indices> box =
      stored ? chooseBox(*stored, plan, roomBytes) : std::nullopt;
  if (!stored || !box || !llvm::all_of(store.getOrigin(), isKnownNonNegative) ||
      (store.getEnd() && getContiguousAxis(view, 2) != 1) ||
      store->getParentOfType<scf::ForOp>() || !isLastWord(store)) {
    emitRemark(store.getLoc(),
               "no TMA for this store: it takes a product's whole rows to "
               "contiguous lines, as the view's last access");
    return failure();
  }
  ImplicitLocOpBuilder b(store.getLoc(), declarations);
  auto [lines, width] = std::pair((*box)[0], (*box)[1]);
  Value map;
  // TMA writes whole 16-byte pieces, even past the end of a row.
  if (suitsCopyEngine(view, store.getOrigin()) &&
      2 * view.getLineSize() == tilejit::kMaxAlignBytes)
    map = TensorMapOp::create(b, store.getView(), lines, width);
  else
    emitRemark(store.getLoc(), "no TMA for this store: its lines are not known "
                               "to start and end on 16 bytes");
  int64_t teams =
      plan.getSubgroups() / (stored->isAcross ? width / kFragmentRows : 1);
  Value buffers = AllocSharedOp::create(
      b,
      getSwizzledBuffer(TileType::get(b.getContext(), b.getI64ArrayAttr(*box),
                                      view.getElementType(), {}),
                        1),
      teams * tilejit::kStoreBuffers);
  b.setInsertionPoint(store);
  StoreAsyncOp::create(b, store.getValue(), store.getView(), store.getOrigin(),
                       store.getEnd(), map, buffers);
  store.erase();
  return success();
}

void tile::stageResult(ForTilesOp work, Operation *declarations) {
  work.walk([&](StoreOp store) {
    auto tile = dyn_cast<TileType>(store.getValue().getType());
    // The plan leaves room for one set of buffers.
    return tile && getBitWidth(tile.getElementType()) == 16 &&
                   succeeded(stage(store, declarations))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
}
