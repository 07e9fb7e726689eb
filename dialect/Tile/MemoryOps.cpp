#include "Tile/Syntax.h"

using namespace mlir;
using namespace mlir::tile;

/// Checks an access to elements of type `value` at `indexCount` indices.
static LogicalResult verifyAccess(Operation *op, ViewType view,
                                  size_t indexCount, Type value,
                                  Value fill = {}) {
  if (indexCount != view.getDims().size())
    return op->emitOpError() << "expects " << view.getRank()
                             << " indices, one for each axis of the view, but "
                                "found "
                             << indexCount;
  for (Type type : {value, fill ? fill.getType() : value})
    if (getElementType(type) != view.getElementType())
      return op->emitOpError()
             << "expects elements of the view's type " << view.getElementType()
             << ", but found " << getElementType(type);
  return success();
}

static LogicalResult verifyWindow(Operation *op, ViewType view,
                                  ValueRange origin, Type window,
                                  Value fill = {}) {
  if (getDims(window).size() > view.getDims().size())
    return op->emitOpError()
           << "expects a window of at most " << view.getRank()
           << " axes, but found " << formatDims(getDims(window));
  return verifyAccess(op, view, origin.size(), window, fill);
}

static LogicalResult verifyScattered(Operation *op, ViewType view,
                                     ValueRange coordinates, Type value,
                                     Value fill = {}) {
  for (Type type : coordinates.getTypes()) {
    Type element = getElementType(type);
    if (isa<FloatType>(element) || element.isInteger(1) ||
        (type != element && withElementType(value, element) != type))
      return op->emitOpError("expects each coordinate to be an integer, or a "
                             "tile of them like ")
             << value << ", but found " << type;
  }
  return verifyAccess(op, view, coordinates.size(), value, fill);
}

static LogicalResult verifyEnd(auto access, Type window) {
  if (access.getEnd() && (access.getUnchecked() || getDims(window).empty()))
    return access.emitOpError(
        "takes 'until' only for a checked access to a tile");
  return success();
}

LogicalResult IteratorOp::verify() {
  if (failed(verifyEnd(*this, getType())))
    return failure();
  ViewType view = getView().getType();
  if (std::optional<uint64_t> axis = getAxis();
      axis && *axis >= view.getDims().size())
    return emitOpError() << "expects an axis below " << view.getRank()
                         << ", but found " << static_cast<int64_t>(*axis);
  if (getStep() && !getAxis())
    return emitOpError("has a step, but no axis to move along");
  return verifyWindow(*this, view, getOrigin(), getType(), getFill());
}

LogicalResult PagedIteratorOp::verify() {
  ViewType pool = getView().getType();
  ViewType table = getTable().getType();
  if (pool.getRank() < 3 || std::ssize(getOrigin()) != pool.getRank() - 1 ||
      getType().getRank() != 2)
    return emitOpError("expects a pool that ends in pages, rows and columns, "
                       "one index fewer than its axes, and a window of 2 axes");
  if (!isa<IntegerType, ParameterType>(table.getElementType()))
    return emitOpError("expects a table of integers, but found ")
           << table.getElementType();
  return failure(failed(verifyAccess(*this, pool, pool.getRank(), getType())) ||
                 failed(verifyAccess(*this, table, getEntry().size(), table)));
}

LogicalResult PositionsOp::verify() {
  if (getType().getDims().getValue() !=
          getIterator().getType().getDims().getValue().take_front() ||
      !getType().getElementType().isInteger(32))
    return emitOpError("expects one i32 for each row of the window");
  return success();
}

LogicalResult LoadOp::verify() {
  return failure(failed(verifyEnd(*this, getType())) ||
                 failed(verifyWindow(*this, getView().getType(), getOrigin(),
                                     getType(), getFill())));
}

LogicalResult StoreOp::verify() {
  return failure(failed(verifyEnd(*this, getValue().getType())) ||
                 failed(verifyWindow(*this, getView().getType(), getOrigin(),
                                     getValue().getType())));
}

LogicalResult GatherOp::verify() {
  return verifyScattered(*this, getView().getType(), getCoordinates(),
                         getType(), getFill());
}

LogicalResult GatherAsyncOp::verify() {
  auto tiles = llvm::make_filter_range(getCoordinates().getTypes(),
                                       llvm::IsaPred<TileType>);
  SharedType buffer = getBuffer().getType();
  if (tiles.empty() ||
      !std::ranges::is_permutation(getShape(*tiles.begin()), buffer.getShape()))
    return emitOpError(
        "expects coordinates of the buffer's shape, or its transpose");
  return verifyScattered(
      *this, getView().getType(), getCoordinates(),
      withElementType(*tiles.begin(), buffer.getElementType()));
}

LogicalResult ScatterOp::verify() {
  return verifyScattered(*this, getView().getType(), getCoordinates(),
                         getValue().getType());
}

LogicalResult AtomicOp::verify() {
  if (failed(verifyAtomic(*this, getKind(), getElementType(getType()))))
    return failure();
  return verifyScattered(*this, getView().getType(), getCoordinates(),
                         getType());
}
