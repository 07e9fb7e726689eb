// 1. Number the operations, and find the span in which each piece is live.
// 2. Place the pieces in turn, each at the lowest offset where it overlaps no
//    piece that is live at the same time.

#include "Support/Arithmetic.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"
#include "Transforms/Scratch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ALLOCATESHAREDPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct Piece {
  Operation *op;
  int64_t bytes;
  int64_t alignBytes;
  int64_t first;
  int64_t last;
  int64_t offset = 0;
};

} // namespace

/// A pool's workgroup has one tile, so its ring is idle by the time it sends.
static bool areLiveTogether(const Piece &earlier, const Piece &later) {
  return earlier.first <= later.last && later.first <= earlier.last &&
         !(isa<PoolSendOp>(later.op) &&
           llvm::any_of(earlier.op->getUsers(), llvm::IsaPred<StageOp>));
}

static SmallVector<Piece> findPieces(KernelOp kernel) {
  // In post-order a loop's number follows those of all that it holds.
  DenseMap<Operation *, int64_t> numbers;
  kernel.walk([&](Operation *op) { numbers.try_emplace(op, numbers.size()); });

  // Reusing space costs a barrier, which a few small pieces are not worth.
  constexpr int64_t kSmallBytes = 256;
  int64_t smallPiecesLeft = 3;

  SmallVector<Piece> pieces;
  kernel.walk([&](Operation *op) {
    int64_t bytes = getSharedBytes(op);
    if (bytes == 0)
      return;
    Piece piece{op, bytes, tilejit::kMaxAlignBytes, numbers[op], numbers[op]};
    if (auto alloc = dyn_cast<AllocSharedOp>(op))
      piece.alignBytes = alloc.getType().getAlignBytes();
    SmallVector<Operation *> users;
    if (isa<AllocSharedOp, RingOp, PoolOp>(op))
      llvm::append_range(users, op->getUsers());
    while (!users.empty()) {
      Operation *user = users.pop_back_val();
      if (isa<StageOp>(user))
        llvm::append_range(users, user->getUsers());
      piece.last = std::max(
          piece.last, numbers[op->getBlock()->findAncestorOpInBlock(*user)]);
    }
    if (isa<ReduceOp>(op) && bytes <= kSmallBytes && smallPiecesLeft-- > 0)
      piece.last = numbers[kernel];
    pieces.push_back(piece);
  });
  return pieces;
}

/// Returns the bytes in use.
static int64_t place(MutableArrayRef<Piece> pieces) {
  llvm::sort(pieces, [](const Piece &left, const Piece &right) {
    return std::pair(-left.alignBytes, left.first) <
           std::pair(-right.alignBytes, right.first);
  });
  int64_t total = 0;
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (const Piece &other : pieces.take_front(index))
      if (areLiveTogether(other, piece))
        taken.emplace_back(other.offset, other.offset + other.bytes);
    llvm::sort(taken);
    for (auto [begin, end] : taken)
      if (begin < piece.offset + piece.bytes && piece.offset < end)
        piece.offset = tilejit::roundUp(end, piece.alignBytes);
    total = std::max(total, piece.offset + piece.bytes);
  }
  return total;
}

namespace {

struct AllocateSharedPass
    : tile::impl::AllocateSharedPassBase<AllocateSharedPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(verifyPlanned(kernel, /*distributed=*/true)))
      return signalPassFailure();
    SmallVector<Piece> pieces = findPieces(kernel);
    int64_t total = tilejit::roundUp(place(pieces), tilejit::kMaxAlignBytes);
    int64_t limit = kernel.getPlanAttr().getSharedLimit();
    if (total > std::max<int64_t>(limit, 0)) {
      const Piece *largest =
          llvm::max_element(pieces, [](auto &left, auto &right) {
            return left.bytes < right.bytes;
          });
      emitBeyondDevice(largest->op->getLoc())
          << "the kernel needs " << total
          << " bytes of shared memory, but the device has " << limit
          << "; the largest piece is for this operation";
      return signalPassFailure();
    }
    Builder builder(kernel);
    for (const Piece &piece : pieces)
      piece.op->setAttr(kOffsetAttrName,
                        builder.getI64IntegerAttr(piece.offset));
    kernel->setAttr(kSharedBytesAttrName, builder.getI64IntegerAttr(total));
  }
};

} // namespace
