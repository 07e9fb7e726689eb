#include "Transforms/KernelQueries.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using tilejit::LaunchArgument;

LogicalResult tile::verifyPlanned(KernelOp kernel, bool distributed) {
  if (!kernel.getPlan())
    return emitError(kernel.getLoc(), "expected a plan; run tile-plan first");
  for (DeclarationAttr open : kernel.getDeclarations())
    if (open.getKind() != ParameterKind::Size && !open.getCovers())
      return emitError(kernel.getLoc())
             << "parameter " << open.getName().getValue()
             << " is open; run tile-specialize first";
  if (!distributed)
    return success();
  int64_t threads = kernel.getPlanAttr().getThreadCount();
  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (auto tile = dyn_cast<TileType>(type);
          tile &&
          (!tile.getDistribution() ||
           tile.getDistribution().getValue().getThreadCount() != threads))
        return emitError(op->getLoc())
               << "expected a distribution over " << threads
               << " threads; run tile-assign-distributions first";
    return success();
  });
  return failure(result.wasInterrupted());
}

LogicalResult tile::verifyNoIterators(KernelOp kernel) {
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (isa<IteratorOp, PagedIteratorOp, FoldOp, ForOp>(op))
      return emitError(op->getLoc(), "run tile-lower-iterators first");
    return success();
  });
  return failure(result.wasInterrupted());
}

PlanAttr tile::getPlan(Operation *op) {
  return op->getParentOfType<KernelOp>().getPlanAttr();
}

ForTilesOp tile::getWorkLoop(KernelOp kernel) {
  ForTilesOp last;
  kernel.walk<WalkOrder::PreOrder>([&](ForTilesOp loop) {
    last = loop;
    return WalkResult::skip();
  });
  return last;
}

static ArrayAttr append(ArrayAttr array, Attribute item) {
  SmallVector<Attribute> items(array.getValue());
  items.push_back(item);
  return ArrayAttr::get(array.getContext(), items);
}

Value tile::appendWorkAxis(ForTilesOp work, int64_t count) {
  Builder b(work);
  work.setExtentsAttr(append(work.getExtents(), b.getI64IntegerAttr(count)));
  work.setStepsAttr(append(work.getSteps(), b.getI64IntegerAttr(1)));
  return work.getBody().addArgument(b.getIndexType(), work.getLoc());
}

std::string tile::getEntryName(KernelOp kernel) {
  constexpr size_t kMaxLength = 200;
  std::string name = "tile_" + kernel.getSymName().take_back(kMaxLength).str();
  std::replace_if(name.begin(), name.end(), std::not_fn(llvm::isAlnum), '_');
  return name;
}

int64_t tile::getWorkgroupSize(KernelOp kernel) {
  PlanAttr plan = kernel.getPlanAttr();
  auto roles = dyn_cast<RolesOp>(kernel.getBlock().back());
  int64_t extra = roles ? static_cast<int64_t>(roles.getExtraSubgroups()) : 0;
  return (plan.getSubgroups() + extra) * plan.getSubgroupSize();
}

ValueRange tile::getPartials(KernelOp kernel) {
  return kernel.getBody().getArguments().take_back(
      kernel.getWorkspaceSlots().value_or(ArrayRef<int64_t>()).size());
}

ValueRange tile::getCopies(KernelOp kernel) {
  return kernel.getBody()
      .getArguments()
      .drop_back(getPartials(kernel).size())
      .take_back(
          kernel.getWorkspaceCopies().value_or(ArrayRef<int64_t>()).size());
}

StringAttr tile::getPitchName(MLIRContext *context, int64_t source) {
  return StringAttr::get(context, "workspace.pitch" + Twine(source));
}

ParameterAttr tile::addSize(KernelOp kernel, StringAttr name) {
  MLIRContext *context = kernel.getContext();
  kernel.setParametersAttr(
      append(kernel.getParameters(),
             DeclarationAttr::get(context, name, ParameterKind::Size, {}, {})));
  return ParameterAttr::get(context, name);
}

BlockArgument tile::addArgument(KernelOp kernel, Type type, const Twine &name,
                                Location loc) {
  kernel.setNamesAttr(
      append(kernel.getNames(), StringAttr::get(kernel.getContext(), name)));
  return kernel.getBody().addArgument(type, loc);
}

int tile::getSizeIndex(KernelOp kernel, ParameterAttr size) {
  int index = 0;
  for (DeclarationAttr declaration : kernel.getDeclarations()) {
    if (declaration.getName() == size.getName())
      break;
    index += declaration.getKind() == ParameterKind::Size ? 1 : 0;
  }
  return index;
}

std::vector<LaunchArgument> tile::getLaunchArguments(KernelOp kernel) {
  using enum LaunchArgument::Kind;
  std::vector<LaunchArgument> arguments;
  // Tensor maps come first, since they are aligned to 64 bytes.
  for ([[maybe_unused]] auto map : kernel.getOps<TensorMapOp>())
    arguments.push_back({TensorMap, static_cast<int>(arguments.size())});
  for (BlockArgument argument : kernel.getBody().getArguments()) {
    auto index = static_cast<int>(argument.getArgNumber());
    auto view = dyn_cast<ViewType>(argument.getType());
    arguments.push_back({view ? Pointer : Scalar, index});
    for (int axis = 0; view && axis < view.getRank(); ++axis)
      if (axis != view.getContiguousAxis() &&
          !llvm::is_contained(getPartials(kernel), argument))
        arguments.push_back({Stride, index, axis});
  }
  int sizes = 0;
  for (DeclarationAttr declaration : kernel.getDeclarations())
    if (declaration.getKind() == ParameterKind::Size)
      arguments.push_back({Size, sizes++});
  for (int axis = 0; axis < std::ssize(getWorkLoop(kernel).getSteps()); ++axis)
    for (auto kind : {FirstTile, TileCount})
      arguments.push_back({kind, 0, axis});
  if (kernel.getPlan() && kernel.getPlanAttr().getLeastRows() > 0)
    arguments.push_back({RowStep});
  if (!getWorkLoop(kernel).getOps<RelayLegOp>().empty())
    arguments.insert(arguments.end(), {{Batons}, {Mark}});
  return arguments;
}

static bool goesByBlocks(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<LoadOp, StoreOp, PrefetchOp>(
          [](auto access) { return access.getByBlocks(); })
      .Default(false);
}

void tile::dropIdleBlockRules(KernelOp kernel) {
  for (Value argument : kernel.getBody().getArguments()) {
    auto view = dyn_cast<ViewType>(argument.getType());
    if (!view || !view.getSuitsBlocks() ||
        llvm::any_of(argument.getUsers(), goesByBlocks))
      continue;
    tilejit::OperandClass wider = view.getOperandClass();
    wider.suitsBlocks = false;
    argument.setType(view.withOperandClass(wider));
  }
}

bool tile::feedsProduct(MmaOp mma) {
  llvm::SetVector<Value> reached;
  reached.insert(mma);
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<MmaOp>(user) && use.getOperandNumber() == 0 &&
          user->getBlock() == mma->getBlock())
        return true;
      if (isa<ElementwiseOpInterface>(user))
        reached.insert(user->getResult(0));
      else if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
        reached.insert(user->getParentOp()->getResult(use.getOperandNumber()));
    }
  return false;
}

bool tile::areWordTiles(TypeRange types) {
  return !types.empty() && llvm::all_of(types, [](Type type) {
    return isa<TileType>(type) &&
           (getElementType(type).isF32() || getElementType(type).isInteger(32));
  });
}

bool tile::isAhead(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<LoadOp, GatherOp>([](auto read) { return read.getAhead(); })
      .Default(false);
}

static bool isWrite(Operation *op) {
  return isa<StoreOp, ScatterOp, AtomicOp, StoreAsyncOp>(op);
}

bool tile::isWritten(Value view) {
  return llvm::any_of(view.getUsers(), [](Operation *user) {
    return isWrite(user) ||
           (isa<TensorMapOp>(user) && llvm::any_of(user->getUsers(), isWrite));
  });
}

bool tile::writesViews(Operation *op) {
  return op
      ->walk(
          [](Operation *inner) { return WalkResult(failure(isWrite(inner))); })
      .wasInterrupted();
}

const Distribution &tile::getDistribution(Value value, PlanAttr plan) {
  if (isa<TileType>(value.getType()))
    return getDistribution(value);
  return DistributionAttr::get(plan.getContext(),
                               getCoalesced({}, 0, 1, plan.getWorkgroup()))
      .getValue();
}

constexpr StringLiteral kBeyondDevice = "beyond the device";

InFlightDiagnostic tile::emitBeyondDevice(Location loc) {
  InFlightDiagnostic error = emitError(loc);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(kBeyondDevice);
  return error;
}

bool tile::isBeyondDevice(Diagnostic &diagnostic) {
  return !diagnostic.getMetadata().empty();
}

int64_t tile::countElements(Value value) {
  return ShapedType::getNumElements(getShape(value.getType()));
}

bool tile::dealsBackAndForth(ForTilesOp work) {
  auto roles = dyn_cast<RolesOp>(work->getParentOp());
  return roles &&
         (!roles.getAllProduce() ||
          llvm::any_of(work.getOps<RowExtentOp>(),
                       [](RowExtentOp extent) { return extent.getGrows(); }));
}
