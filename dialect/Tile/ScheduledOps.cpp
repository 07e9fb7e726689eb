// Verifiers of the scheduled and lane levels.

#include "Plan/Plan.h"
#include "Tile/Syntax.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult StageOp::verify() {
  if (!getBuffers().getDefiningOp<AllocSharedOp>())
    return emitOpError("expects the result of a tile.alloc_shared");
  return success();
}

static LogicalResult verifyLike(Operation *op, TileType tile,
                                SharedType buffer) {
  if (tile.getDims() != buffer.getDims() ||
      tile.getElementType() != buffer.getElementType())
    return op->emitOpError()
           << "expects a buffer like " << tile << ", but found " << buffer;
  return success();
}

LogicalResult StoreSharedOp::verify() {
  return verifyLike(*this, getValue().getType(), getBuffer().getType());
}

LogicalResult LoadSharedOp::verify() {
  return verifyLike(*this, getType(), getBuffer().getType());
}

LogicalResult PrefetchOp::verify() {
  ViewType view = getView().getType();
  int64_t elements = 1;
  for (int64_t length : getShape())
    elements *=
        elements > tilejit::kMaxTileElements
            ? 1
            : std::clamp<int64_t>(length, 0, 2 * tilejit::kMaxTileElements);
  if (view.getContiguousAxis() < 0 ||
      getOrigin().size() != view.getDims().size() ||
      getShape().size() != view.getDims().size() || elements < 1 ||
      elements > tilejit::kMaxTileElements)
    return emitOpError(
        "expects a view with a contiguous axis, and the origin and "
        "shape of a tile with all of its axes");
  return success();
}

LogicalResult TensorMapOp::verify() {
  ViewType view = getView().getType();
  int64_t axis = view.getContiguousAxis() - (view.getRank() - 2);
  if (view.getRank() < 2 || view.getRank() > 5 || axis < 0 ||
      view.getAlignBytes() != tilejit::kMaxAlignBytes ||
      !getDataType(view.getElementType()))
    return emitOpError("expects a view of 2 to 5 axes, aligned to 16 bytes and "
                       "contiguous along one of the last two");
  uint64_t bytes = getWidth() * getByteWidth(view.getElementType());
  if (getWidth() > 256 ||
      (bytes > 128 ? bytes % 128 != 0
                   : getLines() % 8 != 0 ||
                         !llvm::is_contained({32U, 64U, 128U}, bytes)))
    return emitOpError("expects a multiple of 8 lines, of 32, 64 or 128 bytes; "
                       "or lines of a larger multiple of 128 bytes, and at "
                       "most 256 elements");
  return success();
}

/// Checks that boxes of `map`, `copiers` at a time, fill `buffer` exactly.
static LogicalResult verifyBoxes(Operation *op, Value map, ValueRange origin,
                                 SharedType buffer, int64_t copiers) {
  auto source = map.getDefiningOp<TensorMapOp>();
  if (!source)
    return op->emitOpError("expects the result of a tile.tensor_map");
  ViewType view = source.getView().getType();
  auto lines = static_cast<int64_t>(source.getLines());
  auto width = static_cast<int64_t>(source.getWidth());
  if (origin.size() != view.getDims().size() ||
      view.getElementType() != buffer.getElementType() ||
      buffer.getLayout().getPad() != 0 ||
      (buffer.getLayout().getSwizzle() == 0) !=
          (buffer.getPitchBytes() > 128) ||
      width != buffer.getPanelWidth() ||
      buffer.getLineCount() % (lines * copiers) != 0)
    return op->emitOpError() << "cannot fill " << buffer << " with boxes of "
                             << lines << " lines of " << width << " from "
                             << view << " at " << origin.size() << " indices";
  return success();
}

LogicalResult CopyAsyncOp::verify() {
  for (Value map : {Value(getMap()), Value(getEdge())})
    if (map &&
        failed(verifyBoxes(*this, map, getOrigin(), getBuffer().getType(),
                           getMulticast() ? 2 : 1)))
      return failure();
  return success();
}

LogicalResult PrefetchAsyncOp::verify() {
  return verifyBoxes(*this, getMap(), getOrigin(), getBuffer().getType(), 1);
}

LogicalResult StoreAsyncOp::verify() {
  ViewType view = getView().getType();
  SharedType buffer = getBuffers().getType();
  if (getValue().getType().getRank() != 2 ||
      std::ssize(getOrigin()) != view.getRank() || view.getRank() < 2 ||
      view.getContiguousAxis() < view.getRank() - 2 ||
      view.getElementType() != buffer.getElementType() ||
      view.getElementType() != getValue().getType().getElementType())
    return emitOpError("expects a matrix, a view that is contiguous along it, "
                       "an index for each axis, and buffers of its type");
  return getMap() ? verifyBoxes(*this, getMap(), getOrigin(), buffer, 1)
                  : success();
}

static LogicalResult verifyLine(Operation *op, TypeRange types) {
  if (types.empty() || !llvm::all_equal(types) || !getDataType(types.front()) ||
      !llvm::isPowerOf2_64(types.size()) ||
      std::ssize(types) * getByteWidth(types.front()) > tilejit::kMaxAlignBytes)
    return op->emitOpError("expects values of one type that fill 1, 2, 4, 8 or "
                           "16 bytes");
  return success();
}

LogicalResult LaneLoadOp::verify() {
  if (failed(verifyLine(*this, getResultTypes())))
    return failure();
  if (!getMask() != !getFill() ||
      (getFill() && getFill().getType() != getType(0)))
    return emitOpError("expects a mask and a fill of the results' type, or "
                       "neither");
  return success();
}

LogicalResult LaneStoreOp::verify() {
  return verifyLine(*this, getValues().getTypes());
}

LogicalResult LaneAtomicOp::verify() {
  if (getBase().getType().getIsShared())
    return emitOpError("expects a pointer to global memory");
  return verifyAtomic(*this, getKind(), getType());
}

LogicalResult InstructionOp::verify() {
  if (getInPlace() &&
      !llvm::equal(getInputs().take_front(getNumResults()).getTypes(),
                   getResultTypes()))
    return emitOpError("expects its first operands to have the results' types");
  return success();
}

void InstructionOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

static LogicalResult verifyRegisters(Operation *op, TileType tile,
                                     TypeRange registers) {
  Type element = tile.getElementType();
  if (isa<ParameterType>(element))
    return op->emitOpError("expects a tile of a known type, but found ")
           << tile;
  Type bits = IntegerType::get(op->getContext(), getBitWidth(element));
  if (!tile.getDistribution() ||
      tile.getDistribution().getValue().getRegisterCount() !=
          std::ssize(registers) ||
      !llvm::all_equal(registers) ||
      !llvm::is_contained({element, bits}, registers.front()))
    return op->emitOpError("expects one element for each register of the "
                           "tile's distribution");
  return success();
}

LogicalResult UnpackOp::verify() {
  return verifyRegisters(*this, getTile().getType(), getResultTypes());
}

LogicalResult PackOp::verify() {
  return verifyRegisters(*this, getType(), getOperandTypes());
}

LogicalResult UnpackViewOp::verify() {
  if (getPointer().getType().getIsShared() ||
      std::ssize(getStrides()) != getView().getType().getRank())
    return emitOpError("expects a global pointer, and a stride for each axis");
  return success();
}

static LogicalResult verifyParts(Operation *op, Type whole, TypeRange parts) {
  auto vector = dyn_cast<VectorType>(whole);
  int64_t count = vector ? vector.getNumElements() : 1;
  Type element = vector ? vector.getElementType() : whole;
  if (parts.empty() || !llvm::all_equal(parts) || !getDataType(element) ||
      !getDataType(parts.front()) || !llvm::isPowerOf2_64(parts.size()) ||
      parts.size() > 16 ||
      std::ssize(parts) * getBitWidth(parts.front()) !=
          count * getBitWidth(element))
    return op->emitOpError("expects 1, 2, 4, 8 or 16 parts of one type, with "
                           "as many bits as the whole");
  return success();
}

LogicalResult JoinOp::verify() {
  return verifyParts(*this, getType(), getOperandTypes());
}

OpFoldResult JoinOp::fold(FoldAdaptor) {
  auto source = getParts().front().getDefiningOp<SeparateOp>();
  if (source && source.getWhole().getType() == getType() &&
      llvm::equal(source.getParts(), getParts()))
    return source.getWhole();
  return {};
}

LogicalResult SeparateOp::verify() {
  return verifyParts(*this, getWhole().getType(), getResultTypes());
}
