// The passes that every target shares, in the order in which they run.

include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "::mlir::tile::KernelOp">;

def SpecializePass : Pass<"tile-specialize", "::mlir::ModuleOp"> {
  let summary = "Inline functions and bind a kernel's parameters";
  let description = [{
    Parameters with no value take their defaults. Sizes, and lengths that the
    planner can choose, may stay open.
  }];
  let options = [
    ListOption<"definitions", "define", "std::string", "NAME=VALUE, ...">,
    Option<"aligned", "aligned", "bool", "false",
           "Take views to be row-major and aligned to 16 bytes">
  ];
}

def PlanPass : Pass<"tile-plan", "::mlir::ModuleOp"> {
  let summary = "Choose the open lengths and attach a plan";
  let options = [
    Option<"target", "target", "std::string", "\"spirv\"",
           "spirv, xe-hpc, xe2, sm_80 or sm_90a">,
    Option<"pinned", "plan", "std::string", "",
           "Choices to keep, such as 'tile=64x64x16 splits=4'">
  ];
}

def RealignPass : Pass<"tile-realign", "::mlir::ModuleOp"> {
  let summary = "Copy a product's unaligned operands to the workspace, if the plan says so";
  let description = [{
    Adds a kernel for each. The product then streams from aligned lines, which a
    copy engine or 2D blocks can load.
  }];
}

def SplitPass : Pass<"tile-split", "::mlir::ModuleOp"> {
  let summary = "Share the reduction loop among the plan's splits";
  let description = [{
    Makes two kernels: one stores each split's partial result in the workspace,
    and one merges them in order and runs what follows the loop. Where that
    goes element by element, several workgroups share it.
  }];
}

def LowerIteratorsPass : KernelPass<"tile-lower-iterators"> {
  let summary = "Turn iterators into origins, and their loops into scf.for";
}

def StretchRowsPass : KernelPass<"tile-stretch-rows"> {
  let summary = "End each store with its tile, where the launch chooses the tiles' height";
}

def WidenFactorsPass : KernelPass<"tile-widen-factors"> {
  let summary = "Multiply fp8 tiles as f16, which holds them exactly";
}

def ExpandDequantizePass : KernelPass<"tile-expand-dequantize"> {
  let summary = "Spell out each tile.dequantize that the target has not claimed";
}

def AssignDistributionsPass : KernelPass<"tile-assign-distributions"> {
  let summary = "Give every tile a distribution";
}

def StageOperandsPass : KernelPass<"tile-stage-operands"> {
  let summary = "Pass the operands of matrix products through shared memory";
}

def PrefetchPass : KernelPass<"tile-prefetch"> {
  let summary = "Start loads before they are needed";
  let description = [{
    With more than one stage in the plan, each step's windows are loaded during
    the step before. With a lookahead, each work tile brings a later one's windows
    into the cache.
  }];
}

def AllocateSharedPass : KernelPass<"tile-allocate-shared"> {
  let summary = "Place buffers and scratch space in shared memory";
}

def InsertBarriersPass : KernelPass<"tile-insert-barriers"> {
  let summary = "Put barriers between threads' conflicting accesses";
}

def DistributePass : Pass<"tile-distribute", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into the function of one thread";
  let dependentDialects = ["::mlir::math::MathDialect"];
}

def CarryVectorsPass : Pass<"tile-carry-vectors", "::mlir::ModuleOp"> {
  let summary = "Keep loaded words, and the vectors of built-ins, whole across loops";
}
