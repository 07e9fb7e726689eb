#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Pages.h"
#include "Transforms/Planning.h"
#include "Transforms/Slices.h"
#include "Transforms/Split.h"
#include "Transforms/Stretch.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "llvm/ADT/SetVector.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using tilejit::DataType;
using tilejit::TileLength;

tilejit::Extent tile::getExtent(KernelOp kernel, Attribute length) {
  if (auto size = dyn_cast<ParameterAttr>(length))
    return {getSizeIndex(kernel, size)};
  return {.constant = cast<IntegerAttr>(length).getInt()};
}

static TileLength getTileLength(Attribute length) {
  if (auto open = dyn_cast<ParameterAttr>(length))
    return {open.getName().str()};
  return {.constant = cast<IntegerAttr>(length).getInt()};
}

static DataType getStoredType(Type type) {
  return getDataType(getElementType(type)).value_or(DataType::I64);
}

tilejit::Signature tile::getSignature(KernelOp kernel) {
  tilejit::Signature signature{kernel.getSymName().str()};
  for (BlockArgument argument : kernel.getBody().getArguments()) {
    tilejit::Parameter &parameter = signature.parameters.emplace_back();
    parameter.name = kernel.getArgumentName(argument.getArgNumber());
    parameter.type = getStoredType(argument.getType());
    auto view = dyn_cast<ViewType>(argument.getType());
    if (!view)
      continue;
    parameter.isView = true;
    parameter.operandClass = view.getOperandClass();
    parameter.isRead = llvm::any_of(argument.getUsers(), [](Operation *user) {
      return !isa<StoreOp, ScatterOp>(user);
    });
    parameter.isWritten = isWritten(argument);
    for (Attribute length : view.getDims())
      parameter.shape.push_back(getExtent(kernel, length));
  }
  ArrayRef<int64_t> slots =
      kernel.getWorkspaceSlots().value_or(ArrayRef<int64_t>());
  for (auto [parameter, count] :
       llvm::zip(llvm::reverse(signature.parameters), llvm::reverse(slots)))
    parameter.workspaceSlots = count;
  for (auto [copy, source] :
       llvm::zip(getCopies(kernel),
                 kernel.getWorkspaceCopies().value_or(ArrayRef<int64_t>())))
    signature.parameters[cast<BlockArgument>(copy).getArgNumber()].copy = {
        static_cast<int>(source),
        getSizeIndex(kernel, ParameterAttr::get(
                                 kernel.getContext(),
                                 getPitchName(kernel.getContext(), source)))};

  for (DeclarationAttr declaration : kernel.getDeclarations())
    if (declaration.getKind() == ParameterKind::Size)
      signature.sizes.push_back({declaration.getName().str()});
  for (DeclarationAttr length : kernel.getDeclarations()) {
    auto size = dyn_cast_if_present<ParameterAttr>(length.getCovers());
    auto value = dyn_cast_if_present<IntegerAttr>(length.getFallback());
    if (!size || !value)
      continue;
    int64_t &limit = signature.sizes[getSizeIndex(kernel, size)].limit;
    limit = limit == 0 ? value.getInt() : std::min(limit, value.getInt());
  }
  return signature;
}

static Value skipTranspose(Value operand) {
  auto transpose = operand.getDefiningOp<TransposeOp>();
  return transpose ? transpose.getSource() : operand;
}

/// The iterator of a fold whose window `operand` is, perhaps transposed or
/// dequantised.
static IteratorOp getStream(Value operand) {
  operand = skipTranspose(operand);
  if (auto packed = operand.getDefiningOp<DequantizeOp>())
    operand = packed.getWords();
  auto load = operand.getDefiningOp<LoadWindowOp>();
  auto fold = load ? dyn_cast<FoldOp>(load->getParentOp()) : nullptr;
  if (!fold)
    return {};
  for (auto [iterator, argument] :
       llvm::zip(fold.getIterators(), fold.getBody().getArguments()))
    if (argument == load.getIterator())
      return iterator.getDefiningOp<IteratorOp>();
  return {};
}

/// Whether `operand` streams from lines that run along its axis `depth`.
static bool runsAlongDepth(Value operand, int depth) {
  IteratorOp stream = getStream(operand);
  return stream &&
         getContiguousAxis(stream.getView().getType(), 2) ==
             (operand.getDefiningOp<TransposeOp>() ? 1 - depth : depth);
}

/// Whether no element need leave its thread after `fold`, as far as can be seen
/// without distributions.
static bool endsInPlace(FoldOp fold) {
  auto check = [](Operation *op) {
    return WalkResult(failure(
        isa<MmaOp, ReduceOp, FoldOp, ForOp, AtomicOp, ReshapeOp, SliceOp>(op)));
  };
  return areWordTiles(fold.getResultTypes()) &&
         !fold.getMerge().walk(check).wasInterrupted() &&
         llvm::none_of(
             llvm::make_range(++fold->getIterator(), fold->getBlock()->end()),
             [&](Operation &op) { return op.walk(check).wasInterrupted(); });
}

/// The arguments that the products beside `mma` stream from; none, unless each
/// is a matrix, or a batch of them, that is only read.
static std::vector<int> findCopyable(MmaOp mma) {
  llvm::SetVector<int, std::vector<int>> found;
  for (MmaOp other : mma->getBlock()->getOps<MmaOp>())
    for (Value operand : {other.getA(), other.getB()}) {
      IteratorOp stream = getStream(operand);
      auto view = stream ? dyn_cast<BlockArgument>(stream.getView()) : nullptr;
      if (!view || isWritten(view) ||
          !llvm::is_contained({2, 3}, stream.getView().getType().getRank()))
        return {};
      if (!skipTranspose(operand).getDefiningOp<DequantizeOp>())
        found.insert(static_cast<int>(view.getArgNumber()));
    }
  return found.takeVector();
}

static tilejit::ProductSummary summarizeProduct(MmaOp mma, ForTilesOp work) {
  ArrayAttr sum = mma.getType().getDims();
  tilejit::ProductSummary product{
      getTileLength(sum[0]),
      getTileLength(sum[1]),
      getTileLength(getDims(mma.getA().getType())[1]),
      getStoredType(mma.getA().getType()),
      getStoredType(mma.getType()),
      /*isStreamed=*/true,
      /*suitsBlocks=*/true};
  for (auto [operand, sharedAlong] :
       llvm::zip(mma->getOperands(), product.sharedAlong)) {
    IteratorOp stream = getStream(operand);
    product.isStreamed &=
        stream &&
        stream.getView().getType().getAlignBytes() == tilejit::kMaxAlignBytes;
    product.suitsBlocks &=
        stream && stream.getView().getType().getSuitsBlocks();
    for (BlockArgument origin : work.getBody().getArguments())
      if (stream && !dependsOn(stream->getOperands(), origin))
        sharedAlong = static_cast<int>(origin.getArgNumber());
  }
  if (auto packed = skipTranspose(mma.getB()).getDefiningOp<DequantizeOp>();
      packed &&
      !ShapedType::isDynamicShape({packed.getWords().getType().getShape()[1],
                                   packed.getGroups().getType().getShape()[0],
                                   packed.getType().getShape()[1]})) {
    product.packedBits = packed.getBits();
    product.groupSize = packed.getType().getShape()[1] /
                        packed.getGroups().getType().getShape()[0];
    product.suitsBlocks = false;
  }
  product.sharesLeft =
      llvm::all_of(mma->getBlock()->getOps<MmaOp>(),
                   [&](MmaOp other) { return other.getA() == mma.getA(); });
  product.isScattered =
      work.walk([](ScatterOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  if (sumsFp8InF32(mma))
    product.isCoarse = mma.getCoarse() && runsAlongDepth(mma.getA(), 1) &&
                       runsAlongDepth(mma.getB(), 0);
  else
    product.copyable = findCopyable(mma);
  product.isFresh = isa<FoldOp>(mma->getParentOp()) &&
                    !isa<BlockArgument>(mma.getAccumulator());
  product.count = llvm::range_size(mma->getBlock()->getOps<MmaOp>());
  return product;
}

static std::optional<tilejit::LoopSummary> summarizeReduction(KernelOp kernel,
                                                              FoldOp fold) {
  auto iterator = fold.getIterators().front().getDefiningOp<IteratorOp>();
  if (!iterator || !iterator.getAxis())
    return std::nullopt;
  auto axis = static_cast<int64_t>(iterator.getAxis().value_or(0));
  ViewType view = iterator.getView().getType();
  int64_t windowAxis = axis - (view.getRank() - iterator.getType().getRank());
  TileLength step{.constant = 1};
  if (windowAxis >= 0)
    step = getTileLength(iterator.getType().getDims()[windowAxis]);
  return {{getExtent(kernel, view.getDims()[axis]), step}};
}

static std::optional<tilejit::PagedSummary> summarizePages(FoldOp fold,
                                                           bool maySplit) {
  tilejit::PagedSummary paged{.maySplit = maySplit};
  for (PagedIteratorOp iterator : getPagedIterators(fold)) {
    ArrayAttr window = iterator.getType().getDims();
    paged.rows = getTileLength(window[0]);
    paged.columns.emplace_back(getTileLength(window[1]),
                               getStoredType(iterator.getType()));
  }
  return paged.columns.empty() ? std::nullopt : std::optional(paged);
}

static tilejit::ChainSummary summarizeChain(FoldOp fold) {
  tilejit::ChainSummary chain{.isPaged = !getPagedIterators(fold).empty(),
                              .isStreamed = true};
  for (MmaOp mma : fold.getBody().getOps<MmaOp>()) {
    chain.columns = getTileLength(mma.getType().getDims()[1]);
    chain.isStreamed &=
        skipTranspose(mma.getB()).getDefiningOp<LoadWindowOp>() &&
        getBitWidth(getElementType(mma.getB().getType())) == 16;
  }
  for (Value iterator : fold.getIterators()) {
    Operation *start = iterator.getDefiningOp();
    chain.isStreamed &=
        isa_and_present<IteratorOp, PagedIteratorOp>(start) &&
        cast<ViewType>(start->getOperand(0).getType()).getAlignBytes() ==
            tilejit::kMaxAlignBytes;
  }
  return chain;
}

tilejit::KernelSummary tile::summarize(KernelOp kernel) {
  tilejit::KernelSummary summary{getSignature(kernel)};
  for (DeclarationAttr open : kernel.getDeclarations()) {
    if (open.getKind() != ParameterKind::Int || open.getFallback())
      continue;
    summary.freeLengths.push_back({open.getName().str()});
    if (open.getCovers())
      summary.freeLengths.back().covers = getExtent(kernel, open.getCovers());
  }

  ForTilesOp work = getWorkLoop(kernel);
  for (auto [extent, step] : llvm::zip(work.getExtents(), work.getSteps()))
    summary.workAxes.push_back(
        {getExtent(kernel, extent), getTileLength(step)});
  auto split = findSplittableFold(kernel);
  if (split)
    summary.reduction = summarizeReduction(kernel, split->fold);
  for (FoldOp fold : work.getOps<FoldOp>())
    if (!summary.paged && (!split || fold == split->fold))
      summary.paged = summarizePages(fold, static_cast<bool>(split));

  DenseSet<Attribute> shapes;
  int64_t narrowest = 0;
  work.walk([&](Operation *op) {
    if (auto mma = dyn_cast<MmaOp>(op); mma && !summary.product) {
      summary.product = summarizeProduct(mma, work);
      if (auto fold = dyn_cast<FoldOp>(op->getParentOp()))
        summary.product->depth = summarizeReduction(kernel, fold);
      // Few rows, as in decoding, are bound by memory.
      constexpr int64_t kManyRows = 64;
      const tilejit::TileLength &rows = summary.product->m;
      if (isa<FoldOp>(op->getParentOp()) && feedsProduct(mma) &&
          (rows.isFree() || (!summary.paged && rows.constant >= kManyRows)))
        summary.chain = summarizeChain(cast<FoldOp>(op->getParentOp()));
    }
    for (Type type : op->getResultTypes()) {
      auto tile = dyn_cast<TileType>(type);
      if (!tile)
        continue;
      if (shapes.insert(tile.getDims()).second) {
        summary.tileShapes.emplace_back();
        for (Attribute length : tile.getDims())
          summary.tileShapes.back().push_back(getTileLength(length));
      }
      if (DistributionAttr given = tile.getDistribution())
        summary.threadMultiple = std::min(
            std::lcm(summary.threadMultiple, given.getValue().getThreadCount()),
            Distribution::kMaxSlots);
      int64_t width = getByteWidth(tile.getElementType());
      if (isa<LoadOp, LoadWindowOp, GatherOp>(op))
        narrowest = narrowest == 0 ? width : std::min(narrowest, width);
    }
  });
  if (auto &product = summary.product) {
    product->mayPool = split && endsInPlace(split->fold);
    product->mayStretch =
        product->m.parameter == summary.workAxes[0].step.parameter &&
        mayStretchRows(kernel);
  }
  DenseMap<std::pair<Value, Type>, int64_t> windows;
  for (LoadOp load : work.getOps<LoadOp>())
    if (isa<TileType>(load.getType()))
      summary.windowCount = std::max(
          summary.windowCount, ++windows[{load.getView(), load.getType()}]);
  if (narrowest != 0)
    summary.elementBytes = narrowest;
  return summary;
}
