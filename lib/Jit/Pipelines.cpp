#include "Jit/Pipelines.h"

#include "Target/PTX/PTX.h"
#include "Target/SPIRV/SPIRV.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;
using tilejit::Target;

void tile::addSchedulePasses(OpPassManager &passes, Target target) {
  passes.addPass(createRealignPass());
  passes.addPass(createSplitPass());
  OpPassManager &kernel = passes.nest<KernelOp>();
  kernel.addPass(createLowerIteratorsPass());
  kernel.addPass(createStretchRowsPass());
  kernel.addPass(createWidenFactorsPass());
  if (target != Target::Spirv)
    kernel.addPass(isXe(target) ? createXeAnchorProductsPass()
                                : createAnchorProductsPass());
  kernel.addPass(createExpandDequantizePass());
  kernel.addPass(createAssignDistributionsPass());
  // Not sooner: it would tie together tiles that want different distributions.
  kernel.addPass(createCSEPass());
  if (target != Target::Spirv)
    kernel.addPass(isXe(target) ? createXeSchedulePass()
                                : createSchedulePass());
  kernel.addPass(createStageOperandsPass());
  kernel.addPass(createPrefetchPass());
  kernel.addPass(createAllocateSharedPass());
  kernel.addPass(createInsertBarriersPass());
}

void tile::addLanePasses(OpPassManager &passes, Target target) {
  if (target != Target::Spirv)
    passes.addNestedPass<KernelOp>(isXe(target) ? createXeSelectPass()
                                                : createSelectPass());
  passes.addPass(createDistributePass());
  passes.addPass(createCarryVectorsPass());
  if (isXe(target))
    passes.addPass(createXeSinkLoadsPass());
  passes.addPass(createCSEPass());
  if (target == Target::Sm90a)
    passes.addPass(createSinkEpiloguePass());
}

void tile::addConversionPasses(OpPassManager &passes, Target target) {
  if (isSpirv(target))
    return passes.addPass(createConvertToSPIRVPass());
  passes.addPass(createExpandMathPass());
  passes.addPass(createConvertToLLVMPass());
}

FailureOr<std::string> tile::emitCode(ModuleOp module, Target target) {
  return isSpirv(target) ? emitSpirv(module) : emitPtx(module, target);
}
