// Sums that pass from a warp to its twin in another workgroup, register by
// register: batons through the workspace, and a pool's through shared memory.

#include "Target/PTX/Select.h"
#include "Transforms/Scratch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// A parcel is made of lines, in which each lane has this many registers.
constexpr int64_t kLaneWords = 4;
constexpr int64_t kLaneBytes = 4 * kLaneWords;
constexpr int64_t kLineBytes = kLaneBytes * kWarpSize;
constexpr int64_t kMostUnrolledLines = 16;

/// Calls `write` with each line's offset in the parcel, and its words.
static void forEachLine(PtxBuilder &b, ValueRange tiles,
                        function_ref<void(int64_t, ArrayRef<Value>)> write) {
  int64_t offset = 0;
  for (Value tile : tiles) {
    Registers words = b.unpack(tile);
    words.resize(llvm::alignTo(words.size(), kLaneWords), Value(words.back()));
    for (size_t first = 0; first < words.size();
         first += kLaneWords, offset += kLineBytes)
      write(offset, ArrayRef(words).slice(first, kLaneWords));
  }
}

/// Without the words that pad its last line.
static Value pack(PtxBuilder &b, Value like, ArrayRef<Value> words) {
  return PackOp::create(
      b, like.getType(),
      words.take_front(getDistribution(like).getRegisterCount()));
}

namespace {

/// One warp's place in the workspace. Its flag holds the launch's mark, plus
/// its own address, while the parcel waits to be taken.
struct Baton {
  Baton(PtxBuilder &b, Value workgroup, ValueRange tiles) {
    auto batons = BatonsOp::create(
        b, PointerType::get(b.getContext(), /*isShared=*/false),
        b.getI64Type());
    auto advance = [&](Value pointer, Value bytes) {
      return b.emitPure("add.u64 $0, $1, $2;",
                        {pointer, b.resize(bytes, b.getI64Type())},
                        b.getI64Type());
    };
    Value warp =
        b.add(b.mul(workgroup, b.plan.getSubgroups()), SubgroupIdOp::create(b));
    Value start =
        advance(batons.getPointer(), b.mul(warp, getBatonBytes(tiles)));
    lane = advance(start, b.mul(b.getLane(), kLaneBytes));
    flag = b.add(start, getParcelBytes(tiles));
    ready = b.add(flag, batons.getMark());
  }

  Value lane;
  Value flag;
  Value ready;
};

} // namespace

void tile::selectBaton(PassBatonOp op) {
  PtxBuilder b(op);
  Baton baton(b, WorkgroupIdOp::create(b), op.getValues());
  forEachLine(b, op.getValues(), [&](int64_t offset, ArrayRef<Value> words) {
    Registers inputs(words);
    inputs.push_back(baton.lane);
    b.emit(fmt::format("st.global.cg.v4.b32 [$4+{}], {};", offset,
                       formatVector(0, kLaneWords)),
           inputs);
  });
  b.emit("bar.warp.sync -1;\n@$0 st.release.gpu.global.b64 [$1], $2;",
         {b.equal(b.getLane(), 0), baton.flag, baton.ready});
  op.erase();
}

void tile::selectBaton(TakeBatonOp op) {
  PtxBuilder b(op);
  int64_t cluster =
      getWorkLoop(op->getParentOfType<KernelOp>()).getClusterAxis() ? 2 : 1;
  Baton baton(b, b.sub(WorkgroupIdOp::create(b), cluster), op.getResults());
  b.when(op.getFollows(), {}, [&] {
    b.emit("{\n.reg .pred done;\n.reg .b64 seen;\nwait:\n"
           "ld.acquire.gpu.global.b64 seen, [$1];\n"
           "setp.eq.b64 done, seen, $2;\n@!done bra wait;\n"
           "bar.warp.sync -1;\n@$0 st.relaxed.gpu.global.b64 [$1], 0;\n}",
           {b.equal(b.getLane(), 0), baton.flag, baton.ready});
    return Value();
  });
  // If a branch chose the sum's start, `ptxas` would serialise the `wgmma`.
  int64_t first = 0;
  for (auto [init, result] : llvm::zip(op.getInits(), op.getResults())) {
    Registers words;
    forEachLine(b, init, [&](int64_t offset, ArrayRef<Value> otherwise) {
      Registers inputs(otherwise);
      inputs.append({op.getFollows(), baton.lane});
      llvm::append_range(
          words,
          b.emit(fmt::format("@$8 ld.global.cg.v4.b32 {}, [$9+{}];",
                             formatVector(0, kLaneWords), first + offset),
                 inputs, ValueRange(otherwise).getTypes(), /*inPlace=*/true)
              .getResults());
    });
    result.replaceAllUsesWith(pack(b, result, words));
    first += getParcelBytes(result);
  }
  op.erase();
}

/// The warps are dealt to the workgroups in runs. Each that merges has an
/// mbarrier, and an inbox with a parcel from every split.
static LogicalResult selectSend(PoolOp pool, PoolSendOp send, Value split) {
  PtxBuilder b(pool);
  int64_t splits = b.plan.getPoolSize();
  int64_t mergers = countMergers(b.plan);
  int64_t parcelBytes = getParcelBytes(send.getValues());
  auto getBarrier = [&](Value place) {
    return b.getAddress(
        b.add(b.mul(place, kBarrierBytes), getSharedOffset(pool)));
  };
  b.when(b.less(b.getThread(), mergers), {}, [&] {
    b.emit(
        fmt::format("mbarrier.init.shared::cta.b64 [$0], 1;\n"
                    "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], {};\n"
                    "fence.mbarrier_init.release.cluster;",
                    splits * parcelBytes),
        getBarrier(b.getThread()));
    return Value();
  });

  b.setInsertionPoint(send);
  Value warp = SubgroupIdOp::create(b);
  Value owner = b.div(warp, mergers);
  Value barrier = getBarrier(b.rem(warp, mergers));
  Value inbox = b.add(b.add(b.mul(b.rem(warp, mergers), splits * parcelBytes),
                            b.mul(b.getLane(), kLaneBytes)),
                      getSharedOffset(send));
  auto reach = [&](Value address) {
    return b.emitPure("mapa.shared::cluster.u32 $0, $1, $2;", {address, owner},
                      b.getI32Type());
  };
  Value target = reach(b.getAddress(b.add(inbox, b.mul(split, parcelBytes))));
  Value signal = reach(barrier);
  // The inboxes lie where the rings were.
  b.emit(
      "barrier.cluster.arrive.relaxed.aligned;\nbarrier.cluster.wait.aligned;");
  forEachLine(b, send.getValues(), [&](int64_t offset, ArrayRef<Value> words) {
    Registers inputs(words);
    inputs.append({target, signal});
    b.emit(fmt::format("st.async.weak.shared::cluster.mbarrier::complete_tx::"
                       "bytes.v4.b32 [$4+{}], {}, [$5];",
                       offset, formatVector(0, kLaneWords)),
           inputs);
  });
  Value merges = b.equal(owner, split);
  b.when(merges, {}, [&] {
    b.waitForPhase(barrier, b.i32(0));
    return Value();
  });

  int64_t first = 0;
  for (Value sent : send.getValues()) {
    for (Operation *user : llvm::to_vector(sent.getUsers())) {
      auto read = dyn_cast<PoolReadOp>(user);
      if (!read)
        continue;
      if (Operation *outer = send->getBlock()->findAncestorOpInBlock(*read);
          !outer || outer->isBeforeInBlock(send))
        return emitError(read.getLoc(),
                         "expected to follow the tile.pool_send");
      // Unrolled, it would hold several large parcels at once.
      if (isa<scf::ForOp>(read->getParentOp()) &&
          parcelBytes > kMostUnrolledLines * kLineBytes)
        keepRolled(read->getParentOp());
      b.setInsertionPoint(read);
      Value parcel = b.add(
          inbox, b.mul(b.resize(read.getSplit(), b.getI32Type()), parcelBytes));
      Registers words;
      for (int64_t offset = 0; offset < getParcelBytes(sent);
           offset += kLineBytes)
        llvm::append_range(words, b.loadShared(b.add(parcel, first + offset),
                                               getElementType(sent.getType()),
                                               kLaneWords));
      read.replaceAllUsesWith(pack(b, sent, words));
      read.erase();
    }
    first += getParcelBytes(sent);
  }
  send.replaceAllUsesWith(merges);
  send.erase();
  return success();
}

LogicalResult tile::selectPool(PoolOp op) {
  PtxBuilder b(op);
  ForTilesOp work = getWorkLoop(cast<KernelOp>(op->getParentOp()));
  auto sends = work.getOps<PoolSendOp>();
  if (b.plan.getPool() == 0 || work.getPersistent() ||
      !llvm::hasSingleElement(sends))
    return emitError(op.getLoc(),
                     "expected a plan with a pool, and one tile.pool_send in a "
                     "work loop that is not persistent");
  Value split = b.rem(WorkgroupIdOp::create(b), b.plan.getPoolSize());
  if (failed(selectSend(op, *sends.begin(), split)))
    return failure();
  op.replaceAllUsesWith(b.resize(split, b.getIndexType()));
  op.erase();
  return success();
}
