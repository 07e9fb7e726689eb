// Walks the kernel with the list of accesses that no barrier has yet ordered,
// and puts a barrier before one that conflicts with any of them. A loop's body
// starts with all of its own accesses on the list, for the step before.
//
// Rings, pools and asynchronous stores order their own buffers.

#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"
#include "Transforms/Scratch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct SharedAccess {
  int64_t begin;
  int64_t end;
  bool isWrite;
  bool operator==(const SharedAccess &) const = default;

  bool conflictsWith(const SharedAccess &earlier) const {
    return (isWrite || earlier.isWrite) && begin < earlier.end &&
           earlier.begin < end;
  }
};

struct ViewAccess {
  Value view;
  /// That of the tile or scalar.
  Type type;
  bool isWrite;
  bool hasReplicas;
  /// Empty where the elements are not a known window.
  SmallVector<Value> origin;
  bool operator==(const ViewAccess &) const = default;

  bool conflictsWith(const ViewAccess &earlier) const {
    bool isSameThread = !origin.empty() && origin == earlier.origin &&
                        type == earlier.type && !hasReplicas;
    // In place, two views are one array, and another thread may still read it.
    if (view != earlier.view)
      return isWrite && !earlier.isWrite && !isSameThread &&
             cast<ViewType>(view.getType()).getRank() ==
                 cast<ViewType>(earlier.view.getType()).getRank() &&
             getElementType(type) == getElementType(earlier.type);
    return (isWrite || earlier.isWrite) && !isSameThread;
  }
};

struct Accesses {
  SmallVector<SharedAccess> shared;
  SmallVector<ViewAccess, 2> views;

  void add(const Accesses &more) {
    merge(shared, more.shared);
    merge(views, more.views);
  }

private:
  template <typename List>
  static void merge(List &into, const List &from) {
    for (const auto &access : from)
      if (!llvm::is_contained(into, access))
        into.push_back(access);
  }
};

} // namespace

/// An operation with scratch space writes it, waits at a barrier of its own,
/// and reads it.
static bool hasScratch(Operation *op) {
  return op->hasAttr(kOffsetAttrName) &&
         !isa<AllocSharedOp, RingOp, PoolOp, PoolSendOp>(op);
}

static Accesses getAccesses(Operation *op) {
  Accesses accesses;
  auto addShared = [&](Operation *owner, bool isWrite) {
    int64_t begin = getSharedOffset(owner);
    accesses.shared.push_back({begin, begin + getSharedBytes(owner), isWrite});
  };
  if (hasScratch(op))
    addShared(op, /*isWrite=*/true);
  if (isa<MmaOp, StoreSharedOp, LoadSharedOp>(op))
    for (Value operand : op->getOperands())
      if (auto alloc = operand.getDefiningOp<AllocSharedOp>())
        addShared(alloc, isa<StoreSharedOp>(op));

  if (!isa<LoadOp, GatherOp, StoreOp, ScatterOp, AtomicOp>(op))
    return accesses;
  bool isWrite = !isa<LoadOp, GatherOp>(op);
  Value value = isWrite ? op->getOperand(0) : Value(op->getResult(0));
  ViewAccess access{op->getOperand(isWrite ? 1 : 0), value.getType(), isWrite,
                    getDistribution(value, getPlan(op)).getReplicaCount() > 1};
  if (auto load = dyn_cast<LoadOp>(op))
    access.origin = load.getOrigin();
  if (auto store = dyn_cast<StoreOp>(op))
    access.origin = store.getOrigin();
  accesses.views.push_back(access);
  return accesses;
}

template <typename List>
static bool conflicts(const List &later, const List &earlier) {
  return llvm::any_of(later, [&](const auto &access) {
    return llvm::any_of(earlier, [&](const auto &other) {
      return access.conflictsWith(other);
    });
  });
}

/// What an earlier step of `loop` may have left unordered.
static Accesses getCarriedAccesses(Operation *loop) {
  Accesses all;
  loop->walk([&](Operation *op) { all.add(getAccesses(op)); });
  // Shared accesses before the body's last barrier are ordered by it.
  all.shared.clear();
  for (Operation &op : llvm::reverse(loop->getRegion(0).front())) {
    Accesses own;
    op.walk([&](Operation *inner) { own.add(getAccesses(inner)); });
    all.add({own.shared});
    if (hasScratch(&op))
      break;
  }
  // Work tiles are independent. Within one, an earlier step had other origins,
  // and a value read in place is stored within its own step.
  llvm::erase_if(all.views, [&](const ViewAccess &access) {
    return isa<ForTilesOp>(loop) || !isWritten(access.view);
  });
  for (ViewAccess &access : all.views)
    access.origin.clear();
  return all;
}

static void visit(Operation *op, Accesses &pending) {
  if (isa<PoolSendOp>(op))
    pending = {};
  if (auto barrier = dyn_cast<BarrierOp>(op)) {
    pending.shared.clear();
    if (barrier.getGlobal())
      pending.views.clear();
    return;
  }

  // What was staged for a whole loop needs one barrier, not one in each step.
  if (isa<scf::ForOp>(op) &&
      isa_and_present<StoreSharedOp>(op->getPrevNode())) {
    OpBuilder builder(op);
    visit(BarrierOp::create(builder, op->getLoc()), pending);
  }
  auto work = dyn_cast<ForTilesOp>(op);
  if (isa<scf::ForOp>(op) || (work && work.getPersistent()))
    pending.add(getCarriedAccesses(op));
  // Any region may run no times.
  Accesses entry = op->getNumRegions() == 0 ? Accesses() : pending;
  for (Region &region : op->getRegions()) {
    Accesses inside = entry;
    for (Operation &inner : region.getOps())
      visit(&inner, inside);
    pending.add(inside);
  }

  Accesses own = getAccesses(op);
  bool isGlobal = conflicts(own.views, pending.views);
  if (isGlobal || conflicts(own.shared, pending.shared)) {
    OpBuilder builder(op);
    visit(BarrierOp::create(builder, op->getLoc(), isGlobal), pending);
  }
  if (hasScratch(op)) {
    pending.shared.clear();
    own.shared.front().isWrite = false;
  }
  pending.add(own);
}

/// A pool's subgroups finish the tile in several workgroups.
static LogicalResult verifyAlone(Operation *merge) {
  WalkResult result = merge->walk([](Operation *op) -> WalkResult {
    if (isa<BarrierOp, MmaOp>(op) || hasScratch(op))
      return emitBeyondDevice(op->getLoc())
             << "with pool=1, a subgroup cannot wait for others here";
    return success();
  });
  return failure(result.wasInterrupted());
}

namespace {

struct InsertBarriersPass
    : tile::impl::InsertBarriersPassBase<InsertBarriersPass> {
  void runOnOperation() override {
    if (failed(verifyAllocated(getOperation())))
      return signalPassFailure();
    Accesses pending;
    visit(getOperation(), pending);
    for (PoolSendOp send : getWorkLoop(getOperation()).getOps<PoolSendOp>())
      for (Operation *merge : send->getUsers())
        if (failed(verifyAlone(merge)))
          return signalPassFailure();
  }
};

} // namespace
