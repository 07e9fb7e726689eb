// Each split starts from some value, and the merge then takes in `init` once.
// That is right if the start changes nothing: either it is the identity of the
// merge, or it is `init` itself and taking that in twice is the same as once.

#include "Support/Errors.h"
#include "Tile/Scalar.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Split.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;

static std::optional<Scalar> getIdentity(Arithmetic kind, Type type) {
  auto convert = [&](double value) {
    return convertScalar({.real = value}, Float64Type::get(type.getContext()),
                         type);
  };
  switch (kind) {
  case Arithmetic::Add:
    return convert(0);
  case Arithmetic::Mul:
    return convert(1);
  case Arithmetic::Min:
    return convert(INFINITY);
  case Arithmetic::Max:
    return convert(-INFINITY);
  default:
    return std::nullopt;
  }
}

static SmallVector<TypedAttr> findIdentities(FoldOp fold) {
  Block &merge = fold.getMerge().front();
  SmallVector<TypedAttr> identities;
  for (auto [index, merged] : llvm::enumerate(merge.back().getOperands())) {
    auto op = merged.getDefiningOp<ElementwiseOpInterface>();
    std::array<Value, 2> parts{merge.getArgument(index),
                               merge.getArgument(index + fold.getNumResults())};
    if (!op || !std::ranges::is_permutation(
                   SmallVector<Value>(op->getOperands()), parts))
      return {};
    Type element = getElementType(merged.getType());
    std::optional<Scalar> identity = getIdentity(op.getArithmetic(), element);
    if (!identity)
      return {};
    identities.push_back(identity->toAttribute(element));
  }
  return identities;
}

/// Runs the merge on tiles whose elements are all alike.
static SmallVector<TypedAttr> findIdempotentInits(FoldOp fold) {
  DenseMap<Value, TypedAttr> known;
  auto lookup = [&](Value value) {
    TypedAttr element = known.lookup(value);
    if (auto splat = value.getDefiningOp<SplatOp>(); splat && !element)
      value = splat.getValue();
    if (!element)
      matchPattern(value, m_Constant(&element));
    return element;
  };
  SmallVector<TypedAttr> inits = llvm::map_to_vector(fold.getInits(), lookup);
  Block &merge = fold.getMerge().front();
  for (BlockArgument part : merge.getArguments())
    known[part] = inits[part.getArgNumber() % inits.size()];

  for (Operation &op : merge) {
    auto operands = llvm::map_to_vector(op.getOperands(), lookup);
    if (llvm::is_contained(operands, TypedAttr()))
      break;
    if (isa<YieldOp>(op) && operands == inits)
      return inits;
    if (isa<SplatOp, RearrangeOpInterface>(op))
      known[op.getResult(0)] = operands[0];
    else if (auto arithmetic = dyn_cast<ElementwiseOpInterface>(op))
      known[op.getResult(0)] =
          evaluate(arithmetic, llvm::map_to_vector(operands, Scalar::get))
              .toAttribute(getElementType(op.getResult(0).getType()));
  }
  return {};
}

tilejit::Result<SplittableFold> tile::findSplittableFold(KernelOp kernel) {
  bool writes = false;
  for (Operation &op : getWorkLoop(kernel).getBlock()) {
    writes |= writesViews(&op);
    auto fold = dyn_cast<FoldOp>(op);
    if (!fold || fold.getMerge().empty() || fold.getNumResults() == 0 ||
        !fold.getRange().empty())
      continue;
    if (writes)
      return tilejit::invalidArgument(
          "it writes to a view before a tile.fold with a merge has ended");
    SmallVector<TypedAttr> starts = findIdentities(fold);
    if (starts.empty())
      starts = findIdempotentInits(fold);
    if (starts.empty())
      return tilejit::invalidArgument(
          "its merge is not a plain add, mul, min or max, and its init is not "
          "a constant that merges with itself to give itself");
    return SplittableFold{fold, starts};
  }
  return tilejit::invalidArgument(
      "no tile.fold with a merge stands directly in its tile.for_tiles, or "
      "nothing uses its results");
}
