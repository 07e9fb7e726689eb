// One kernel can serve many tile heights, if no row can tell where in its tile
// it stands. While the height is an open parameter, types show which axes are
// rows. Each of those must come from memory at the tile's origin, pass through
// operations that treat all rows alike, and go back at that origin.

#include "Transforms/Stretch.h"

#include "Plan/Plan.h"
#include "Transforms/IndexBuilder.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STRETCHROWSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

class RowCheck {
public:
  explicit RowCheck(ForTilesOp work)
      : height(work.getSteps()[0]), origin(work.getBody().getArgument(0)) {}
  bool isSafe(Operation *op);
  bool hasSeenAllUses() const { return origin.getNumUses() == uses; }
  bool names(Attribute attribute) const {
    return attribute
        .walk([&](ParameterAttr name) {
          return WalkResult(failure(name == height));
        })
        .wasInterrupted();
  }

private:
  int64_t countRowAxes(Type type) const {
    return llvm::count(getDims(type), height);
  }
  bool isRowAxis(Type type, uint64_t axis) const {
    return getDims(type)[axis] == height;
  }
  bool startsAtOrigin(auto access, Type type,
                      std::optional<uint64_t> moving = {});

  Attribute height;
  Value origin;
  unsigned uses = 0;
};

} // namespace

bool RowCheck::startsAtOrigin(auto access, Type type,
                              std::optional<uint64_t> moving) {
  ArrayAttr dims = getDims(type);
  size_t axis =
      access.getOrigin().size() - (dims.end() - llvm::find(dims, height));
  ++uses;
  return access.getOrigin()[axis] == origin && moving != axis &&
         !access.getUnchecked();
}

bool RowCheck::isSafe(Operation *op) {
  int64_t axes = 0;
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults())) {
    int64_t count = countRowAxes(value.getType());
    auto tile = dyn_cast<TileType>(value.getType());
    if (count > 1 || (count > 0 && (isa<ViewType>(value.getType()) ||
                                    (tile && tile.getDistribution()))))
      return false;
    axes += count;
  }
  if (names(op->getAttrDictionary()) ||
      isa<ScatterOp, AtomicOp, RowExtentOp>(op))
    return false;
  if (axes == 0)
    return !isa<StoreOp>(op);
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([&](IteratorOp start) {
        return startsAtOrigin(start, start.getType(), start.getAxis());
      })
      .Case([&](LoadOp load) { return startsAtOrigin(load, load.getType()); })
      .Case([&](StoreOp store) {
        Type type = store.getValue().getType();
        return isRowAxis(type, 0) && startsAtOrigin(store, type);
      })
      .Case([&](IotaOp iota) {
        return !isRowAxis(iota.getType(), iota.getAxis());
      })
      .Case([&](ReduceOp reduce) {
        return !isRowAxis(reduce.getSource().getType(), reduce.getAxis());
      })
      .Case([&](MmaOp mma) { return !isRowAxis(mma.getA().getType(), 1); })
      .Default(isa<ElementwiseOpInterface, SplatOp, ConstantOp, BroadcastOp,
                   TransposeOp, FoldOp, LoadWindowOp, YieldOp, scf::IfOp,
                   scf::YieldOp>(op));
}

bool tile::mayStretchRows(KernelOp kernel) {
  ForTilesOp work = getWorkLoop(kernel);
  Attribute height = work.getSteps()[0];
  RowCheck check(work);
  return isa<ParameterAttr>(height) &&
         llvm::count(work.getSteps(), height) == 1 &&
         !check.names(work.getExtents()) &&
         !work.getBody()
              .walk([&](Operation *op) {
                return WalkResult(success(check.isSafe(op)));
              })
              .wasInterrupted() &&
         check.hasSeenAllUses();
}

namespace {

struct StretchRowsPass : tile::impl::StretchRowsPassBase<StretchRowsPass> {
  void runOnOperation() override {
    if (failed(verifyPlanned(getOperation())))
      return signalPassFailure();
    int64_t least = getOperation().getPlanAttr().getLeastRows();
    if (least == 0)
      return;
    ForTilesOp work = getWorkLoop(getOperation());
    if (int64_t most = getLengths(work.getSteps())[0];
        most < least || most % tilejit::kRowGrain != 0) {
      emitError(work.getLoc())
          << "expected a first step that is a multiple of "
          << tilejit::kRowGrain << ", and at least " << least;
      return signalPassFailure();
    }
    work.walk([&](StoreOp store) {
      IndexBuilder b(store);
      Value end = b.add(work.getBody().getArgument(0),
                        RowStepOp::create(b).getResult());
      store.getEndMutable().assign(store.getEnd() ? b.min(end, store.getEnd())
                                                  : end);
    });
  }
};

} // namespace
