#include "Transforms/Slices.h"

#include "Transforms/KernelQueries.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Operation *> tile::getInputs(ValueRange values, Operation *scope) {
  DenseSet<Operation *> needed;
  SmallVector<Value> pending(values);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op && scope->isProperAncestor(op) && needed.insert(op).second)
      llvm::append_range(pending, op->getOperands());
  }
  SmallVector<Operation *> inputs;
  scope->walk([&](Operation *op) {
    if (needed.contains(op))
      inputs.push_back(op);
  });
  return inputs;
}

bool tile::dependsOn(ValueRange values, BlockArgument argument) {
  return llvm::is_contained(values, argument) ||
         llvm::any_of(getInputs(values, argument.getOwner()->getParentOp()),
                      [&](Operation *op) {
                        return op->getNumRegions() != 0 ||
                               llvm::is_contained(op->getOperands(), argument);
                      });
}

bool tile::isRowExtent(Value count, ForTilesOp work) {
  auto others = work.getBody().getArguments().drop_front();
  return !others.empty() && llvm::none_of(others, [&](BlockArgument axis) {
    return dependsOn(count, axis);
  }) && llvm::all_of(getInputs(count, work), [](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    return llvm::all_of(op->getResultTypes(), isElementType) &&
           (load ? !isWritten(load.getView()) : isMemoryEffectFree(op));
  });
}

bool tile::isSameInEveryTile(Value value, ForTilesOp work) {
  return llvm::none_of(
             work.getBody().getArguments(),
             [&](BlockArgument axis) { return dependsOn(value, axis); }) &&
         llvm::all_of(getInputs(value, work), [](Operation *op) {
           return isMemoryEffectFree(op) &&
                  llvm::all_of(op->getResultTypes(), isElementType);
         });
}

SmallVector<Value> tile::recompute(OpBuilder &builder, ValueRange values,
                                   Operation *scope, IRMapping &mapping) {
  for (Operation *op : getInputs(values, scope))
    if (!mapping.contains(op))
      builder.clone(*op, mapping);
  return llvm::map_to_vector(
      values, [&](Value value) { return mapping.lookupOrDefault(value); });
}

scf::IfOp tile::moveRestUnder(ImplicitLocOpBuilder &builder, Value condition) {
  auto branch = scf::IfOp::create(builder, condition);
  while (Operation *rest = branch->getNextNode())
    rest->moveBefore(branch.thenYield());
  builder.setInsertionPointAfter(branch);
  return branch;
}

void tile::copyCheapProducers(Operation *scope) {
  scope->walk([](Operation *op) {
    if (!isa<SplatOp, IotaOp>(op))
      return;
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
      if (!op->hasOneUse())
        use.set(OpBuilder(op).clone(*op)->getResult(0));
  });
}
