// 1. For each unaligned view that the products stream from, add an argument in
//    the workspace with the same shape, whose lines are aligned.
// 2. Point the view's iterators at it.
// 3. Put a kernel before this one that fills it, and pads its lines with zeros.

#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"
#include "Transforms/Planning.h"

#include <bit>

namespace mlir::tile {
#define GEN_PASS_DEF_REALIGNPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The same view in aligned lines, which run as the source's do if they can.
static ViewType getAligned(ViewType source, tilejit::Target target) {
  int axis = static_cast<int>(source.getRank()) -
             (getContiguousAxis(source, 2) == 0 ? 2 : 1);
  return source.withOperandClass(
      {axis, tilejit::kMaxAlignBytes, /*lineSize=*/1, isXe(target)});
}

static void addCopier(KernelOp kernel, BlockArgument source,
                      BlockArgument copy) {
  constexpr int64_t kMostThreads = 256;
  constexpr int64_t kLineLength = 256;
  constexpr int64_t kElementsEach = 16;
  MLIRContext *context = kernel.getContext();
  ImplicitLocOpBuilder b(source.getLoc(), kernel);
  KernelOp copier = b.cloneWithoutRegions(kernel);
  copier.setSymName(
      (kernel.getSymName() + "_realign" + Twine(source.getArgNumber())).str());
  PlanAttr plan = kernel.getPlanAttr();
  auto threads = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::min(plan.getThreadCount(), kMostThreads)));
  copier.setPlanAttr(
      plan.getPlain(threads / plan.getSubgroupSize(), /*splits=*/1));

  // This kernel alone sees the padding.
  auto type = cast<ViewType>(copy.getType());
  int64_t axis = type.getContiguousAxis();
  SmallVector<Attribute> extents(type.getDims().getValue());
  extents[axis] =
      ParameterAttr::get(context, getPitchName(context, source.getArgNumber()));
  SmallVector<Type> types(kernel.getBody().getArgumentTypes());
  types[copy.getArgNumber()] =
      ViewType::get(context, b.getArrayAttr(extents), type.getElementType(), -1,
                    0, 0, false)
          .withOperandClass(type.getOperandClass());
  Block *body = b.createBlock(&copier.getBody(), {}, types,
                              SmallVector<Location>(types.size(), b.getLoc()));

  Indices steps(type.getRank() - 2, 1);
  steps.resize(type.getRank(),
               std::max<int64_t>(threads * kElementsEach / kLineLength, 1));
  steps[axis] = kLineLength;
  auto work =
      ForTilesOp::create(b, b.getArrayAttr(extents), b.getI64ArrayAttr(steps),
                         /*persistent=*/false, /*cluster_axis=*/IntegerAttr());
  ValueRange origin =
      b.createBlock(&work.getBody(), {},
                    SmallVector<Type>(steps.size(), b.getIndexType()),
                    SmallVector<Location>(steps.size(), b.getLoc()))
          ->getArguments();
  Value part = LoadOp::create(
      b,
      TileType::get(context, b.getI64ArrayAttr(ArrayRef(steps).take_back(2)),
                    type.getElementType(), {}),
      body->getArgument(source.getArgNumber()), origin, /*fill=*/Value(),
      /*end=*/Value());
  StoreOp::create(b, part, body->getArgument(copy.getArgNumber()), origin,
                  /*end=*/Value());
}

static LogicalResult realign(KernelOp kernel) {
  if (failed(verifyPlanned(kernel)))
    return failure();
  PlanAttr plan = kernel.getPlanAttr();
  if (plan.getRealign() == 0 || kernel.getWorkspaceSlots() ||
      kernel.getWorkspaceCopies())
    return success();
  Indices sources;
  for (int index :
       summarize(kernel).product.value_or(tilejit::ProductSummary()).copyable) {
    BlockArgument source = kernel.getBody().getArgument(index);
    auto type = cast<ViewType>(source.getType());
    if (!isWorthRealigning(type.getOperandClass(), plan.getTarget()))
      continue;
    emitRemark(source.getLoc()) << "'" << kernel.getArgumentName(index)
                                << "' is first copied to aligned lines";
    addSize(kernel, getPitchName(kernel.getContext(), index));
    source.replaceUsesWithIf(
        addArgument(kernel, getAligned(type, plan.getTarget()),
                    kernel.getArgumentName(index) + "_aligned",
                    source.getLoc()),
        [](OpOperand &use) { return isa<IteratorOp>(use.getOwner()); });
    sources.push_back(index);
  }
  if (sources.empty())
    return success();
  kernel.setWorkspaceCopies(sources);
  for (auto [source, copy] : llvm::zip(sources, getCopies(kernel)))
    addCopier(kernel, kernel.getBody().getArgument(source),
              cast<BlockArgument>(copy));
  return kernel.verify();
}

namespace {

struct RealignPass : tile::impl::RealignPassBase<RealignPass> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(realign(kernel)))
        return signalPassFailure();
  }
};

} // namespace
