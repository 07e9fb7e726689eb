// The function, its control flow, and the operations that need no other thread.

#include "Layout/MixedRadix.h"
#include "Support/Arithmetic.h"
#include "Tile/Scalar.h"
#include "Transforms/Lanes/Distributor.h"
#include "Transforms/Lanes/Function.h"
#include "Transforms/Lanes/Interleave.h"
#include "Transforms/Passes.h"
#include "Transforms/Scratch.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using Kind = tilejit::LaunchArgument::Kind;

int64_t Distributor::countRegisters(Value value) {
  return isa<TileType>(value.getType()) ? getLayout(value).getRegisterCount()
                                        : 1;
}

Registers Distributor::getAll(ValueRange values) {
  Registers flat;
  for (Value value : values)
    llvm::append_range(flat, get(value));
  return flat;
}

void Distributor::setAll(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    int64_t count = countRegisters(value);
    set(value, flat.take_front(count));
    flat = flat.drop_front(count);
  }
}

Value Distributor::getSize(Attribute length) {
  if (auto size = dyn_cast<ParameterAttr>(length))
    return sizes[getSizeIndex(kernel, size)];
  return b.index(cast<IntegerAttr>(length).getInt());
}

void Distributor::bindArguments(Block &entry) {
  auto maps = llvm::to_vector(kernel.getOps<TensorMapOp>());
  auto add = [&](Type type) {
    return entry.addArgument(type, kernel.getLoc());
  };
  for (auto [kind, index, axis] : getLaunchArguments(kernel)) {
    auto getParameter = [&] { return kernel.getBody().getArgument(index); };
    switch (kind) {
    case Kind::TensorMap:
      set(maps[index], {add(maps[index].getType())});
      break;
    case Kind::Pointer:
      views[getParameter()] = {
          add(PointerType::get(b.getContext(), /*isShared=*/false)),
          SmallVector<Value>(getDims(getParameter().getType()).size(),
                             b.index(1))};
      break;
    case Kind::Stride:
      views[getParameter()].strides[axis] = add(b.getIndexType());
      break;
    case Kind::Scalar: {
      // Not every driver takes an f16 or an f64 as an argument.
      Type type = getLaneType(getParameter());
      Value bits =
          add(type.isIndex() ? type : b.getIntegerType(getBitWidth(type)));
      set(getParameter(), {b.bitcast(bits, type)});
      break;
    }
    case Kind::Size:
      sizes.push_back(add(b.getIndexType()));
      break;
    case Kind::FirstTile:
      firstTiles.push_back(add(b.getI32Type()));
      break;
    case Kind::TileCount:
      tileCounts.push_back(add(b.getI32Type()));
      break;
    case Kind::Batons:
      batons.push_back(
          add(PointerType::get(b.getContext(), /*isShared=*/false)));
      break;
    case Kind::RowStep:
      rowStep = b.resize(add(b.getI32Type()), b.getIndexType());
      break;
    case Kind::Mark:
      batons.push_back(add(b.getI64Type()));
      break;
    }
  }
  for (Value argument : kernel.getBody().getArguments())
    if (auto view = dyn_cast<ViewType>(argument.getType()))
      for (Attribute length : view.getDims())
        views[argument].extents.push_back(getSize(length));
  // Only the first two axes are cut among sub-devices.
  ForTilesOp work = getWorkLoop(kernel);
  for (auto [axis, extent, step] : llvm::enumerate(
           getLengths(work.getExtents()), getLengths(work.getSteps())))
    if (extent > 0 && (axis > 0 || !rowStep) &&
        (extent <= step || (axis >= 2 && extent <= INT32_MAX))) {
      firstTiles[axis] = b.i32(0);
      tileCounts[axis] = b.i32(tilejit::ceilDiv(extent, step));
    }
  for (Value partial : getPartials(kernel)) {
    ViewParts &parts = views[partial];
    for (size_t axis = parts.strides.size(); axis-- > 1;)
      parts.strides[axis - 1] = b.mul(parts.strides[axis], parts.extents[axis]);
  }
}

LogicalResult Distributor::run() {
  auto function =
      func::FuncOp::create(b, getEntryName(kernel), b.getFunctionType({}, {}));
  LaunchShape::get(kernel).attachTo(function);
  Block &entry = *function.addEntryBlock();
  b.setInsertionPointToStart(&entry);
  bindArguments(entry);
  function.setType(b.getFunctionType(entry.getArgumentTypes(), {}));
  if (failed(lowerBlock(kernel.getBlock()))) {
    function.erase();
    return failure();
  }
  interleaveLoads(entry);
  func::ReturnOp::create(b);
  kernel.erase();
  return success();
}

/// Leaves the terminator to the caller.
LogicalResult Distributor::lowerBlock(Block &block) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (!isa<scf::YieldOp, YieldOp>(op) && failed(lower(&op)))
      return failure();
  }
  return success();
}

LogicalResult Distributor::lower(Operation *op) {
  auto define = [&](const Registers &list) {
    setAll(op->getResults(), list);
    return success();
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ElementwiseOpInterface, IotaOp, LoadOp, StoreOp, GatherOp,
            ScatterOp, AtomicOp, PrefetchOp, RearrangeOpInterface, ReduceOp,
            StoreSharedOp, LoadSharedOp>([&](auto known) {
        lower(known);
        return success();
      })
      .Case<ForTilesOp, RolesOp, scf::ForOp, scf::IfOp, SweepOp, MmaOp,
            GatherAsyncOp>([&](auto known) { return lower(known); })
      .Case([&](arith::ConstantOp constant) {
        return define({b.scalar(constant.getValue())});
      })
      .Case([&](ConstantOp constant) {
        auto number = cast<TypedAttr>(constant.getValue());
        Type type = getElementType(constant.getType());
        Value value =
            b.scalar(convertScalar(Scalar::get(number), number.getType(), type)
                         .toAttribute(type));
        return define(Registers(countRegisters(constant), value));
      })
      .Case([&](SizeOp size) { return define({getSize(size.getLength())}); })
      .Case([&](OwnsTileOp) { return define({ownsTile}); })
      .Case([&](BatonsOp) {
        return batons.empty() ? LogicalResult(emitError(
                                    op->getLoc(), "expected a tile.relay_leg"))
                              : define(batons);
      })
      .Case([&](RowStepOp) {
        return define(
            {rowStep ? rowStep
                     : b.index(getLengths(getWorkLoop(kernel).getSteps())[0])});
      })
      .Case([&](SplatOp splat) {
        return define(
            Registers(countRegisters(splat), getScalar(splat.getValue())));
      })
      .Case([&](RegisterSliceOp slice) {
        Registers kept;
        for (int64_t reg :
             slice.getSlice()->getSourceRegisters(getLayout(slice.getSource())))
          kept.push_back(get(slice.getSource())[reg]);
        return define(kept);
      })
      .Case<PackOp, UnpackOp>(
          [&](auto) { return define(getAll(op->getOperands())); })
      .Case([&](UnpackViewOp unpack) {
        const ViewParts &parts = views[unpack.getView()];
        Registers list{parts.pointer};
        llvm::append_range(list, parts.strides);
        return define(list);
      })
      // Their users read what they need from them.
      .Case<AllocSharedOp, StageOp, TensorMapOp, SweepIndexOp, RowExtentOp,
            RelayLegOp>([](auto) { return success(); })
      .Default([&](Operation *) { return lowerOther(op); });
}

/// Copies an operation that is at the lane level already.
LogicalResult Distributor::lowerOther(Operation *op) {
  auto isLaneType = [](Type type) {
    return !isa<TileType, ViewType, IteratorType, SharedType, RingType>(type);
  };
  if (op->getNumRegions() != 0 ||
      !llvm::all_of(op->getOperandTypes(), isLaneType) ||
      !llvm::all_of(op->getResultTypes(), isLaneType))
    return emitError(op->getLoc())
           << "'" << op->getName() << "' has no lowering for target "
           << StringRef(getName(b.plan.getTarget()))
           << ", or the pass that lowers it has not run";
  IRMapping mapping;
  mapping.map(op->getOperands(), getAll(op->getOperands()));
  setAll(op->getResults(), b.clone(*op, mapping)->getResults());
  return success();
}

LogicalResult Distributor::lower(scf::ForOp op) {
  auto loop = scf::ForOp::create(
      b, getScalar(op.getLowerBound()), getScalar(op.getUpperBound()),
      getScalar(op.getStep()), getAll(op.getInits()),
      [](OpBuilder &, Location, Value, ValueRange) {});
  loop->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  setAll(op.getBody()->getArguments(), loop.getBody()->getArguments());
  if (failed(lowerBlock(*op.getBody())))
    return failure();
  scf::YieldOp::create(b, getAll(op.getYieldedValues()));
  setAll(op.getResults(), loop.getResults());
  return success();
}

LogicalResult Distributor::lower(scf::IfOp op) {
  SmallVector<Type> types;
  for (Value result : op.getResults())
    types.append(countRegisters(result), getLaneType(result));
  auto branch =
      scf::IfOp::create(b, types, getScalar(op.getCondition()),
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  OpBuilder::InsertionGuard guard(b);
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions())) {
    if (from.empty())
      continue;
    b.createBlock(&to);
    if (failed(lowerBlock(from.front())))
      return failure();
    scf::YieldOp::create(b, getAll(from.front().back().getOperands()));
  }
  setAll(op.getResults(), branch.getResults());
  return success();
}

void Distributor::lower(ElementwiseOpInterface op) {
  Registers results(countRegisters(op->getResult(0)));
  // Splats and broadcasts repeat a value over many registers.
  DenseMap<std::tuple<Value, Value, Value>, Value> done;
  for (auto [reg, result] : llvm::enumerate(results)) {
    std::array<Value, 3> operands;
    for (auto [operand, list] : llvm::zip(operands, op->getOperands()))
      operand = get(list)[reg];
    Value &known = done[std::tuple_cat(operands)];
    if (!known)
      known = emitElementwise(
          b, op, ArrayRef(operands).take_front(op->getNumOperands()));
    result = known;
  }
  set(op->getResult(0), results);
}

void Distributor::lower(IotaOp op) {
  const Distribution &layout = getLayout(op);
  Value origin = b.getOrigin(layout)[op.getAxis()];
  Registers results(layout.getRegisterCount());
  DenseMap<int64_t, Value> done;
  for (auto [reg, result] : llvm::enumerate(results)) {
    int64_t offset =
        layout.getCoordinates(0, static_cast<int64_t>(reg))[op.getAxis()];
    Value &known = done[offset];
    if (!known)
      known = emitConvert(b, b.add(origin, offset), b.getI32Type(),
                          op.getType().getElementType());
    result = known;
  }
  set(op, results);
}

static Value getSweepIndex(LaneBuilder &b, SweepIndexOp op,
                           const Distribution &layout,
                           const std::vector<Indices> &visit, int64_t reg) {
  uint64_t axis = op.getAxis();
  if (op.getKind() == SweepIndex::Register)
    return b.i32(reg);
  if (op.getKind() == SweepIndex::Span)
    return b.i32(tilejit::linearize(visit[axis], layout.getSpans()[axis]));
  if (op.getKind() == SweepIndex::Coordinate)
    return b.add(b.getOrigin(layout)[axis],
                 layout.getCoordinates(0, reg)[axis]);
  Value thread = b.i32(0);
  for (const tilejit::Digit &digit : layout.getDigits())
    if (!digit.isReplica() && !digit.isRegister())
      thread = b.add(
          thread, b.mul(b.getDigit(digit, b.getThread()), digit.ownerStride));
  int64_t lanes = layout.getPartitionLengths().back();
  return axis == 0 ? b.div(thread, lanes) : b.rem(thread, lanes);
}

LogicalResult Distributor::lower(SweepOp op) {
  const Distribution &layout = getLayout(op);
  Block &body = op.getBody().front();
  Registers results(layout.getRegisterCount());
  Registers carried = getAll(op->getOperands().drop_front());
  for (const std::vector<Indices> &visit : layout.sweep()) {
    int64_t reg = layout.getRegister(layout.getElement(visit));
    carried.insert(carried.begin(), get(op.getSource())[reg]);
    setAll(body.getArguments(), carried);
    for (SweepIndexOp index : body.getOps<SweepIndexOp>())
      set(index, {b.resize(getSweepIndex(b, index, layout, visit, reg),
                           b.getIndexType())});
    if (failed(lowerBlock(body)))
      return failure();
    carried = getAll(body.back().getOperands());
    results[reg] = carried.front();
    carried.erase(carried.begin());
  }
  set(op, results);
  return success();
}

namespace {

struct DistributePass : tile::impl::DistributePassBase<DistributePass> {
  void runOnOperation() override {
    for (KernelOp kernel :
         llvm::make_early_inc_range(getOperation().getOps<KernelOp>())) {
      if (failed(verifyAllocated(kernel)) || failed(Distributor(kernel).run()))
        return signalPassFailure();
    }
  }
};

} // namespace
