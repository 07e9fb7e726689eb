// Written tile by tile, a normalisation loads all of its weights and biases
// before it stores anything, and so holds three tiles at once. The target's
// compiler cannot mend that, since it does not know that the views are apart.

#include "Transforms/Lanes/Interleave.h"

using namespace mlir;
using namespace mlir::tile;

/// Fewer are better all in flight together.
constexpr size_t kManyLoads = 40;
constexpr size_t kStoresInStrip = 16;

static bool isGlobal(Value base) {
  return !cast<PointerType>(base.getType()).getIsShared();
}

void tile::interleaveLoads(Block &block) {
  SmallVector<Operation *> tail;
  SmallVector<Operation *> stores;
  DenseSet<Value> read;
  DenseSet<Value> written;
  size_t loadCount = 0;
  for (Operation &op : llvm::reverse(block)) {
    auto load = dyn_cast<LaneLoadOp>(op);
    auto store = dyn_cast<LaneStoreOp>(op);
    if (load && isGlobal(load.getBase())) {
      read.insert(load.getBase());
      ++loadCount;
    } else if (store && isGlobal(store.getBase())) {
      written.insert(store.getBase());
      stores.push_back(store);
    } else if (op.getNumRegions() != 0 || !isMemoryEffectFree(&op)) {
      break;
    }
    tail.push_back(&op);
  }
  // With no exchange before them, the loads are the kernel's main stream.
  bool followsExchange =
      llvm::any_of(block, llvm::IsaPred<BarrierOp, ShuffleOp>);
  // In place, a load for a second view must not pass the stores to the first.
  if (!followsExchange || loadCount < kManyLoads || written.size() != 1 ||
      read.contains(*written.begin()))
    return;

  // Each operation joins the strip of the first store that needs it.
  DenseMap<Operation *, size_t> strips;
  for (auto [index, store] : llvm::enumerate(llvm::reverse(stores)))
    strips[store] = index / kStoresInStrip;
  for (Operation *op : tail) {
    size_t strip = strips.lookup_or(op, stores.size());
    for (Operation *user : op->getUsers())
      strip = std::min(strip, strips.lookup(user));
    strips[op] = strip;
  }
  std::multimap<size_t, Operation *> order;
  for (Operation *op : llvm::reverse(tail))
    order.emplace(strips[op], op);
  for (Operation *op : llvm::make_second_range(order))
    op->moveBefore(&block, block.end());
}
