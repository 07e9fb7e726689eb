// Accesses to views.

#include "Layout/MixedRadix.h"
#include "Plan/Signature.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/Lanes/Distributor.h"
#include "Transforms/Scratch.h"

using namespace mlir;
using namespace mlir::tile;

/// One thread's part of a window. The 64-bit work is done once for each axis:
/// the thread's first address, and how many elements lie before and after it.
/// Each access then adds a constant and compares constants.
class Distributor::Window {
public:
  Window(Distributor &parent, Value view, ValueRange origin, Value value,
         bool isChecked, Value rowEnd = {});

  /// Registers that one access moves.
  const std::vector<Indices> &getRuns() const { return runs; }
  Value getPointer() const { return pointer; }
  /// The byte offset of a register, and whether it is inside (null if surely).
  std::pair<Value, Value> locate(int64_t reg);

private:
  struct Axis {
    Value strideBytes;
    /// Bounds on a register's offset; null where they are proved idle.
    Value least;
    Value end;
  };

  LaneBuilder &b;
  const Distribution &layout;
  Value pointer;
  Value first;
  SmallVector<Axis> axes;
  std::vector<Indices> runs;
  /// By the offsets along all axes but the fastest.
  std::map<Indices, std::pair<Value, Value>> lines;
  int fastAxis;
};

Distributor::Window::Window(Distributor &parent, Value view, ValueRange origin,
                            Value value, bool isChecked, Value rowEnd)
    : b(parent.b), layout(parent.getLayout(value)), first(b.index(0)) {
  auto type = cast<ViewType>(view.getType());
  const ViewParts &parts = parent.views[view];
  pointer = parts.pointer;
  int lineAxis = getContiguousAxis(type, layout.getRank());
  runs = groupRuns(layout, lineAxis,
                   rowEnd && lineAxis == 0 ? 1 : getLineSize(type, origin));
  fastAxis =
      static_cast<int>(type.getContiguousAxis() < 0 ? type.getRank() - 1
                                                    : type.getContiguousAxis());

  size_t leading = origin.size() - layout.getRank();
  Indices shape = layout.getShape();
  shape.insert(shape.begin(), leading, 1);
  SmallVector<Value> within = b.getOrigin(layout);
  within.insert(within.begin(), leading, b.i32(0));
  for (auto [axis, index] : llvm::enumerate(origin)) {
    Value start = parent.getScalar(index);
    Axis &bounds = axes.emplace_back();
    bounds.strideBytes =
        b.mul(parts.strides[axis], getByteWidth(type.getElementType()));
    first = b.add(first,
                  b.mul(b.add(start, b.resize(within[axis], b.getIndexType())),
                        bounds.strideBytes));
    if (!isChecked)
      continue;
    // Clamping first keeps a wild origin from wrapping round into the view.
    int64_t limit = 2 * tilejit::kMaxExtent;
    if (!isKnownNonNegative(index)) {
      start = b.max(start, -limit);
      bounds.least = b.sub(b.clampToI32(b.sub(b.index(0), start), shape[axis]),
                           within[axis]);
    }
    Value extent = parts.extents[axis];
    bool isCut = rowEnd && axis == leading;
    if (isCut)
      extent = b.min(extent, b.max(rowEnd, 0));
    if (isCut || !isKnownToEndWithin(index, shape[axis], type.getDims()[axis]))
      bounds.end =
          b.sub(b.clampToI32(b.sub(extent, start), shape[axis]), within[axis]);
  }
}

std::pair<Value, Value> Distributor::Window::locate(int64_t reg) {
  Indices offsets = layout.getCoordinates(0, reg);
  offsets.insert(offsets.begin(), axes.size() - offsets.size(), 0);
  auto step = [&](std::pair<Value, Value> at, const Axis &axis,
                  int64_t offset) {
    at.first = b.add(at.first, b.mul(axis.strideBytes, offset));
    if (axis.least)
      at.second = b.both(at.second, b.less(axis.least, offset + 1));
    if (axis.end)
      at.second = b.both(at.second, b.greater(axis.end, offset));
    return at;
  };
  int64_t alongLine = std::exchange(offsets[fastAxis], 0);
  auto [line, isNew] = lines.try_emplace(offsets, first, Value());
  for (int axis = 0; isNew && axis < std::ssize(axes); ++axis)
    if (axis != fastAxis)
      line->second = step(line->second, axes[axis], offsets[axis]);
  return step(line->second, axes[fastAxis], alongLine);
}

Value Distributor::getFill(Value fill, Value result) {
  return fill ? getScalar(fill)
              : b.scalar(b.getZeroAttr(getElementType(result.getType())));
}

/// Where the access has scratch space, all replicas get what the first read.
void Distributor::setFromMemory(Value result, Registers read) {
  Operation *op = result.getDefiningOp();
  if (op->hasAttr(kOffsetAttrName)) {
    const Distribution &layout = getLayout(result);
    Indices strides = tilejit::getPlaceValues(layout.getShape());
    writeScratch(op, layout, read, strides, b.i32(0), b.isFirstReplica(layout));
    read = readScratch(op, layout, read.front().getType(), {0, strides});
  }
  set(result, read);
}

void Distributor::lower(LoadOp op) {
  Window window(*this, op.getView(), op.getOrigin(), op, !op.getUnchecked(),
                getScalar(op.getEnd()));
  Value fill = getFill(op.getFill(), op);
  Registers results(countRegisters(op));
  for (const Indices &run : window.getRuns()) {
    auto [offset, mask] = window.locate(run.front());
    auto load = LaneLoadOp::create(
        b, SmallVector<Type>(run.size(), fill.getType()), window.getPointer(),
        offset, mask, mask ? fill : Value());
    for (auto [reg, value] : llvm::zip(run, load.getValues()))
      results[reg] = value;
  }
  setFromMemory(op, results);
}

void Distributor::lower(StoreOp op) {
  Value value = op.getValue();
  Window window(*this, op.getView(), op.getOrigin(), value, !op.getUnchecked(),
                getScalar(op.getEnd()));
  Value isFirst = b.isFirstReplica(getLayout(value));
  for (const Indices &run : window.getRuns()) {
    auto [offset, mask] = window.locate(run.front());
    LaneStoreOp::create(
        b,
        llvm::map_to_vector(run, [&](int64_t reg) { return get(value)[reg]; }),
        window.getPointer(), offset, b.both(mask, isFirst));
  }
}

/// The byte offset of one element, and whether it is inside. The axes are added
/// in `order`.
std::pair<Value, Value> Distributor::locate(Value view, ValueRange coordinates,
                                            ArrayRef<int64_t> order) {
  const ViewParts &parts = views[view];
  int64_t width = getByteWidth(getElementType(view.getType()));
  Value offset = b.index(0);
  Value mask;
  for (int64_t axis : order) {
    Value coordinate = coordinates[axis];
    Value extent = parts.extents[axis];
    if (getBitWidth(coordinate.getType()) <= 32) {
      // Read as unsigned, a negative one is beyond 2^31.
      coordinate = b.resize(coordinate, b.getI32Type());
      extent = b.resize(b.min(extent, int64_t{1} << 31), b.getI32Type());
    } else {
      coordinate = b.resize(coordinate, b.getIndexType());
    }
    mask =
        b.both(mask, b.compare(arith::CmpIPredicate::ult, coordinate, extent));
    if (!coordinate.getType().isIndex())
      coordinate =
          b.resize(b.createOrFold<arith::ExtUIOp>(b.getI64Type(), coordinate),
                   b.getIndexType());
    offset =
        b.add(offset, b.mul(coordinate, b.mul(parts.strides[axis], width)));
  }
  return {offset, mask};
}

/// The same for one register of a gather's coordinates. The last axes and the
/// scalars go first, since many registers share their part of the sum.
std::pair<Value, Value> Distributor::locate(Value view, ValueRange coordinates,
                                            size_t reg) {
  auto isTile = [](Value list) { return isa<TileType>(list.getType()); };
  SmallVector<int64_t> order;
  for (bool tiles : {false, true})
    for (int64_t axis = std::ssize(coordinates); axis-- > 0;)
      if (isTile(coordinates[axis]) == tiles)
        order.push_back(axis);
  return locate(view,
                llvm::map_to_vector(coordinates,
                                    [&](Value list) {
                                      return get(list)[isTile(list) ? reg : 0];
                                    }),
                order);
}

/// The threads take the window's cache lines in turn.
void Distributor::lower(PrefetchOp op) {
  constexpr int64_t kCacheLineBytes = 128;
  ViewType view = op.getView().getType();
  Indices steps(view.getRank(), 1);
  steps[view.getContiguousAxis()] =
      kCacheLineBytes / getByteWidth(view.getElementType());
  Indices lines;
  for (auto [length, step] : llvm::zip(op.getShape(), steps))
    lines.push_back(tilejit::ceilDiv(length, step));
  int64_t count = tilejit::product(lines);
  for (int64_t first = 0; first < count; first += b.plan.getThreadCount()) {
    Value line = b.add(b.getThread(), first);
    Registers at = getAll(op.getOrigin());
    for (auto [coordinate, place, length, step] :
         llvm::zip(at, tilejit::getPlaceValues(lines), lines, steps))
      coordinate = b.add(
          coordinate, b.resize(b.mul(b.rem(b.div(line, place), length), step),
                               b.getIndexType()));
    auto [offset, mask] =
        locate(op.getView(), at, llvm::to_vector(llvm::seq(view.getRank())));
    b.when(b.both(mask, b.less(line, count)), {}, [&] {
      LanePrefetchOp::create(b, views[op.getView()].pointer, offset);
      return Value();
    });
  }
}

static std::vector<Indices> groupScatteredRuns(auto op, Value tile) {
  const Distribution &layout = getDistribution(tile);
  Line line =
      findLine(op.getView().getType(), op.getCoordinates(), layout.getRank());
  return groupRuns(layout, line.axis, line.size);
}

void Distributor::lower(GatherOp op) {
  Value fill = getFill(op.getFill(), op);
  Registers results(countRegisters(op));
  for (const Indices &run : groupScatteredRuns(op, op)) {
    auto [offset, mask] =
        locate(op.getView(), op.getCoordinates(), run.front());
    auto load = LaneLoadOp::create(
        b, SmallVector<Type>(run.size(), fill.getType()),
        views[op.getView()].pointer, offset, mask, fill, op.getOnce());
    for (auto [reg, value] : llvm::zip(run, load.getValues()))
      results[reg] = value;
  }
  setFromMemory(op, results);
}

LogicalResult Distributor::lower(GatherAsyncOp op) {
  ViewType view = op.getView().getType();
  SharedType buffer = op.getBuffer().getType();
  Line line = findLine(view, op.getCoordinates(), buffer.getRank());
  auto refuse = [&] {
    return emitError(op.getLoc(),
                     "expected rows that are the buffer's lines, in "
                     "runs of 16 aligned bytes, and no replicas");
  };
  if (line.axis < 0)
    return refuse();
  Distribution layout =
      getLayout(op.getCoordinates()[view.getContiguousAxis()]);
  if (line.axis != buffer.getLayout().getContiguous())
    layout = *layout.transpose({1, 0});
  bool isWhole =
      layout.getShape() == buffer.getShape() && layout.getReplicaCount() == 1;
  forEachRun(op.getBuffer(), layout, [&](const Indices &run, Value place) {
    isWhole &= std::ssize(run) == line.size &&
               line.size * getByteWidth(view.getElementType()) ==
                   tilejit::kMaxAlignBytes;
    auto [offset, mask] =
        locate(op.getView(), op.getCoordinates(), run.front());
    LaneCopyOp::create(b, views[op.getView()].pointer, offset,
                       b.getSharedBase(), place, mask);
  });
  return isWhole ? success() : LogicalResult(refuse());
}

void Distributor::lower(ScatterOp op) {
  Value value = op.getValue();
  Value isFirst = b.isFirstReplica(getLayout(value));
  for (const Indices &run : groupScatteredRuns(op, value)) {
    auto [offset, mask] =
        locate(op.getView(), op.getCoordinates(), run.front());
    LaneStoreOp::create(
        b,
        llvm::map_to_vector(run, [&](int64_t reg) { return get(value)[reg]; }),
        views[op.getView()].pointer, offset, b.both(mask, isFirst));
  }
}

void Distributor::lower(AtomicOp op) {
  Value isFirst = b.isFirstReplica(getLayout(op));
  Value zero = getFill({}, op);
  Registers results = get(op.getValue());
  for (auto [reg, value] : llvm::enumerate(results)) {
    auto [offset, mask] = locate(op.getView(), op.getCoordinates(), reg);
    value = b.when(b.both(mask, isFirst), zero, [&] {
      return LaneAtomicOp::create(b, op.getKind(), value,
                                  views[op.getView()].pointer, offset);
    });
  }
  setFromMemory(op, results);
}
