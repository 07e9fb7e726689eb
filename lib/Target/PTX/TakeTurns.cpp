// Where a loop computes one product's operand from another's result, warpgroups
// left alone stay in step, and the tensor cores idle while all of them compute.
// So they take turns, passing a token through a circle of named barriers. A
// turn starts before the second product, and so before its arithmetic: `ptxas`
// lifts a barrier over all of that. It ends with the product started, before
// the next step's first.

#include "Target/PTX/Fragments.h"
#include "Target/PTX/Select.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Those before it are the workgroup's and each warpgroup's own.
constexpr int64_t kFirstTurnBarrier = 8;
constexpr int64_t kMostTurns = 4;
/// For each element between them. With fewer, the arithmetic outlasts the
/// products, and warpgroups do better to overlap it freely.
constexpr int64_t kLeastProductsEach = 256;

/// The two products of such a loop, or none.
static SmallVector<MmaOp> findChain(scf::ForOp loop) {
  SmallVector<MmaOp> products(loop.getOps<MmaOp>());
  // One that held the token at a barrier would wait for those that need it.
  if (products.size() != 2 || !llvm::all_of(products, isWgmma) ||
      products[0].getFromRegisters() || !products[1].getFromRegisters() ||
      products[0].getAsync() || !products[1].getAsync() ||
      loop.walk([](BarrierOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    return {};
  int64_t depth = cast<SharedType>(products[0].getB().getType()).getShape()[0];
  if (depth + products[1].getType().getShape().back() < kLeastProductsEach)
    return {};
  return products;
}

void mlir::tile::takeTurns(RolesOp roles) {
  PtxBuilder b(roles);
  int64_t count = b.plan.getThreadCount() / kWarpgroupSize;
  SmallVector<SmallVector<MmaOp>> chains;
  roles.getConsumer().walk([&](scf::ForOp loop) {
    if (SmallVector<MmaOp> products = findChain(loop); !products.empty())
      chains.push_back(products);
  });
  if (chains.empty() || count < 2 || count > kMostTurns)
    return;

  b.setInsertionPointToStart(&roles.getConsumer().front());
  Value group = b.div(SubgroupIdOp::create(b), kWarpsPerGroup);
  Value own = b.add(group, kFirstTurnBarrier);
  Value next = b.add(b.rem(b.add(group, 1), count), kFirstTurnBarrier);
  auto take = [&] {
    b.emit(fmt::format("bar.sync $0, {};", 2 * kWarpgroupSize), own);
  };
  auto pass = [&] {
    b.emit(fmt::format("bar.arrive $0, {};", 2 * kWarpgroupSize), next);
  };
  b.when(b.equal(group, count - 1), {}, [&] {
    pass();
    return Value();
  });
  for (ArrayRef<MmaOp> products : chains) {
    Operation *loop = products[0]->getParentOp();
    b.setInsertionPoint(loop);
    take();
    b.setInsertionPoint(products[0]);
    pass();
    b.setInsertionPoint(products[1]);
    take();
    b.setInsertionPointAfter(loop);
    pass();
  }
  b.setInsertionPointToEnd(&roles.getConsumer().front());
  b.when(b.equal(group, 0), {}, [&] {
    take();
    return Value();
  });
}
