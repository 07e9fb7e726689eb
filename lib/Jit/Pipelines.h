// The order of the passes, for the JIT and for tile-opt.

#ifndef TILEJIT_JIT_PIPELINES_H
#define TILEJIT_JIT_PIPELINES_H

#include "tilejit/Device.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tile {

/// From planned kernels to the scheduled level.
void addSchedulePasses(OpPassManager &passes, tilejit::Target target);
/// From there to the lane level.
void addLanePasses(OpPassManager &passes, tilejit::Target target);
/// From there to the `spirv` or `llvm` dialect.
void addConversionPasses(OpPassManager &passes, tilejit::Target target);
/// From there to SPIR-V words or PTX text.
FailureOr<std::string> emitCode(ModuleOp module, tilejit::Target target);

} // namespace mlir::tile

#endif // TILEJIT_JIT_PIPELINES_H
