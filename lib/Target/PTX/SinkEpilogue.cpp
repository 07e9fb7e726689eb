// Written tile by tile, an epilogue is finished before its first box leaves.
// Box by box it needs fewer registers, and each box drains while the next is
// made. Its loads go one box ahead. A store is staged only if none reads its
// elements from another box.

#include "Target/PTX/PTX.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SINKEPILOGUEPASS
#include "Target/PTX/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool fillsBox(Operation &op) {
  auto instruction = dyn_cast<InstructionOp>(op);
  return instruction && instruction.getText().starts_with("stmatrix");
}

/// The loads that only computing separates from the first box.
static DenseSet<Operation *> findLateLoads(Block &block) {
  DenseSet<Operation *> loads;
  for (Operation &op : block) {
    if (fillsBox(op))
      break;
    if (auto load = dyn_cast<LaneLoadOp>(op);
        load && !load.getBase().getType().getIsShared())
      loads.insert(load);
    else if (op.getNumRegions() != 0 ||
             isa<LaneStoreOp, LaneAtomicOp, BarrierOp>(op))
      loads.clear();
  }
  return loads;
}

static void sink(Block &block) {
  // The operations that stay are numbered, and each other one goes before the
  // first of those that needs it. A box's `stmatrix` count as one.
  DenseSet<Operation *> loads = findLateLoads(block);
  DenseMap<Operation *, size_t> places;
  SmallVector<Operation *> fixed;
  SmallVector<Operation *> movable;
  SmallVector<size_t> boxes;
  for (Operation &op : block) {
    if (loads.contains(&op) ||
        (op.getNumRegions() == 0 && op.getNumResults() > 0 &&
         isMemoryEffectFree(&op))) {
      movable.push_back(&op);
      continue;
    }
    if (fixed.empty() || !fillsBox(op) || !fillsBox(*fixed.back())) {
      if (fillsBox(op))
        boxes.push_back(fixed.size());
      fixed.push_back(&op);
    }
    places[&op] = fixed.size() - 1;
  }
  for (Operation *op : llvm::reverse(movable)) {
    size_t place = fixed.size() - 1;
    for (Operation *user : op->getUsers())
      place =
          std::min(place, places.lookup(block.findAncestorOpInBlock(*user)));
    if (const size_t *box = llvm::lower_bound(boxes, place); loads.contains(op))
      place = box != boxes.begin() && box != boxes.end()
                  ? box[-1]
                  : std::min(place, boxes.front());
    places[op] = place;
  }
  for (Operation *op : movable)
    op->moveBefore(fixed[places[op]]);
}

namespace {

struct SinkEpiloguePass : tile::impl::SinkEpiloguePassBase<SinkEpiloguePass> {
  void runOnOperation() override {
    getOperation().walk([](Block *block) {
      if (block->getParent()->hasOneBlock() && llvm::any_of(*block, fillsBox))
        sink(*block);
    });
  }
};

} // namespace
