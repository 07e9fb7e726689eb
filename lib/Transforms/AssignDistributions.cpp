// 1. Copy each splat and iota for each of its uses, so that they tie nothing.
// 2. Tie together the tiles that must share a distribution: those of one
//    elementwise operation, and those that a loop or a condition passes on.
// 3. Anchor the classes that are still open: by the user's word, then by matrix
//    products, then by memory accesses, largest first. After each anchor,
//    spread it to the open classes that it reaches without moving an element.
// 4. Write the distributions into the types. Convert around a reduction whose
//    result is needed in another form, and around a badly scattered access.
//
// A class is decided once and never repaired, so the spreading ends.

#include "Plan/Plan.h"
#include "Support/Arithmetic.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"
#include "Transforms/Scratch.h"
#include "Transforms/Slices.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ASSIGNDISTRIBUTIONSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using tilejit::Result;

namespace {

/// A load or store of a tile, and the distribution that would suit it best.
struct Access {
  Operation *op;
  Value tile;
  int axis;
  Distribution coalesced;
};

class Inference {
public:
  explicit Inference(KernelOp kernel)
      : kernel(kernel), workgroup(kernel.getPlanAttr().getWorkgroup()) {}
  LogicalResult run();

private:
  void collect(Operation *op);
  void tie(ValueRange values);
  DistributionAttr lookup(Value tile) {
    return chosen.lookup(classes.getLeaderValue(tile.getAsOpaquePointer()));
  }
  void choose(Value tile, const Result<Distribution> &distribution);
  void spread();
  void spreadThrough(Operation *op);
  LogicalResult anchorOnUser();
  void convertWhereNeeded();

  KernelOp kernel;
  tilejit::Workgroup workgroup;
  SmallVector<Value> tiles;
  llvm::EquivalenceClasses<void *> classes;
  DenseMap<void *, DistributionAttr> chosen;
  /// The members of classes that are chosen but not yet spread.
  SmallVector<Value> pending;
  SmallVector<Access, 4> accesses;
};

} // namespace

static bool isTile(Value value) { return isa<TileType>(value.getType()); }

void Inference::tie(ValueRange values) {
  Value first;
  for (Value tile : llvm::make_filter_range(values, isTile)) {
    first = first ? first : tile;
    classes.unionSets(first.getAsOpaquePointer(), tile.getAsOpaquePointer());
  }
}

void Inference::collect(Operation *op) {
  for (Value tile : llvm::make_filter_range(op->getResults(), isTile)) {
    tiles.push_back(tile);
    tie(tile);
  }
  auto addAccess = [&](Value tile, ViewType view, ValueRange origin) {
    Indices shape = getShape(tile.getType());
    int axis = getContiguousAxis(view, std::ssize(shape));
    if (shape.empty() || !isTile(tile))
      return;
    int64_t run = axis < 0 ? 1 : getLineSize(view, origin);
    int fastAxis = axis < 0 ? static_cast<int>(shape.size()) - 1 : axis;
    accesses.push_back(
        {op, tile, axis, getCoalesced(shape, fastAxis, run, workgroup)});
  };
  auto tieAll = [&] {
    tie(llvm::to_vector(
        llvm::concat<Value>(op->getOperands(), op->getResults())));
  };
  auto addScattered = [&](auto access, Value tile) {
    tieAll();
    Indices shape = getShape(tile.getType());
    Line line = findLine(access.getView().getType(), access.getCoordinates(),
                         static_cast<int>(shape.size()));
    if (line.axis >= 0)
      accesses.push_back(
          {op, tile, line.axis,
           getCoalesced(shape, line.axis, line.size, workgroup)});
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<ElementwiseOpInterface, AtomicOp, SweepOp, PoolReadOp>(
          [&](auto) { tieAll(); })
      .Case([&](GatherOp gather) { addScattered(gather, gather); })
      .Case(
          [&](ScatterOp scatter) { addScattered(scatter, scatter.getValue()); })
      .Case([&](MmaOp mma) { tie({mma.getAccumulator(), mma.getResult()}); })
      .Case([&](MmaWaitOp wait) { tie({wait.getValue(), wait.getResult()}); })
      .Case([&](scf::ForOp loop) {
        for (auto [init, argument, result] : llvm::zip(
                 loop.getInits(), loop.getRegionIterArgs(), loop.getResults()))
          if (isTile(init)) {
            tiles.push_back(argument);
            tie({init, argument, result});
          }
      })
      .Case([&](scf::YieldOp) {
        for (auto [value, result] :
             llvm::zip(op->getOperands(), op->getParentOp()->getResults()))
          tie({value, result});
      })
      .Case([&](LoadOp load) {
        addAccess(load, load.getView().getType(), load.getOrigin());
      })
      .Case([&](StoreOp store) {
        addAccess(store.getValue(), store.getView().getType(),
                  store.getOrigin());
      });
}

void Inference::choose(Value tile, const Result<Distribution> &distribution) {
  if (!distribution || !isTile(tile) || lookup(tile))
    return;
  void *key = tile.getAsOpaquePointer();
  chosen[classes.getLeaderValue(key)] =
      DistributionAttr::get(kernel.getContext(), *distribution);
  for (void *member : classes.members(key))
    pending.push_back(Value::getFromOpaquePointer(member));
}

void Inference::spreadThrough(Operation *op) {
  if (!isa_and_present<RearrangeOpInterface, ReduceOp>(op))
    return;
  Value source = op->getOperand(0);
  Value result = op->getResult(0);
  Indices shape = getShape(result.getType());
  DistributionAttr from = lookup(source);
  DistributionAttr to = isTile(result) ? lookup(result) : from;
  if (!from == !to)
    return;
  const Distribution &known = (from ? from : to).getValue();
  Value open = from ? result : source;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](RedistributeOp) { choose(open, known); })
      .Case([&](ReshapeOp) {
        choose(open, known.reshape(getShape(open.getType())));
      })
      .Case([&](TransposeOp transpose) {
        Indices order = transpose.getOrder().vec();
        if (!from)
          for (auto [axis, sourceAxis] : llvm::enumerate(transpose.getOrder()))
            order[sourceAxis] = static_cast<int64_t>(axis);
        choose(open, known.transpose(order));
      })
      .Case<ReduceOp, BroadcastOp>([&](auto changesRank) {
        if (known.getRank() > std::ssize(getShape(open.getType())))
          choose(open,
                 known.reduce({static_cast<int64_t>(changesRank.getAxis())}));
      })
      .Case([&](SliceOp slice) {
        Indices begin = getLengths(slice.getOrigin());
        Indices end = begin;
        for (auto [last, length] : llvm::zip(end, shape))
          last += length;
        if (auto window = known.sliceWindow(begin, end); from && window)
          choose(open, window->distribution);
      });
}

void Inference::spread() {
  while (!pending.empty()) {
    Value tile = pending.pop_back_val();
    spreadThrough(tile.getDefiningOp());
    for (Operation *user : tile.getUsers())
      spreadThrough(user);
  }
}

LogicalResult Inference::anchorOnUser() {
  int64_t threads = workgroup.getThreadCount();
  for (Value tile : tiles) {
    DistributionAttr given = cast<TileType>(tile.getType()).getDistribution();
    if (!given)
      continue;
    int64_t count = given.getValue().getThreadCount();
    Result<Distribution> whole =
        count == threads ? given.getValue()
                         : given.getValue().replicate(threads / count);
    if (threads % count != 0 || !whole)
      return emitError(tile.getLoc())
             << "cannot spread a distribution of " << count
             << " threads over a workgroup of " << threads;
    choose(tile, whole);
  }
  spread();
  return success();
}

/// Gives `result` the distribution `produced`, and its users what they had.
static void convertAfter(Value result, const Distribution &produced) {
  auto type = cast<TileType>(result.getType());
  OpBuilder builder(result.getContext());
  builder.setInsertionPointAfterValue(result);
  auto convert = RedistributeOp::create(builder, result.getLoc(), type, result);
  result.replaceAllUsesExcept(convert, convert);
  result.setType(type.withDistribution(
      DistributionAttr::get(type.getContext(), produced)));
}

void Inference::convertWhereNeeded() {
  for (auto &[op, tile, axis, coalesced] : accesses) {
    // Its coordinates would have to move too.
    if (isa<GatherOp, ScatterOp>(op))
      continue;
    // Pieces smaller than a sector of memory waste most of each transfer.
    constexpr int64_t kLeastRunBytes = 16;
    Value value = isa<LoadOp>(op) ? tile : op->getOperand(0);
    const Distribution &held = getDistribution(value);
    int64_t run = getSubgroupRun(held, axis, workgroup.subgroupSize);
    if (axis < 0 || held.getReplicaCount() > 1 ||
        run * getByteWidth(getElementType(tile.getType())) >= kLeastRunBytes ||
        4 * run > getSubgroupRun(coalesced, axis, workgroup.subgroupSize))
      continue;
    if (isa<LoadOp>(op)) {
      convertAfter(tile, coalesced);
      continue;
    }
    OpBuilder builder(op);
    Type type = cast<TileType>(value.getType())
                    .withDistribution(
                        DistributionAttr::get(op->getContext(), coalesced));
    op->setOperand(0,
                   RedistributeOp::create(builder, op->getLoc(), type, value));
  }
  kernel.walk([](ReduceOp reduce) {
    Distribution left = *getDistribution(reduce.getSource())
                             .reduce({static_cast<int64_t>(reduce.getAxis())});
    if (isTile(reduce) && !left.isEquivalent(getDistribution(reduce)))
      convertAfter(reduce, left);
  });
}

LogicalResult Inference::run() {
  copyCheapProducers(kernel);
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { collect(op); });
  llvm::erase_if(accesses, [](const Access &access) {
    return cast<TileType>(access.tile.getType()).getDistribution();
  });
  if (failed(anchorOnUser()))
    return failure();

  auto anchor = [&](Value tile, const Distribution &distribution) {
    choose(tile, distribution);
    spread();
  };
  kernel.walk([&](MmaOp mma) {
    anchor(mma, mma.getAnchor()
                    ? mma.getAnchorAttr().getValue()
                    : getSquare(mma.getType().getShape(), workgroup));
    mma.removeAnchorAttr();
  });
  // One product's result may be another's operand, and then the result decides.
  kernel.walk([&](MmaOp mma) {
    for (auto [operand, wanted] :
         {std::pair(mma.getA(), mma.removeAAnchorAttr()),
          {mma.getB(), mma.removeBAnchorAttr()}})
      if (wanted)
        anchor(operand, cast<DistributionAttr>(wanted).getValue());
  });
  // Among tiles of one size, those in memory decide.
  std::multimap<int64_t, std::pair<Value, const Access *>, std::greater<>>
      order;
  for (const Access &access : accesses)
    order.insert({countElements(access.tile), {access.tile, &access}});
  for (Value tile : tiles)
    order.insert({countElements(tile), {tile, nullptr}});
  for (auto [tile, access] : llvm::make_second_range(order)) {
    Indices shape = getShape(tile.getType());
    if (!lookup(tile))
      anchor(tile, access
                       ? access->coalesced
                       : getCoalesced(shape, static_cast<int>(shape.size()) - 1,
                                      1, workgroup));
  }

  for (Value tile : tiles)
    tile.setType(cast<TileType>(tile.getType()).withDistribution(lookup(tile)));
  convertWhereNeeded();
  return success();
}

static LogicalResult checkRegisters(Value tile, PlanAttr plan) {
  // Addresses, indices and an instruction's other operands need some too.
  constexpr int64_t kSpareRegisters = 26;
  int64_t limit = getRegisterLimit(plan.getTarget(),
                                   plan.getThreadCount() / plan.getSpread());
  int64_t needed =
      kSpareRegisters +
      tilejit::ceilDiv(
          getDistribution(tile).getRegisterCount() *
              std::max(getBitWidth(getElementType(tile.getType())), 16U),
          32);
  if (needed <= limit)
    return success();
  return emitBeyondDevice(tile.getLoc())
         << "this tile needs " << needed << " registers in each of "
         << plan.getThreadCount() << " threads, but the device has " << limit
         << "; use a smaller tile, or one that divides among the threads";
}

/// Each operation is repeated for each register, and compiling takes time and
/// memory in proportion.
static LogicalResult checkCodeSize(KernelOp kernel) {
  constexpr int64_t kMaxLaneOperations = 200000;
  int64_t count = 0;
  kernel.walk([&](Operation *op) {
    Operation *repeated =
        isa<SweepOp>(op->getParentOp()) ? op->getParentOp() : op;
    int64_t most = 1;
    for (Value value :
         llvm::concat<Value>(repeated->getOperands(), repeated->getResults()))
      if (isTile(value))
        most = std::max(most, getDistribution(value).getRegisterCount());
    count += most;
  });
  if (count <= kMaxLaneOperations)
    return success();
  return emitBeyondDevice(kernel.getLoc())
         << "each thread's code would have " << count
         << " operations, but the limit is " << kMaxLaneOperations;
}

static void remarkOnMovement(RearrangeOpInterface op) {
  using Kind = tilejit::Movement::Kind;
  if (!op->getParentOfType<scf::ForOp>())
    return;
  if (Kind kind = getMovement(op).kind; kind >= Kind::Shuffle)
    emitRemark(op.getLoc())
        << "at every step of a loop, this tile moves "
        << (kind == Kind::Shuffle ? "between lanes" : "through shared memory");
}

namespace {

struct AssignDistributionsPass
    : tile::impl::AssignDistributionsPassBase<AssignDistributionsPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(verifyPlanned(kernel)) || failed(verifyNoIterators(kernel)) ||
        failed(Inference(kernel).run()) || failed(checkCodeSize(kernel)))
      return signalPassFailure();
    WalkResult result = kernel.walk([&](Operation *op) {
      for (Value tile : llvm::make_filter_range(op->getResults(), isTile))
        if (failed(checkRegisters(tile, kernel.getPlanAttr())))
          return WalkResult::interrupt();
      if (auto rearrange = dyn_cast<RearrangeOpInterface>(op))
        remarkOnMovement(rearrange);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
