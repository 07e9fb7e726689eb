// 1. Add a workspace view for each carried value, with one slot for each split
//    of each work tile.
// 2. Copy the kernel. The copy gains a work axis over the splits, runs its own
//    steps of the fold, and stores the result in its slot.
//    Where lengths are read on the device, only the splits with steps run.
// 3. In the original, replace the fold by a loop that merges the slots in
//    order. It skips splits with no steps, so the workspace may hold anything
//    before. This kernel gains a work axis too, over pieces of the result.
//
// A pool needs no workspace and no copy: one kernel runs its steps, and then
// the same loop over what the others sent.

#include "Transforms/Split.h"

#include "Transforms/IndexBuilder.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Merge.h"
#include "Transforms/Pages.h"
#include "Transforms/Passes.h"
#include "Transforms/Simplify.h"
#include "Transforms/Slices.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPLITPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// `i1` and `index` are kept as integers that memory can hold.
static Type getStoredType(Type type) {
  Type element = getElementType(type);
  if (!getDataType(element))
    element = IntegerType::get(type.getContext(), 8 * getByteWidth(element));
  return withElementType(type, element);
}

static void addWorkspace(KernelOp kernel, FoldOp fold, int64_t splits) {
  MLIRContext *context = kernel.getContext();
  ParameterAttr slots =
      addSize(kernel, StringAttr::get(context, "workspace.slots"));
  for (Type type : fold.getResultTypes()) {
    SmallVector<Attribute> dims{slots};
    llvm::append_range(dims, getDims(type));
    Type element = getElementType(getStoredType(type));
    Indices oneSlot = getShape(type);
    oneSlot.insert(oneSlot.begin(), 1);
    auto example = tilejit::View::packed(
        nullptr, getDataType(element).value_or(tilejit::DataType::I64),
        oneSlot);
    addArgument(kernel,
                ViewType::get(context, ArrayAttr::get(context, dims), element,
                              -1, 0, 0, false)
                    .withOperandClass(tilejit::OperandClass::of(example)),
                "partials", fold.getLoc());
  }
  kernel.setWorkspaceSlots(Indices(fold.getNumResults(), splits));
}

namespace {

/// What both kernels compute before the fold.
struct Shares {
  Shares(IndexBuilder &b, FoldOp fold, int64_t splits)
      : paged(getPagedIterators(fold)) {
    auto work = cast<ForTilesOp>(fold->getParentOp());
    firstSlot = b.index(0);
    for (auto [origin, extent, step] :
         llvm::zip(work.getBody().getArguments(), work.getExtents(),
                   getLengths(work.getSteps()))) {
      Value count = b.ceilDiv(b.createOrFold<SizeOp>(extent), b.index(step));
      firstSlot = b.add(b.mul(firstSlot, count), b.div(origin, step));
    }
    firstSlot = b.mul(firstSlot, splits);
    Value least = b.index(1);
    if (paged.empty()) {
      length = StepCountOp::create(b, fold.getIterators().front());
    } else {
      PagedRange range(b, paged.front());
      length = b.max(b.sub(range.end, range.begin), 0);
      PlanAttr plan = getPlan(fold);
      least = b.max(b.min(b.div(b.add(length, 3), 4), plan.getLongSplit()),
                    std::max<int64_t>(plan.getLeastSplit(), 1));
    }
    // Positions fit 32 bits, where division is much quicker.
    auto divide = [&](Value top, Value bottom) {
      Type type = paged.empty() ? top.getType() : b.getI32Type();
      return b.resize(b.ceilDiv(b.resize(top, type), b.resize(bottom, type)),
                      top.getType());
    };
    lengthEach = b.max(divide(length, b.index(splits)), least);
    usedSplits = divide(length, lengthEach);
    views = getPartials(work->getParentOfType<KernelOp>());
  }

  SmallVector<Value> getOrigin(IndexBuilder &b, Value split, Type type) const {
    SmallVector<Value> origin(1 + getDims(type).size(), b.index(0));
    origin[0] = b.add(firstSlot, split);
    return origin;
  }

  SmallVector<PagedIteratorOp> paged;
  Value firstSlot;
  /// In positions if the fold is paged, else in steps.
  Value length;
  Value lengthEach;
  Value usedSplits;
  ValueRange views;
};

} // namespace

/// Has `fold` run only the steps of `split`, from `starts`.
static void narrowFold(IndexBuilder &b, FoldOp fold, const Shares &shares,
                       Value split, ArrayRef<TypedAttr> starts) {
  auto work = cast<ForTilesOp>(fold->getParentOp());
  Value first = b.mul(split, shares.lengthEach);
  if (shares.paged.empty())
    fold.getRangeMutable().assign(
        {first, b.min(b.add(first, shares.lengthEach), shares.length)});
  else if (isRowExtent(shares.usedSplits, work))
    RowExtentOp::create(b, shares.usedSplits);

  for (auto [iterator, whole] :
       llvm::zip(fold.getIteratorsMutable(), shares.paged)) {
    PagedRange range(b, whole);
    Value begin = b.add(range.begin, first);
    Value end = b.min(b.add(begin, shares.lengthEach), range.end);
    auto part = cast<PagedIteratorOp>(b.clone(*whole));
    part.getBeginMutable().set(begin);
    part.getEndMutable().set(end);
    iterator.set(part);
  }
  for (auto [init, start] : llvm::zip(fold.getInitsMutable(), starts)) {
    Value scalar = arith::ConstantOp::create(b, start);
    Type type = init.get().getType();
    init.set(isa<TileType>(type) ? SplatOp::create(b, type, scalar) : scalar);
  }
}

static void storePartials(FoldOp fold, ArrayRef<TypedAttr> starts,
                          int64_t splits) {
  auto work = cast<ForTilesOp>(fold->getParentOp());
  while (fold->getNextNode())
    work.getBlock().back().erase();

  IndexBuilder b(fold);
  Shares shares(b, fold, splits);
  Value split = appendWorkAxis(work, splits);
  narrowFold(b, fold, shares, split, starts);
  b.setInsertionPointAfter(fold);
  for (auto [result, view] : llvm::zip(fold.getResults(), shares.views))
    StoreOp::create(
        b, b.createOrFold<ConvertOp>(getStoredType(result.getType()), result),
        view, shares.getOrigin(b, split, result.getType()), /*end=*/Value(),
        /*unchecked=*/true);
}

/// Moves the fold's merge to the end of `loop`, where it takes in `next`.
static void moveMerge(FoldOp fold, scf::ForOp loop, ValueRange next) {
  SmallVector<Value> parts(loop.getRegionIterArgs());
  llvm::append_range(parts, next);
  IRRewriter rewriter(fold);
  Block &merge = fold.getMerge().front();
  Operation *yield = merge.getTerminator();
  rewriter.mergeBlocks(&merge, loop.getBody(), parts);
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
}

static void pool(FoldOp fold, ArrayRef<TypedAttr> starts, int64_t splits) {
  IndexBuilder b(fold->getParentOp());
  Value split = PoolOp::create(b);
  b.setInsertionPoint(fold);
  SmallVector<Value> inits(fold.getInits());
  narrowFold(b, fold, Shares(b, fold, splits), split, starts);

  b.setInsertionPointAfter(fold);
  auto send = PoolSendOp::create(b, split, fold.getResults());
  scf::IfOp merges = moveRestUnder(b, send);
  b.setInsertionPointToStart(merges.thenBlock());
  auto loop =
      scf::ForOp::create(b, b.index(0), b.index(splits), b.index(1), inits);
  fold->replaceUsesWithIf(
      loop, [&](OpOperand &use) { return use.getOwner() != send; });
  b.setInsertionPointToStart(loop.getBody());
  moveMerge(fold, loop,
            llvm::map_to_vector(fold.getResults(), [&](Value sent) -> Value {
              return PoolReadOp::create(b, sent, loop.getInductionVar());
            }));
}

static scf::ForOp mergePartials(FoldOp fold, int64_t splits) {
  IndexBuilder b(fold);
  Shares shares(b, fold, splits);
  auto loop = scf::ForOp::create(b, b.index(0), shares.usedSplits, b.index(1),
                                 fold.getInits());
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> parts;
  for (auto [type, view] : llvm::zip(fold.getResultTypes(), shares.views)) {
    Value stored =
        LoadOp::create(b, getStoredType(type), view,
                       shares.getOrigin(b, loop.getInductionVar(), type),
                       /*fill=*/Value(), /*end=*/Value(), /*unchecked=*/true);
    parts.push_back(b.createOrFold<ConvertOp>(type, stored));
  }
  moveMerge(fold, loop, parts);
  IRRewriter(b).replaceOp(fold, loop);
  return loop;
}

static LogicalResult split(KernelOp kernel) {
  if (failed(verifyPlanned(kernel)))
    return failure();
  int64_t splits = kernel.getPlanAttr().getSplits();
  if (splits == 1 || kernel.getWorkspaceSlots() ||
      !kernel.getOps<PoolOp>().empty())
    return success();
  tilejit::Result<SplittableFold> found = findSplittableFold(kernel);
  if (!found)
    return emitError(kernel.getLoc())
           << "cannot split kernel '" << kernel.getSymName() << "' " << splits
           << " ways: " << found.error().message;

  if (kernel.getPlanAttr().getPool() != 0) {
    if (!areWordTiles(found->fold.getResultTypes()) ||
        !getPagedIterators(found->fold).empty())
      return emitBeyondDevice(found->fold.getLoc())
             << "with pool=1, a fold must carry tiles of 32-bit elements, and "
                "walk no pages";
    pool(found->fold, found->starts, splits);
    simplify(kernel);
    return success();
  }
  addWorkspace(kernel, found->fold, splits);
  if (failed(kernel.verify()))
    return failure();
  IRMapping mapping;
  OpBuilder builder(kernel);
  auto partial = cast<KernelOp>(builder.clone(*kernel, mapping));
  partial.setSymName((kernel.getSymName() + "_partial").str());
  storePartials(cast<FoldOp>(mapping.lookup(found->fold.getOperation())),
                found->starts, splits);
  simplify(partial);
  spreadMerge(mergePartials(found->fold, splits));
  simplify(kernel);
  return success();
}

namespace {

struct SplitPass : tile::impl::SplitPassBase<SplitPass> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(split(kernel)))
        return signalPassFailure();
  }
};

} // namespace
