#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"
#include "Transforms/Planning.h"
#include "Transforms/Specialize.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PLANPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyNoF64(KernelOp kernel) {
  auto check = [](ValueRange values) {
    for (Value value : values)
      if (getElementType(value.getType()).isF64())
        return WalkResult(emitBeyondDevice(value.getLoc())
                          << "the kernel uses f64, which the device lacks");
    return WalkResult::advance();
  };
  return failure(
      check(kernel.getBody().getArguments()).wasInterrupted() ||
      kernel.walk([&](Operation *op) { return check(op->getResults()); })
          .wasInterrupted());
}

LogicalResult tile::applyPlan(KernelOp kernel, const tilejit::Plan &plan,
                              const tilejit::DeviceDescription &device) {
  auto attribute = PlanAttr::getChecked(
      [&] { return emitError(kernel.getLoc()); }, kernel.getContext(),
      device.target, int64_t{plan.subgroups}, int64_t{device.subgroupSize},
      device.sharedBytes, int64_t{plan.splits}, int64_t{plan.stages},
      int64_t{plan.clusterSize}, int64_t{plan.clusterAxis},
      int64_t{plan.groupRows}, int64_t{plan.lookahead}, int64_t{plan.spread},
      int64_t{plan.leastSplit}, int64_t{plan.longSplit},
      int64_t{plan.headStart}, int64_t{plan.realign}, int64_t{plan.relay},
      int64_t{plan.pool}, int64_t{plan.leastRows});
  if (!attribute || failed(bindLengths(kernel, plan.lengths)) ||
      (!device.hasF64 && failed(verifyNoF64(kernel))))
    return failure();
  kernel.setPlanAttr(attribute);
  if (!isXe(device.target))
    dropIdleBlockRules(kernel);
  return success();
}

namespace {

struct PlanPass : tile::impl::PlanPassBase<PlanPass> {
  using Base::Base;

  LogicalResult plan(KernelOp kernel) {
    auto refuse = [&](const tilejit::Error &error) -> LogicalResult {
      return emitError(kernel.getLoc(), error.message);
    };
    auto isOpen = [](Type type) {
      return isa<ParameterType>(getElementType(type)) ||
             llvm::any_of(getDims(type), llvm::IsaPred<UnitAttr>);
    };
    if (llvm::any_of(kernel.getBody().getArgumentTypes(), isOpen) ||
        llvm::any_of(kernel.getDeclarations(), [](DeclarationAttr open) {
          return open.getKind() == ParameterKind::Type;
        }))
      return emitError(kernel.getLoc(), "run tile-specialize first");
    auto kind = tilejit::parseTarget(target.getValue());
    if (!kind)
      return refuse(kind.error());
    auto options = tilejit::parsePlanOptions(pinned.getValue());
    if (!options)
      return refuse(options.error());
    tilejit::DeviceDescription device = describeTarget(*kind);
    tilejit::KernelSummary summary = summarize(kernel);
    auto plan = makePlan(summary, summary.signature.getTypicalSizes(), device,
                         *options);
    return plan ? applyPlan(kernel, *plan, device) : refuse(plan.error());
  }

  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(plan(kernel)))
        return signalPassFailure();
  }
};

} // namespace
