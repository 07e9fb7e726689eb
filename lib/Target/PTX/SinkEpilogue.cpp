// Written tile by tile, an epilogue is finished before its first box leaves. Box
// by box it needs fewer registers, and each box drains while the next is made.
// Loads stay where they are, so that they all travel together.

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

static void sink(Block &block) {
  // The operations that stay are numbered, and each other one goes before the
  // first of those that needs it. A box's `stmatrix` count as one.
  DenseMap<Operation *, size_t> places;
  SmallVector<Operation *> fixed;
  SmallVector<Operation *> movable;
  for (Operation &op : block) {
    if (op.getNumRegions() == 0 && op.getNumResults() > 0 && isMemoryEffectFree(&op)) {
      movable.push_back(&op);
      continue;
    }
    if (fixed.empty() || !fillsBox(op) || !fillsBox(*fixed.back()))
      fixed.push_back(&op);
    places[&op] = fixed.size() - 1;
  }
  for (Operation *op : llvm::reverse(movable)) {
    size_t place = fixed.size() - 1;
    for (Operation *user : op->getUsers())
      place = std::min(place, places.lookup(block.findAncestorOpInBlock(*user)));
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
