// Plans for attention over many rows. A subgroup mostly holds whole rows of
// both results, so that the first becomes the second's operand where it lies.

#include "Plan/Planner.h"

#include <algorithm>

using namespace tilejit;

namespace {

struct Shape {
  int64_t rows;
  int64_t positions;
  int64_t subgroups;
};

} // namespace

/// The most that the registers hold, for sums of this many columns.
static Shape chooseShape(Target target, const ChainSummary &chain,
                         int64_t columns) {
  // With many columns, subgroups share some rows, or their registers spill.
  if (isXe(target))
    return columns > 128 ? Shape{32, 16, 16}
                         : Shape{columns > 64 ? 64 : 128, 32, 16};
  if (isSpirv(target) || target == Target::Reference)
    return {32, columns > 128 ? 16 : 32, 16};
  if (target == Target::Sm80 || !chain.isStreamed)
    return {64, columns > 128 ? 16 : 32, 4};
  if (chain.isPaged)
    return columns > 128 ? Shape{64, 64, 4} : Shape{128, 128, 8};
  // With few columns the exponentials take longest, and a third warpgroup keeps
  // their unit busy.
  if (columns <= 64)
    return {192, 128, 12};
  return {128, columns > 128 ? 64 : 128, 8};
}

Plan tilejit::planChain(const Problem &problem, const ChainSummary &chain,
                        const ProductSummary &first, Plan plan,
                        int64_t sharedBytes) {
  Target target = problem.device.target;
  int64_t columns = chain.columns.get(plan.lengths);
  int64_t depth = first.k.get(plan.lengths);
  Shape shape = chooseShape(target, chain, std::max(columns, depth));
  int64_t rowsEach = shape.rows / shape.subgroups;
  int64_t width = std::max<int64_t>(getByteWidth(first.operandType), 2);
  // Where nothing else stages them, the left operands need room too.
  while (!isXe(target) && shape.rows > 16 &&
         (shape.rows * depth + shape.positions * (depth + columns)) * width >
             sharedBytes)
    shape.rows /= 2;
  if (first.m.isFree())
    plan.lengths.try_emplace(first.m.parameter, shape.rows);
  if (first.n.isFree())
    plan.lengths.try_emplace(first.n.parameter, shape.positions);
  problem.stepByOne(plan.lengths);

  int64_t rows = first.m.get(plan.lengths);
  plan.subgroups = problem.getSubgroups(rows / rowsEach);
  int64_t stages = isSpirv(target) && !isXe(target) ? 1 : 2;
  if (target == Target::Sm90a && chain.isStreamed) {
    int64_t storeBytes =
        chain.isPaged ? 0 : plan.subgroups * kStoreBuffers * kStoreBufferBytes;
    int64_t room =
        sharedBytes - kRingSpareBytes - rows * depth * width - storeBytes;
    stages = std::clamp<int64_t>(
        room / (first.n.get(plan.lengths) * (depth + columns) * width), 2, 4);
  }
  plan.stages = problem.options.stages.value_or(stages);
  plan.splits = problem.options.splits.value_or(1);
  return plan;
}
