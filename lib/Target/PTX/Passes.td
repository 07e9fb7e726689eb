include "mlir/Pass/PassBase.td"

def AnchorProductsPass
    : Pass<"tile-ptx-anchor-products", "::mlir::tile::KernelOp"> {
  let summary = "Ask for the distributions that matrix instructions produce";
  let description = "A product of few rows is first turned into its transpose.";
}

def SchedulePass : Pass<"tile-ptx-schedule", "::mlir::tile::KernelOp"> {
  let summary = "Choose matrix instructions, and on sm_90a feed them by TMA";
}

def SelectPass : Pass<"tile-ptx-select", "::mlir::tile::KernelOp"> {
  let summary = "Replace matrix products, rings and copies by PTX instructions";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def SinkEpiloguePass : Pass<"tile-ptx-sink-epilogue", "::mlir::ModuleOp"> {
  let summary = "Compute each box of a staged result just before it leaves";
}

def ExpandMathPass : Pass<"tile-ptx-expand-math", "::mlir::ModuleOp"> {
  let summary = "Expand math functions, for which PTX has no library";
  let dependentDialects = [
    "::mlir::math::MathDialect", "::mlir::tile::TileDialect"
  ];
}

def ConvertToLLVMPass : Pass<"tile-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Turn lane-level functions into NVPTX kernels in the llvm dialect";
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect"
  ];
}
