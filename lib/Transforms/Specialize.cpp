// 1. Inline functions, and check that only the tile level is left.
// 2. Find a value for each parameter: the caller's, a view's, or the default.
// 3. Substitute them, and verify the kernel again with its real types.
// 4. Record what is known of each view's strides and alignment.
// 5. Sink what stands before the loop over work tiles into it, and fold.

#include "Transforms/Specialize.h"

#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"
#include "Transforms/Simplify.h"
#include "Transforms/Slices.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using tilejit::Bindings;

/// An integer or a type for each bound name.
using Values = DenseMap<StringAttr, Attribute>;

static bool isTileLevel(Operation *op) {
  if (auto mma = dyn_cast<MmaOp>(op))
    return !mma.getInstruction() && !mma.getAsync() && !mma.getStretches();
  if (auto packed = dyn_cast<DequantizeOp>(op))
    return !packed.getInFragments();
  if (auto load = dyn_cast<LoadOp>(op))
    return !load.getAhead();
  if (auto gather = dyn_cast<GatherOp>(op))
    return !gather.getAhead();
  if (auto loop = dyn_cast<ForTilesOp>(op))
    return !loop.getClusterAxis() && !loop.getPersistent();
  if (auto kernel = dyn_cast<KernelOp>(op))
    return !kernel.getPlan() && !kernel.getWorkspaceSlots() &&
           !kernel.getWorkspaceCopies();
  return isa<ElementwiseOpInterface, RearrangeOpInterface, SizeOp, FoldOp,
             ForOp, SweepOp, SweepIndexOp, YieldOp, IteratorOp, AdvanceOp,
             LoadWindowOp, StepCountOp, LineSizeOp, StoreOp, PagedIteratorOp,
             PositionsOp, ScatterOp, AtomicOp, ConstantOp, SplatOp, IotaOp,
             ReduceOp, RegisterSliceOp, RowExtentOp, arith::ConstantOp,
             scf::IfOp, scf::YieldOp>(op);
}

static LogicalResult verifyTileLevel(Operation *op) {
  if (!isTileLevel(op) || !op->getDiscardableAttrDictionary().empty())
    return emitError(op->getLoc())
           << "'" << op->getName()
           << "', as written here, is not part of the tile level, which is the "
              "unscheduled tile dialect with scf.if and func.call";
  for (Type type : op->getResultTypes())
    if (!isa<TileType, IteratorType>(type) && !isElementType(type))
      return emitError(op->getLoc())
             << "expected a tile, an iterator or a scalar, but found " << type;
  return success();
}

static FailureOr<Attribute>
parseValue(KernelOp kernel, DeclarationAttr declaration, StringRef text) {
  Builder builder(kernel);
  StringRef name = declaration.getName();
  if (declaration.getKind() == ParameterKind::Type) {
    auto type = tilejit::parseDataType(text);
    if (!type)
      return emitError(kernel.getLoc())
             << "parameter " << name << ": " << type.error().message;
    return Attribute(TypeAttr::get(getType(kernel.getContext(), *type)));
  }
  int64_t number = 0;
  if (text.getAsInteger(10, number))
    return emitError(kernel.getLoc()) << "expected an integer for parameter "
                                      << name << ", but found '" << text << "'";
  return Attribute(builder.getI64IntegerAttr(number));
}

static FailureOr<Values> findValues(KernelOp kernel, const Bindings &bindings) {
  Values values;
  for (auto [type, operand] :
       llvm::zip(kernel.getBody().getArgumentTypes(), bindings.operands))
    if (auto open = dyn_cast<ParameterType>(getElementType(type));
        open && isa<ViewType>(type) && operand.rank >= 0)
      values.try_emplace(open.getName(), TypeAttr::get(getType(
                                             type.getContext(), operand.type)));

  for (DeclarationAttr declaration : kernel.getDeclarations()) {
    StringAttr name = declaration.getName();
    if (auto given = bindings.parameters.find(name.str());
        given != bindings.parameters.end()) {
      FailureOr<Attribute> value =
          parseValue(kernel, declaration, given->second);
      if (failed(value))
        return failure();
      values[name] = *value;
    } else if (declaration.getFallback()) {
      values.try_emplace(name, declaration.getFallback());
    }
    bool isType = declaration.getKind() == ParameterKind::Type;
    auto type = dyn_cast_if_present<TypeAttr>(values.lookup(name));
    if (isType && (!type || !getDataType(type.getValue())))
      return emitError(kernel.getLoc())
             << "parameter " << name.getValue() << " needs an element type, "
             << "such as " << name.getValue() << "=f32";
  }
  return values;
}

/// Substitution builds types without their verifiers.
static LogicalResult verifyType(Value value) {
  auto emit = [&] { return emitError(value.getLoc()); };
  return llvm::TypeSwitch<Type, LogicalResult>(value.getType())
      .Case([&](TileType type) {
        return TileType::verify(emit, type.getDims(), type.getElementType(),
                                type.getDistribution());
      })
      .Case([&](IteratorType type) {
        return IteratorType::verify(emit, type.getDims(),
                                    type.getElementType());
      })
      .Case([&](ViewType type) {
        return ViewType::verify(emit, type.getDims(), type.getElementType(),
                                type.getContiguousAxis(), type.getAlignBytes(),
                                type.getLineSize(), type.getSuitsBlocks());
      })
      .Default(success());
}

static LogicalResult substitute(KernelOp kernel, const Values &values) {
  MLIRContext *context = kernel.getContext();
  // A bound length that covers a size stays, to become a guard at launch.
  SmallVector<Attribute> declarations;
  for (DeclarationAttr old : kernel.getDeclarations()) {
    Attribute value = values.lookup(old.getName());
    if (!value)
      declarations.push_back(old);
    else if (old.getCovers())
      declarations.push_back(DeclarationAttr::get(
          context, old.getName(), old.getKind(), value, old.getCovers()));
  }
  kernel.setParametersAttr(ArrayAttr::get(context, declarations));

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](ParameterAttr use) -> Attribute {
    return values.lookup_or(use.getName(), use);
  });
  replacer.addReplacement([&](ParameterType use) -> Type {
    auto type = cast_if_present<TypeAttr>(values.lookup(use.getName()));
    return type ? type.getValue() : use;
  });
  replacer.recursivelyReplaceElementsIn(kernel, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);

  auto isValid = [](Value value) { return succeeded(verifyType(value)); };
  WalkResult types = kernel.walk([&](Operation *op) {
    return WalkResult(success(llvm::all_of(op->getResults(), isValid)));
  });
  if (types.wasInterrupted() ||
      !llvm::all_of(kernel.getBody().getArguments(), isValid))
    return failure();
  for (DeclarationAttr length : kernel.getDeclarations()) {
    auto value = dyn_cast_if_present<IntegerAttr>(length.getFallback());
    auto covered = dyn_cast_if_present<IntegerAttr>(length.getCovers());
    if (value && length.getCovers() &&
        value.getInt() < (covered ? covered.getInt() : 1))
      return emitError(kernel.getLoc())
             << length.getName().getValue() << " = " << value.getInt()
             << " is less than the size that it covers";
  }
  return verify(kernel);
}

static ViewType classify(ViewType view, const tilejit::OperandType *operand,
                         bool assumesAligned) {
  if (view.getContiguousAxis() >= 0)
    return view;
  // Launch reports an operand of the wrong rank or type.
  if (operand && operand->rank == view.getRank() &&
      operand->type == getDataType(view.getElementType()))
    return view.withOperandClass(operand->operandClass);
  if (!assumesAligned)
    return view;
  int64_t width = getByteWidth(view.getElementType());
  int64_t line = tilejit::kMaxAlignBytes / width;
  int64_t length = view.getShape().back();
  bool isOpen = ShapedType::isDynamic(length);
  return view.withOperandClass(
      {static_cast<int>(view.getRank()) - 1, tilejit::kMaxAlignBytes,
       isOpen ? line : std::gcd(line, length),
       view.getRank() > 1 &&
           (isOpen || tilejit::isBlockWidth(length * width))});
}

/// Also gives each `?` a size parameter of its own.
static LogicalResult refineViews(KernelOp kernel, const Bindings &bindings) {
  MLIRContext *context = kernel.getContext();
  SmallVector<Attribute> declarations(kernel.getParameters().getValue());
  DenseSet<Attribute> lengths;
  for (BlockArgument argument : kernel.getBody().getArguments()) {
    auto view = dyn_cast<ViewType>(argument.getType());
    if (!view)
      continue;
    unsigned index = argument.getArgNumber();
    SmallVector<Attribute> dims(view.getDims().getValue());
    for (auto [axis, length] : llvm::enumerate(dims)) {
      if (isa<UnitAttr>(length)) {
        auto name =
            StringAttr::get(context, "view" + Twine(index) + "." + Twine(axis));
        length = ParameterAttr::get(context, name);
        declarations.push_back(
            DeclarationAttr::get(context, name, ParameterKind::Size, {}, {}));
      }
      lengths.insert(length);
    }
    view = ViewType::get(context, ArrayAttr::get(context, dims),
                         view.getElementType(), view.getContiguousAxis(),
                         view.getAlignBytes(), view.getLineSize(),
                         view.getSuitsBlocks());
    argument.setType(classify(
        view, bindings.operands.empty() ? nullptr : &bindings.operands[index],
        bindings.assumesAligned));
  }
  kernel.setParametersAttr(ArrayAttr::get(context, declarations));

  for (DeclarationAttr open : kernel.getDeclarations()) {
    bool isLength =
        lengths.contains(ParameterAttr::get(context, open.getName()));
    if (isLength != (open.getKind() == ParameterKind::Size))
      return emitError(kernel.getLoc())
             << "parameter " << open.getName().getValue() << " needs a value, "
             << (isLength ? "or to be a size, since it is a view's length"
                          : "since it is the length of no view");
  }
  return kernel.verify();
}

static LogicalResult specializeKernel(KernelOp kernel,
                                      const Bindings &bindings) {
  size_t count = kernel.getBody().getNumArguments();
  if (!bindings.operands.empty() && bindings.operands.size() != count)
    return emitError(kernel.getLoc())
           << "kernel '" << kernel.getSymName() << "' takes " << count
           << " arguments, but was given " << bindings.operands.size();
  if (failed(inlineCalls(kernel)) ||
      kernel.walk([](Operation *op) { return WalkResult(verifyTileLevel(op)); })
          .wasInterrupted() ||
      failed(verify(kernel)))
    return failure();

  FailureOr<Values> values = findValues(kernel, bindings);
  if (failed(values) || failed(substitute(kernel, *values)) ||
      failed(refineViews(kernel, bindings)))
    return failure();

  Block &outside = kernel.getBlock();
  Block &inside = cast<ForTilesOp>(outside.back()).getBlock();
  inside.getOperations().splice(inside.begin(), outside.getOperations(),
                                outside.begin(), std::prev(outside.end()));
  simplify(kernel);
  ForTilesOp work = getWorkLoop(kernel);
  for (RowExtentOp extent : work.getOps<RowExtentOp>())
    if (!isRowExtent(extent.getCount(), work))
      return emitError(extent.getLoc(),
                       "expected scalar arithmetic on the first of several "
                       "work axes, and on views that are only read");
  return success();
}

LogicalResult tile::specialize(ModuleOp module, const Bindings &bindings) {
  auto choice = bindings.parameters.find(kKernelParameter.str());
  if (choice != bindings.parameters.end()) {
    for (KernelOp kernel :
         llvm::make_early_inc_range(module.getOps<KernelOp>()))
      if (kernel.getSymName() != choice->second)
        kernel.erase();
    if (module.getOps<KernelOp>().empty())
      return emitError(module.getLoc())
             << "there is no kernel named " << choice->second;
  }
  auto kernels = llvm::to_vector(module.getOps<KernelOp>());
  for (const auto &parameter : bindings.parameters) {
    if (parameter.first == kKernelParameter)
      continue;
    auto name = StringAttr::get(module.getContext(), parameter.first);
    if (llvm::none_of(kernels, [&](KernelOp kernel) -> bool {
          return kernel.findDeclaration(name) != nullptr;
        }))
      return emitError(kernels.empty() ? module.getLoc() : kernels[0].getLoc())
             << "the kernel has no parameter named " << name.getValue();
  }
  for (KernelOp kernel : kernels)
    if (failed(specializeKernel(kernel, bindings)))
      return failure();
  for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
    if (!isa<KernelOp, func::FuncOp>(op))
      return emitError(op.getLoc())
             << "expected a tile.kernel or a func.func, but found '"
             << op.getName() << "'";
    if (isa<func::FuncOp>(op))
      op.erase();
  }
  return success();
}

LogicalResult tile::bindLengths(KernelOp kernel,
                                const tilejit::Lengths &lengths) {
  Builder builder(kernel);
  Values values;
  for (const auto &[name, length] : lengths)
    values[builder.getStringAttr(name)] = builder.getI64IntegerAttr(length);
  if (failed(substitute(kernel, values)))
    return failure();
  simplify(kernel);
  return success();
}

namespace {

struct SpecializePass : tile::impl::SpecializePassBase<SpecializePass> {
  using Base::Base;

  void runOnOperation() override {
    Bindings bindings{.assumesAligned = aligned};
    for (StringRef definition : definitions) {
      auto [name, value] = definition.split('=');
      bindings.parameters[name.str()] = value.str();
    }
    if (failed(specialize(getOperation(), bindings)))
      signalPassFailure();
  }
};

} // namespace
