// Functions take their caller's parameters by name, so they are inlined before
// any is bound. MLIR's inliner would leave recursion in place and has no bound
// on growth; here both are errors.

#include "Transforms/Specialize.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

class Inliner {
public:
  explicit Inliner(KernelOp kernel) : symbols(kernel->getParentOp()) {}
  LogicalResult visit(Operation *op, int depth);

private:
  LogicalResult expand(func::CallOp call, int depth);

  SymbolTable symbols;
  SmallPtrSet<Operation *, 8> active;
  int64_t operations = 0;
};

} // namespace

LogicalResult Inliner::visit(Operation *op, int depth) {
  if (++operations > kMaxOperations)
    return emitError(op->getLoc())
           << "the kernel, with its functions inlined, exceeds the limit of "
           << kMaxOperations << " operations";
  if (depth > kMaxNesting)
    return emitError(op->getLoc())
           << "loops, conditions and calls nest deeper than the limit of "
           << kMaxNesting;
  if (auto call = dyn_cast<func::CallOp>(op))
    return expand(call, depth);
  for (Region &region : op->getRegions())
    for (Operation &inner : llvm::make_early_inc_range(region.getOps()))
      if (failed(visit(&inner, depth + 1)))
        return failure();
  return success();
}

LogicalResult Inliner::expand(func::CallOp call, int depth) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  if (!callee.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(callee.front().back()))
    return emitError(call.getLoc())
           << "expected @" << call.getCallee()
           << " to have a body of one block that ends in func.return";
  if (!active.insert(callee).second)
    return emitError(call.getLoc()) << "@" << call.getCallee()
                                    << " calls itself; kernels cannot recurse";

  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  SmallVector<Operation *> copies;
  for (Operation &op : callee.front())
    copies.push_back(builder.clone(op, mapping));
  Operation *exit = copies.pop_back_val();
  call.replaceAllUsesWith(exit->getOperands());
  exit->erase();
  call.erase();
  for (Operation *copy : copies)
    if (failed(visit(copy, depth + 1)))
      return failure();
  active.erase(callee);
  return success();
}

LogicalResult tile::inlineCalls(KernelOp kernel) {
  return Inliner(kernel).visit(kernel, 0);
}
