include "mlir/Pass/PassBase.td"

def ConvertToSPIRVPass : Pass<"tile-convert-to-spirv", "::mlir::ModuleOp"> {
  let summary = "Turn lane-level functions into a spirv.module of OpenCL kernels";
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::math::MathDialect",
    "::mlir::spirv::SPIRVDialect"
  ];
}
