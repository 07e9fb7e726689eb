// Each split starts from some value, and the merge then takes in `init` once.
// That is right if the start changes nothing: either it is the identity of the
// merge, or it is `init` itself, and a result that has taken that in once is
// not changed by taking it in again.

#include "Plan/Signature.h"
#include "Support/Errors.h"
#include "Tile/Scalar.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Split.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;

using Elements = SmallVector<TypedAttr>;

static Scalar getScalar(double value, Type type) {
  return convertScalar({.real = value}, Float64Type::get(type.getContext()),
                       type);
}

static std::optional<Scalar> getIdentity(Arithmetic kind, Type type) {
  auto convert = [&](double value) { return getScalar(value, type); };
  // A minimum or maximum passes over a NaN, and keeps an infinity.
  bool isFloat = isa<FloatType>(type);
  switch (kind) {
  case Arithmetic::Add:
    return convert(0);
  case Arithmetic::Mul:
    return convert(1);
  case Arithmetic::Min:
    return convert(isFloat ? NAN : INFINITY);
  case Arithmetic::Max:
    return convert(isFloat ? NAN : -INFINITY);
  default:
    return std::nullopt;
  }
}

static Elements findIdentities(FoldOp fold) {
  Block &merge = fold.getMerge().front();
  Elements identities;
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

/// The value of all its elements, or null.
static TypedAttr getUniformElement(Value value) {
  if (auto splat = value.getDefiningOp<SplatOp>())
    value = splat.getValue();
  TypedAttr element;
  matchPattern(value, m_Constant(&element));
  return element;
}

/// Runs the merge on tiles whose elements are all alike. Empty if it cannot.
static Elements evaluateMerge(FoldOp fold, ArrayRef<TypedAttr> first,
                              ArrayRef<TypedAttr> second) {
  DenseMap<Value, TypedAttr> known;
  Block &merge = fold.getMerge().front();
  for (auto [part, element] : llvm::zip(
           merge.getArguments(), llvm::concat<const TypedAttr>(first, second)))
    known[part] = element;

  for (Operation &op : merge) {
    Elements operands;
    for (Value operand : op.getOperands())
      operands.push_back(known.lookup_or(operand, getUniformElement(operand)));
    if (llvm::is_contained(operands, TypedAttr()))
      break;
    if (isa<YieldOp>(op))
      return operands;
    if (isa<SplatOp, RearrangeOpInterface>(op))
      known[op.getResult(0)] = operands[0];
    else if (auto arithmetic = dyn_cast<ElementwiseOpInterface>(op))
      known[op.getResult(0)] =
          evaluate(arithmetic, llvm::map_to_vector(operands, Scalar::get))
              .toAttribute(getElementType(op.getResult(0).getType()));
  }
  return {};
}

static Elements findNeutralInits(FoldOp fold) {
  Elements inits = llvm::map_to_vector(fold.getInits(), getUniformElement);
  if (evaluateMerge(fold, inits, inits) != inits)
    return {};
  // Samples prove nothing, but they catch a merge that prefers its second part.
  // Powers of two keep the arithmetic exact.
  for (double sample : {1.0, 2.0, 64.0}) {
    Elements part;
    for (TypedAttr init : inits)
      part.push_back(
          getScalar(sample, init.getType()).toAttribute(init.getType()));
    Elements once = evaluateMerge(fold, inits, part);
    if (evaluateMerge(fold, once, inits) != once)
      return {};
  }
  return inits;
}

tilejit::Result<SplittableFold> tile::findSplittableFold(KernelOp kernel) {
  if (!getWorkLoop(kernel).getOps<RowExtentOp>().empty())
    return tilejit::invalidArgument("it has a tile.row_extent");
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
    if (kernel.getBody().getNumArguments() + fold.getNumResults() >
            tilejit::kMaxParameters ||
        kernel.getParameters().size() >= tilejit::kMaxSizes)
      return tilejit::invalidArgument(
          "it has no arguments or parameters to spare for partial results");
    Elements starts = findIdentities(fold);
    if (starts.empty())
      starts = findNeutralInits(fold);
    if (starts.empty())
      return tilejit::invalidArgument(
          "its merge is not a plain add, mul, min or max, and its init is not "
          "a constant that merges with itself to give itself, and changes no "
          "result when it is merged in again");
    return SplittableFold{fold, starts};
  }
  return tilejit::invalidArgument(
      "no tile.fold with a merge stands directly in its tile.for_tiles, or "
      "nothing uses its results");
}
