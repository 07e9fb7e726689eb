// Each block of the cluster has a whole copy of the workgroup's shared memory:
// stores go to all copies, and loads stay local.
//
// A barrier of the cluster costs a fence of the whole GPU. So where a kernel
// only ever exchanges a few partial results, each store counts itself in at an
// mbarrier of the block that receives it, and that block waits for the bytes
// alone.

#include "Target/PTX/Spread.h"

#include "Target/PTX/PtxBuilder.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kWordBytes = 4;

static ArrayRef<int64_t> getExchange(Operation *barrier) {
  auto range = barrier->getAttrOfType<DenseI64ArrayAttr>(kExchangeAttrName);
  return range && range.size() == 2 ? range.asArrayRef() : ArrayRef<int64_t>();
}

/// Whether each runs once, and ends an exchange of words in a place of its own.
static bool areAllExchanges(ArrayRef<Operation *> steps) {
  SmallVector<std::pair<int64_t, int64_t>> ranges;
  for (Operation *op : steps) {
    auto store = dyn_cast<LaneStoreOp>(op);
    if (!isa<func::FuncOp>(op->getParentOp()) ||
        (store ? getByteWidth(store.getValues()[0].getType()) < kWordBytes
               : getExchange(op).empty()))
      return false;
    if (!store)
      ranges.emplace_back(getExchange(op)[0], getExchange(op)[1]);
  }
  llvm::sort(ranges);
  for (auto [before, after] : llvm::zip(ranges, llvm::drop_begin(ranges)))
    if (before.first + before.second > after.first)
      return false;
  return isa<BarrierOp>(steps.back());
}

/// `barrier` is null for a plain store.
static void storeEverywhere(PtxBuilder &b, LaneStoreOp op, Value barrier) {
  int64_t bytes = getByteWidth(op.getValues()[0].getType());
  Value mask = op.getMask() ? op.getMask() : b.constant(b.getI1Type(), 1);
  for (int64_t block = 0; block < b.plan.getSpread(); ++block) {
    auto reach = [&](Value address) {
      return b.emitPure("mapa.shared::cluster.u32 $0, $1, $2;",
                        {address, b.i32(block)}, b.getI32Type());
    };
    Value first = reach(b.getAddress(b.resize(op.getOffset(), b.getI32Type())));
    for (auto [index, value] : llvm::enumerate(op.getValues())) {
      Registers inputs{mask, b.add(first, static_cast<int64_t>(index) * bytes),
                       bytes == 1 ? b.resize(value, b.getI16Type()) : value};
      if (barrier)
        inputs.push_back(reach(barrier));
      b.emit(
          barrier
              ? fmt::format(
                    "@$0 st.async.shared::cluster.mbarrier::complete_tx::"
                    "bytes.b{} [$1], $2, [$3];",
                    8 * bytes)
              : fmt::format("@$0 st.shared::cluster.b{} [$1], $2;", 8 * bytes),
          inputs);
    }
  }
}

void tile::spreadSharedMemory(func::FuncOp function, PlanAttr plan) {
  SmallVector<Operation *> steps;
  function.walk([&](Operation *op) {
    auto store = dyn_cast<LaneStoreOp>(op);
    if (isa<BarrierOp>(op) ||
        (store && store.getBase().getType().getIsShared()))
      steps.push_back(op);
  });
  if (steps.empty())
    return;

  PtxBuilder b(&function.front().front(), plan);
  SmallVector<Value> barriers;
  if (areAllExchanges(steps)) {
    auto ends = llvm::filter_to_vector(steps, llvm::IsaPred<BarrierOp>);
    Value first =
        b.emit(fmt::format("{{\n.shared .align 8 .b64 exchanges[{}];\n"
                           "mov.u32 $0, exchanges;\n}}",
                           ends.size()),
               {}, b.getI32Type())
            .getResult(0);
    for (int64_t index = 0; index < std::ssize(ends); ++index)
      barriers.push_back(b.add(first, index * kBarrierBytes));
    Value isFirst = b.equal(
        b.rem(b.getThread(), plan.getThreadCount() / plan.getSpread()), 0);
    b.when(isFirst, {}, [&] {
      for (auto [end, barrier] : llvm::zip(ends, barriers))
        b.emit(fmt::format(
                   "mbarrier.init.shared::cta.b64 [$0], 1;\n"
                   "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], {};",
                   getExchange(end)[1]),
               barrier);
      b.emit("fence.mbarrier_init.release.cluster;");
      return Value();
    });
  }
  // A block's shared memory may be written only once that block has started.
  b.emit("barrier.cluster.arrive.relaxed.aligned;");
  b.setInsertionPoint(function.front().findAncestorOpInBlock(*steps.front()));
  b.emit("barrier.cluster.wait.aligned;");

  size_t ended = 0;
  for (Operation *op : steps) {
    b.setInsertionPoint(op);
    Value barrier = barriers.empty() ? Value() : barriers[ended];
    if (auto store = dyn_cast<LaneStoreOp>(op))
      storeEverywhere(b, store, barrier);
    else if (barrier)
      b.waitForPhase(barriers[ended++], b.i32(0));
    else
      b.emit("barrier.cluster.arrive.aligned;\nbarrier.cluster.wait.aligned;");
    op->erase();
  }
}
