// 1. Find the operands of a loop's products that TMA can fetch.
// 2. Copy the loop's nest into a producer role that keeps only the origins.
//    An iterator's origin never depends on the loop's body, so nothing is
//    peeled. A second copy before it may give the first steps a head start.
// 3. In the consumers, wait for a slot where the loads were, and release it
//    when the products that read it are done. In a chain of products, each
//    operand has a ring of its own.
// 4. Send the result out by TMA too, so that it drains during the next tile.
//
// As a relay, both roles run only their leg of the loop.

#include "Plan/LaunchArgument.h"
#include "Plan/Plan.h"
#include "Target/PTX/LeaveRunning.h"
#include "Target/PTX/Roles.h"
#include "Target/PTX/StageResult.h"
#include "Target/PTX/Streams.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Scratch.h"
#include "Transforms/Slices.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

class RingBuilder {
public:
  RingBuilder(scf::ForOp loop, SmallVector<Stream> streams)
      : loop(loop), work(cast<ForTilesOp>(loop->getParentOp())),
        plan(getPlan(loop)), streams(std::move(streams)), b(work) {}
  void run();

private:
  bool isRagged() { return !work.getOps<RowExtentOp>().empty(); }
  bool isChain() { return llvm::any_of(loop.getOps<MmaOp>(), feedsProduct); }
  void pairWorkgroups();
  void declare();
  /// Returns its copy of the loop.
  scf::ForOp buildProducer();
  void buildHeadStart(RolesOp roles);
  /// What all rows share. The rest was most likely just written, to the cache.
  bool isWeights(Stream &stream) {
    return !dependsOn(stream.load.getOrigin(), work.getBody().getArgument(0));
  }
  void emitCopies(Value ring, IRMapping &mapping);
  void receive(Stream &stream, Value slot);
  void rewriteConsumer();
  void receiveInChain(Stream &stream);
  void doubleStillRings();
  void runAsRelay(scf::ForOp copies);

  scf::ForOp loop;
  ForTilesOp work;
  PlanAttr plan;
  SmallVector<Stream> streams;
  IndexBuilder b;
  /// Of the streams that move; one for all, unless the products are chained.
  SmallVector<Value> rings;
};

} // namespace

/// Whether its work tile writes anything before it has ended.
static bool writesUpTo(scf::ForOp loop) {
  return llvm::any_of(
      llvm::make_range(loop->getBlock()->begin(), ++loop->getIterator()),
      [](Operation &op) { return writesViews(&op); });
}

void RingBuilder::pairWorkgroups() {
  int64_t axis = plan.getClusterAxis();
  bool isPaired = false;
  if (axis < work.getBody().getNumArguments() && !writesUpTo(loop))
    for (Stream &stream : streams) {
      // Each half must start the swizzle's pattern of eight lines afresh.
      stream.isMulticast =
          !stream.stretches && !stream.isStill &&
          stream.type.getLineCount() % 16 == 0 &&
          !dependsOn(getProducerInputs(loop, stream.load.getOrigin()),
                     work.getBody().getArgument(axis));
      isPaired |= stream.isMulticast;
    }
  if (!isPaired) {
    emitRemark(loop.getLoc()) << "no clusters: neighbours along axis " << axis
                              << " share no operand, or the loop writes";
    return;
  }
  work.setClusterAxis(axis);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(loop);
  Value isOwned = OwnsTileOp::create(b);
  b.setInsertionPointAfter(loop);
  moveRestUnder(b, isOwned);
}

void RingBuilder::runAsRelay(scf::ForOp copies) {
  if (plan.getSplits() > 1 || !areWordTiles(loop.getResultTypes()) ||
      writesUpTo(loop) || !matchPattern(loop.getLowerBound(), m_Zero()) ||
      !matchPattern(loop.getStep(), m_One()) ||
      !isSameInEveryTile(loop.getUpperBound(), work)) {
    emitRemark(loop.getLoc(),
               "no relay: it takes an unsplit loop that writes nothing, "
               "carries 32-bit tiles, and is as long in every tile");
    return;
  }
  Value steps = loop.getUpperBound();
  for (scf::ForOp own : {copies, loop}) {
    b.setInsertionPoint(own);
    auto leg = RelayLegOp::create(b, own.getUpperBound());
    own.setLowerBound(leg.getFirst());
    own.setUpperBound(leg.getLast());
  }
  auto start =
      TakeBatonOp::create(b, loop.getResultTypes(),
                          b.greater(loop.getLowerBound(), 0), loop.getInits());
  loop.getInitArgsMutable().assign(start.getResults());

  b.setInsertionPointAfter(loop);
  Value last = loop.getUpperBound();
  scf::IfOp finish = moveRestUnder(b, b.equal(last, steps));
  b.createBlock(&finish.getElseRegion());
  auto pass = scf::IfOp::create(b, b.greater(last, 0));
  scf::YieldOp::create(b);
  b.setInsertionPointToStart(pass.thenBlock());
  PassBatonOp::create(b, loop.getResults());
}

/// Whether its lines are the rows of the first work axis, which end anywhere.
static bool hasRaggedLines(LoadOp load, ForTilesOp work) {
  ViewType view = load.getView().getType();
  return getContiguousAxis(view, 2) == 1 &&
         dependsOn(load.getOrigin()[view.getRank() - 2],
                   work.getBody().getArgument(0));
}

void RingBuilder::declare() {
  // One is for the store.
  size_t spareMaps = tilejit::kMaxTensorMaps - streams.size() - 1;
  for (Stream &stream : streams) {
    int64_t share = stream.type.getLineCount() / (stream.isMulticast ? 2 : 1);
    int64_t lines = std::min(share, kMaxBoxLines);
    while (share % lines != 0)
      lines -= 8;
    stream.map =
        TensorMapOp::create(b, stream.load.getView(), lines,
                            stream.type.getPanelWidth(), stream.stretches);
    // The engine is slow over lines that are out of bounds. Small boxes are
    // slow to multicast.
    if (spareMaps > 0 &&
        (stream.stretches || (!stream.isMulticast && !isChain() &&
                              tilejit::getMostEdgeRows(share) > 0 &&
                              hasRaggedLines(stream.load, work)))) {
      stream.edgeMap =
          TensorMapOp::create(b, stream.load.getView(),
                              stream.stretches ? lines : tilejit::kEdgeRows,
                              stream.type.getPanelWidth(), stream.stretches,
                              /*remainder=*/stream.stretches);
      --spareMaps;
    }
    stream.buffers = AllocSharedOp::create(
        b, stream.type, stream.isStill ? 1 : plan.getStages());
  }
  // In a chain, each product frees its operand long before the next does.
  for (Stream &stream : streams) {
    if (stream.isStill) {
      stream.ring = RingOp::create(b, 1);
      continue;
    }
    if (rings.empty() || isChain())
      rings.push_back(RingOp::create(b, plan.getStages()));
    stream.ring = rings.back();
  }
}

/// Fills the next slot of `ring`.
void RingBuilder::emitCopies(Value ring, IRMapping &mapping) {
  auto own = llvm::make_filter_range(
      streams, [&](Stream &stream) { return stream.ring == ring; });
  Value top = mapping.lookup(work.getBody().getArgument(0));
  int64_t bytes = 0;
  Value moreBytes;
  SmallVector<Value> atEdge;
  for (Stream &stream : own) {
    Value &isAtEdge = atEdge.emplace_back();
    if (!stream.stretches) {
      bytes += stream.type.getByteCount();
      continue;
    }
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(top.getParentBlock());
    Value rows = RowStepOp::create(b);
    if (stream.edgeMap) {
      ArrayAttr dims = stream.load.getView().getType().getDims();
      Value left = b.sub(b.createOrFold<SizeOp>(dims[dims.size() - 2]), top);
      isAtEdge = b.both(b.greater(left, 0), b.less(left, rows));
      rows = b.select(isAtEdge, left, rows);
    }
    Value own = b.mul(b.resize(rows, b.getI32Type()),
                      stream.type.getByteCount() / stream.type.getLineCount());
    moreBytes = moreBytes ? b.add(moreBytes, own) : own;
  }
  Value slot = RingAcquireOp::create(b, ring, bytes, moreBytes);
  for (auto [stream, isAtEdge] : llvm::zip(own, atEdge)) {
    SmallVector<Value> origin =
        recompute(b, stream.load.getOrigin(), work, mapping);
    Value buffer = StageOp::create(b, stream.buffers, slot);
    auto copy = [&](Value map, Value edge) {
      CopyAsyncOp::create(b, map, origin, buffer, ring, slot, edge,
                          stream.isMulticast,
                          plan.getHeadStart() > 0 && isWeights(stream));
    };
    if (!isAtEdge) {
      copy(stream.map, stream.edgeMap);
      continue;
    }
    OpBuilder::InsertionGuard guard(b);
    auto branch = scf::IfOp::create(b, isAtEdge, /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.thenBlock());
    copy(stream.edgeMap, {});
    b.setInsertionPointToStart(branch.elseBlock());
    copy(stream.map, {});
  }
}

scf::ForOp RingBuilder::buildProducer() {
  IRMapping mapping;
  RolesOp roles = splitRoles(b, loop, countProducerWarps(loop), mapping);
  auto copies = cast<scf::ForOp>(b.getBlock()->getParentOp());
  b.setInsertionPoint(copies);
  for (Stream &stream : streams)
    if (stream.isStill)
      emitCopies(stream.ring, mapping);
  b.setInsertionPointToStart(copies.getBody());
  for (Value ring : rings)
    emitCopies(ring, mapping);
  b.setInsertionPointToEnd(&roles.getProducer().front());
  if (work.getClusterAxis())
    for (auto ring : roles->getBlock()->getOps<RingOp>())
      RingDrainOp::create(b, ring);
  if (plan.getHeadStart() > 0 && !isRagged())
    buildHeadStart(roles);
  return copies;
}

void RingBuilder::buildHeadStart(RolesOp roles) {
  for (Stream &stream : streams)
    if (llvm::any_of(
            getInputs(getProducerInputs(loop, stream.load.getOrigin()), work),
            llvm::IsaPred<LoadOp>))
      return;
  IRMapping mapping;
  enterHeadStart(b, roles, loop, mapping);
  bool hasWeights =
      llvm::any_of(streams, [&](Stream &stream) { return isWeights(stream); });
  for (Stream &stream : streams)
    if (isWeights(stream) || !hasWeights)
      PrefetchAsyncOp::create(
          b, stream.map, recompute(b, stream.load.getOrigin(), work, mapping),
          stream.buffers);
}

/// Puts the slot's buffer in the place of the stream's load.
void RingBuilder::receive(Stream &stream, Value slot) {
  Value held = StageOp::create(b, stream.buffers, slot);
  if (Value end = stream.load.getEnd()) {
    IRMapping mapping;
    SmallVector<Value> span =
        recompute(b, {stream.load.getOrigin().take_back(2).front(), end},
                  stream.load->getParentOp(), mapping);
    Value lines = b.max(b.clampToI32(b.sub(b.max(span[1], 0), span[0]),
                                     stream.type.getLineCount()),
                        0);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, b.less(lines, stream.type.getLineCount()))
            .thenBlock());
    ClearLinesOp::create(b, held, lines);
  }
  if (stream.isRead())
    held = LoadSharedOp::create(b, stream.operand.getType(), held);
  stream.operand.replaceAllUsesWith(held);
}

/// The first and the last operation that use it, all of which are in one block.
static std::pair<Operation *, Operation *> findUsers(Value operand) {
  auto [first, last] = std::ranges::minmax(
      llvm::to_vector(operand.getUsers()),
      [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return {first, last};
}

/// The wait is a loop, which `ptxas` moves nothing across. So it follows the
/// product before, and leaves the arithmetic between them in one piece.
void RingBuilder::receiveInChain(Stream &stream) {
  auto [first, last] = findUsers(stream.operand);
  b.setInsertionPointAfter(last);
  stream.release = RingReleaseOp::create(b, stream.ring);
  b.setInsertionPoint(first);
  for (Stream &earlier : streams)
    if (earlier.release && earlier.release->isBeforeInBlock(first))
      b.setInsertionPointAfter(earlier.release);
  receive(stream, RingWaitOp::create(b, stream.ring));
}

void RingBuilder::rewriteConsumer() {
  for (Stream &stream : streams) {
    if (stream.isStill) {
      b.setInsertionPointAfter(loop);
      RingReleaseOp::create(b, stream.ring);
      b.setInsertionPoint(loop);
      receive(stream, RingWaitOp::create(b, stream.ring));
    } else if (isChain()) {
      receiveInChain(stream);
    }
  }
  if (!isChain()) {
    b.setInsertionPointToStart(loop.getBody());
    Value slot = RingWaitOp::create(b, rings.front());
    for (Stream &stream : streams)
      if (!stream.isStill)
        receive(stream, slot);
    b.setInsertionPoint(loop.getBody()->getTerminator());
    RingReleaseOp::create(b, rings.front());
  }
  // Only now, since the builder may stand at one of them.
  for (Stream &stream : streams) {
    if (stream.operand != stream.load)
      stream.operand.getDefiningOp()->erase();
    stream.load.erase();
  }
  (isChain() ? leaveLastRunning : leaveAllRunning)(loop);
}

/// With a second slot for what a work tile loads once, the producer runs on
/// into the next tile. It gets one if the rest surely leaves room.
void RingBuilder::doubleStillRings() {
  constexpr int64_t kAlignmentBytes = 512;
  if (!isChain() || llvm::any_of(loop.getOps<MmaOp>(), [](MmaOp mma) {
        return isa<TileType>(mma.getB().getType()) ||
               (isa<TileType>(mma.getA().getType()) && !mma.getFromRegisters());
      }))
    return;
  int64_t room = plan.getSharedLimit() - kAlignmentBytes;
  work->getParentOfType<KernelOp>().walk(
      [&](Operation *op) { room -= getSharedBytes(op); });
  for (Stream &stream : streams) {
    if (!stream.isStill || stream.type.getByteCount() > room)
      continue;
    room -= stream.type.getByteCount();
    stream.buffers.getDefiningOp<AllocSharedOp>().setCount(2);
    stream.ring.getDefiningOp<RingOp>().setSlots(2);
  }
}

void RingBuilder::run() {
  emitRemark(loop.getLoc())
      << "TMA fetches " << streams.size() << " operands through a ring of "
      << plan.getStages() << " stages";
  if (plan.getCluster() > 1 && !isRagged())
    pairWorkgroups();
  declare();
  scf::ForOp copies = buildProducer();
  if (plan.getRelay() > 0 && !isRagged())
    runAsRelay(copies);
  rewriteConsumer();
  stageResult(work, streams.front().ring.getDefiningOp());
  doubleStillRings();
}

bool tile::copyThroughRing(scf::ForOp loop) {
  SmallVector<Stream> streams = findStreams(loop);
  if (streams.empty())
    return false;
  RingBuilder(loop, std::move(streams)).run();
  return true;
}
