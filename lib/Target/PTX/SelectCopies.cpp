// Rings as mbarriers, and copies as TMA.
//
// Slot i has a "full" barrier, which the copies complete, and a "free" one, at
// which each consumer warp arrives. A barrier flips its phase each time that it
// completes, so a thread's place in the ring is a slot and the parity of its
// lap.

#include "Plan/Plan.h"
#include "Target/PTX/Fragments.h"
#include "Target/PTX/Select.h"
#include "Transforms/Scratch.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

class RingLowering {
public:
  explicit RingLowering(RingOp ring)
      : ring(ring), b(ring), slots(static_cast<int64_t>(ring.getSlots())),
        cluster(
            getWorkLoop(cast<KernelOp>(ring->getParentOp())).getClusterAxis()
                ? 2
                : 1) {}
  void run();

private:
  Value makeVariable();
  Value read(Value variable) {
    return LLVM::LoadOp::create(b, b.getI32Type(), variable);
  }
  /// Returns the slot that `cursor` leaves, and whether that ends a lap.
  std::pair<Value, Value> advance(Value cursor);
  Value getFull(Value slot) {
    return b.getAddress(
        b.add(b.mul(slot, kBarrierBytes), getSharedOffset(ring)));
  }
  Value getFree(Value slot) {
    return b.add(getFull(slot), slots * kBarrierBytes);
  }

  void initialize();
  Value waitForNext(bool isFree);
  void release();

  RingOp ring;
  PtxBuilder b;
  int64_t slots;
  int64_t cluster;
  Value nextSlot;
  Value lap;
  Value oldestSlot;
};

} // namespace

/// Only one in the function's first block stays in registers.
Value RingLowering::makeVariable() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(ring->getBlock());
  Value variable = LLVM::AllocaOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext()), b.getI32Type(), b.i32(1));
  LLVM::StoreOp::create(b, b.i32(0), variable);
  return variable;
}

std::pair<Value, Value> RingLowering::advance(Value cursor) {
  Value slot = read(cursor);
  Value isLast = b.equal(slot, slots - 1);
  LLVM::StoreOp::create(b, b.select(isLast, b.i32(0), b.add(slot, 1)), cursor);
  return {slot, isLast};
}

void RingLowering::initialize() {
  nextSlot = makeVariable();
  lap = makeVariable();
  oldestSlot = makeVariable();
  Value slot = b.getThread();
  b.when(b.less(slot, slots), {}, [&] {
    for (auto [barrier, arrivals] :
         {std::pair(getFull(slot),
                    ring.getGathered() ? b.plan.getThreadCount() : 1),
          std::pair(getFree(slot), b.plan.getSubgroups() * cluster)})
      b.emit(fmt::format("mbarrier.init.shared::cta.b64 [$0], {};", arrivals),
             barrier);
    b.emit("fence.mbarrier_init.release.cluster;");
    for (TensorMapOp map : ring->getBlock()->getOps<TensorMapOp>())
      if (map->isBeforeInBlock(ring))
        b.emit("prefetch.tensormap [$0];", map.getResult());
    return Value();
  });
  b.emit(cluster > 1 ? "barrier.cluster.arrive.relaxed.aligned;\n"
                       "barrier.cluster.wait.aligned;"
                     : "bar.sync 0;");
}

Value RingLowering::waitForNext(bool isFree) {
  auto [slot, isLast] = advance(nextSlot);
  Value parity = read(lap);
  LLVM::StoreOp::create(b, b.bitXor(parity, b.resize(isLast, b.getI32Type())),
                        lap);
  // A slot is free once the lap before is over, and a new barrier says so.
  b.waitForPhase(isFree ? getFree(slot) : getFull(slot),
                 b.bitXor(parity, isFree ? 1 : 0));
  return slot;
}

/// Lane r signals workgroup r of the cluster.
void RingLowering::release() {
  Value barrier = getFree(advance(oldestSlot).first);
  Value lane = b.getLane();
  // Only a `wgmma` is known to have read for the whole warp.
  if (ring.getGathered() ||
      !llvm::all_of(b.getBlock()->getOps<MmaOp>(), isWgmma))
    b.emit("bar.warp.sync -1;");
  if (cluster > 1)
    barrier = b.emitPure("mapa.shared::cluster.u32 $0, $1, $2;",
                         {barrier, b.rem(lane, cluster)}, b.getI32Type());
  b.emit(fmt::format("@$0 mbarrier.arrive.shared::{}.b64 _, [$1];",
                     cluster > 1 ? "cluster" : "cta"),
         {b.less(lane, cluster), barrier});
}

/// Visits where each panel starts along the lines.
static void forEachPanel(SharedType buffer,
                         function_ref<void(int64_t along)> visit) {
  int64_t length = buffer.getShape()[buffer.getLayout().getContiguous()];
  for (int64_t along = 0; along < length; along += buffer.getPanelWidth())
    visit(along);
}

/// Visits the boxes of a buffer's first `lineCount` lines.
static void forEachBox(TensorMapOp map, SharedType buffer, int64_t lineCount,
                       function_ref<void(int64_t line, int64_t along)> visit) {
  forEachPanel(buffer, [&](int64_t along) {
    for (int64_t line = 0; line < lineCount;
         line += static_cast<int64_t>(map.getLines()))
      visit(line, along);
  });
}

namespace {

/// This workgroup's share of one `tile.copy_async`. Lines count from its first.
class Copier {
public:
  Copier(PtxBuilder &b, CopyAsyncOp op, Value barrier, int64_t copiers)
      : b(b), op(op), map(op.getMap().getDefiningOp<TensorMapOp>()),
        buffer(op.getBuffer().getType()), coordinates(b, map, op.getOrigin()),
        barrier(barrier), copiers(copiers),
        share(buffer.getLineCount() / copiers),
        firstLine(b.mul(b.rem(WorkgroupIdOp::create(b), copiers), share)) {}
  void run();

private:
  /// What every copy takes first: its destination, barrier and workgroups.
  Registers getInputs(Value line, int64_t along);
  std::string getQualifiers() const {
    return fmt::format(".shared::cluster.global.mbarrier::complete_tx::bytes{}",
                       copiers > 1 ? ".multicast::cluster" : "");
  }
  const char *getSignal() const { return copiers > 1 ? "[$1], $2" : "[$1]"; }
  void copyBox(Value source, Value line, int64_t along);
  void copyEdge(Value lines);

  PtxBuilder &b;
  CopyAsyncOp op;
  TensorMapOp map;
  SharedType buffer;
  Coordinates coordinates;
  Value barrier;
  int64_t copiers;
  int64_t share;
  Value firstLine;
};

} // namespace

Registers Copier::getInputs(Value line, int64_t along) {
  Value place = b.add(b.add(firstLine, line),
                      along / buffer.getPanelWidth() * buffer.getLineCount());
  return {b.add(b.getBufferAddress(op.getBuffer()),
                b.mul(place, buffer.getPitchBytes())),
          barrier, b.constant(b.getI16Type(), (1 << copiers) - 1)};
}

void Copier::copyBox(Value source, Value line, int64_t along) {
  Registers inputs = getInputs(line, along);
  inputs.push_back(source);
  if (op.getOnce())
    inputs.push_back(
        b.emitPure("createpolicy.fractional.L2::evict_first.b64 $0, 1.0;", {},
                   b.getI64Type()));
  std::string at = coordinates.append(inputs, b.add(firstLine, line), along);
  b.emit(fmt::format("cp.async.bulk.tensor.{}d{}{} [$0], [$3, {}], {}{};",
                     op.getOrigin().size(), getQualifiers(),
                     op.getOnce() ? ".L2::cache_hint" : "", at, getSignal(),
                     op.getOnce() ? ", $4" : ""),
         inputs);
}

void Copier::copyEdge(Value lines) {
  auto step = static_cast<int64_t>(
      op.getEdge().getDefiningOp<TensorMapOp>().getLines());
  Value covered = b.mul(b.ceilDiv(lines, b.i32(step)), step);
  forEachPanel(buffer, [&](int64_t along) {
    Registers inputs = getInputs(covered, along);
    inputs.push_back(
        b.mul(b.sub(b.i32(share), covered), buffer.getPitchBytes()));
    b.emit(fmt::format("{{\n.global .align 128 .b8 zeros[{}];\n"
                       "cp.async.bulk{} [$0], [zeros], $3, {};\n}}",
                       share * buffer.getPitchBytes(), getQualifiers(),
                       getSignal()),
           inputs);
  });
  auto boxes = scf::ForOp::create(b, b.i32(0), covered, b.i32(step));
  keepRolled(boxes);
  b.setInsertionPointToStart(boxes.getBody());
  forEachPanel(buffer, [&](int64_t along) {
    copyBox(op.getEdge(), boxes.getInductionVar(), along);
  });
}

void Copier::run() {
  OpBuilder::InsertionGuard guard(b);
  if (op.getEdge()) {
    ViewType view = map.getView().getType();
    int64_t axis = view.getRank() -
                   (view.getContiguousAxis() == view.getRank() - 1 ? 2 : 1);
    Value left = b.sub(b.createOrFold<SizeOp>(view.getDims()[axis]),
                       op.getOrigin()[axis]);
    Value lines =
        b.max(b.sub(b.clampToI32(left, buffer.getLineCount()), firstLine), 0);
    auto step = static_cast<int64_t>(
        op.getEdge().getDefiningOp<TensorMapOp>().getLines());
    auto branch = scf::IfOp::create(
        b,
        b.greater(lines,
                  std::min(share - step, tilejit::getMostEdgeRows(share))),
        /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.elseBlock());
    copyEdge(lines);
    b.setInsertionPointToStart(branch.thenBlock());
  }
  forEachBox(map, buffer, share, [&](int64_t line, int64_t along) {
    copyBox(map, b.i32(line), along);
  });
}

void tile::selectClear(ClearLinesOp op) {
  PtxBuilder b(op);
  SharedType buffer = op.getBuffer().getType();
  int64_t pitch = buffer.getPitchBytes();
  int64_t panelBytes = buffer.getLineCount() * pitch;
  int64_t threads = kWarpgroupSize;
  // A swizzle moves nothing from one line to another.
  Value first =
      b.add(b.mul(op.getFirst(), pitch),
            b.mul(b.rem(b.getThread(), threads), tilejit::kMaxAlignBytes));
  auto pieces = scf::ForOp::create(b, first, b.i32(panelBytes),
                                   b.i32(threads * tilejit::kMaxAlignBytes));
  keepRolled(pieces);
  b.fenceForWgmma();
  b.waitForWarpgroup();
  b.setInsertionPointToStart(pieces.getBody());
  for (int64_t panel = 0; panel < buffer.getByteCount(); panel += panelBytes)
    b.storeShared(Registers(4, b.i32(0)),
                  b.add(b.add(b.getBufferOffset(op.getBuffer()),
                              pieces.getInductionVar()),
                        panel),
                  {});
  op.erase();
}

void tile::selectPrefetch(PrefetchAsyncOp op) {
  PtxBuilder b(op);
  auto map = op.getMap().getDefiningOp<TensorMapOp>();
  SharedType buffer = op.getBuffer().getType();
  Coordinates coordinates(b, map, op.getOrigin());
  forEachBox(
      map, buffer, buffer.getLineCount(), [&](int64_t line, int64_t along) {
        Registers inputs{map};
        std::string at = coordinates.append(inputs, b.i32(line), along);
        b.emit(fmt::format(
                   "cp.async.bulk.prefetch.tensor.{}d.L2.global.tile [$0, {}];",
                   op.getOrigin().size(), at),
               inputs);
      });
  op.erase();
}

void RingLowering::run() {
  initialize();
  for (Operation *user : llvm::to_vector(ring->getUsers())) {
    b.setLoc(user->getLoc());
    b.setInsertionPoint(user);
    llvm::TypeSwitch<Operation *>(user)
        .Case([&](RingAcquireOp op) {
          Value slot = waitForNext(/*isFree=*/true);
          if (!ring.getGathered())
            b.emit("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;",
                   {getFull(slot),
                    b.add(op.getMore() ? Value(op.getMore()) : b.i32(0),
                          static_cast<int64_t>(op.getBytes()))});
          op.replaceAllUsesWith(slot);
        })
        .Case([&](RingWaitOp op) {
          op.replaceAllUsesWith(waitForNext(/*isFree=*/false));
          if (ring.getGathered() &&
              llvm::any_of(op->getBlock()->getOps<MmaOp>(), isWgmma))
            b.fenceForWgmma();
        })
        .Case([&](RingFillOp op) {
          b.emit("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [$0];",
                 getFull(op.getSlot()));
        })
        .Case([&](RingReleaseOp) { release(); })
        .Case([&](RingDrainOp) {
          for (int64_t slot = 0; slot < slots; ++slot)
            waitForNext(/*isFree=*/true);
        })
        .Case([&](CopyAsyncOp op) {
          Copier(b, op, getFull(op.getSlot()), op.getMulticast() ? cluster : 1)
              .run();
        });
    user->erase();
  }
  ring.erase();
}

void tile::selectRing(RingOp op) { RingLowering(op).run(); }
