#include "Transforms/Slices.h"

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

SmallVector<Value> tile::recompute(OpBuilder &builder, ValueRange values,
                                   Operation *scope, IRMapping &mapping) {
  for (Operation *op : getInputs(values, scope))
    if (!mapping.contains(op))
      builder.clone(*op, mapping);
  return llvm::map_to_vector(
      values, [&](Value value) { return mapping.lookupOrDefault(value); });
}
