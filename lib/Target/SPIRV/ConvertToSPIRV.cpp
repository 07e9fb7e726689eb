// 1. Replace our own lane operations, and the math functions.
// 2. Turn structured control flow into branches, which kernels may use freely.
// 3. Convert `arith`, `cf` and `func` by MLIR's patterns.
// 4. Declare the entry points, and only the capabilities that the code uses.

#include "Target/SPIRV/LaneOps.h"
#include "Target/SPIRV/SPIRV.h"

#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/ControlFlowToSPIRV/ControlFlowToSPIRV.h"
#include "mlir/Conversion/FuncToSPIRV/FuncToSPIRV.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTOSPIRVPASS
#include "Target/SPIRV/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using spirv::Capability;

static spirv::VerCapExtAttr findRequirements(ModuleOp module) {
  SetVector<Capability> needs;
  needs.insert_range(ArrayRef{Capability::Addresses, Capability::Kernel,
                              Capability::Int8, Capability::Int16,
                              Capability::Int64, Capability::Vector16,
                              Capability::SubgroupDispatch});
  module.walk([&](Operation *op) {
    if (isa<spirv::GroupNonUniformShuffleOp>(op))
      needs.insert(Capability::GroupNonUniformShuffle);
    if (isa<spirv::FunctionCallOp>(op))
      needs.insert(Capability::Linkage);
    for (Type type : op->getResultTypes()) {
      if (type.isF16())
        needs.insert(Capability::Float16);
      if (type.isF64())
        needs.insert(Capability::Float64);
      if (type.isInteger(64) &&
          op->getName().getStringRef().starts_with("spirv.Atomic"))
        needs.insert(Capability::Int64Atomics);
    }
  });
  return spirv::VerCapExtAttr::get(spirv::Version::V_1_4, needs.getArrayRef(),
                                   {}, module.getContext());
}

static LogicalResult convertStandardOps(ModuleOp module,
                                        spirv::VerCapExtAttr requirements) {
  MLIRContext *context = module.getContext();
  if (failed(lowerControlFlow(module)))
    return failure();
  auto environment = spirv::TargetEnvAttr::get(
      requirements, spirv::getDefaultResourceLimits(context),
      spirv::ClientAPI::OpenCL);
  SPIRVTypeConverter converter(environment, {.use64bitIndex = true});
  RewritePatternSet patterns(context);
  arith::populateArithToSPIRVPatterns(converter, patterns);
  cf::populateControlFlowToSPIRVPatterns(converter, patterns);
  populateFuncToSPIRVPatterns(converter, patterns);
  populateBuiltinFuncToSPIRVPatterns(converter, patterns);
  std::unique_ptr<SPIRVConversionTarget> target =
      SPIRVConversionTarget::get(environment);
  return applyFullConversion(
      llvm::map_to_vector(
          module.getOps<func::FuncOp>(),
          [](func::FuncOp function) { return function.getOperation(); }),
      *target, std::move(patterns));
}

static void addEntryPoint(spirv::ModuleOp module, spirv::FuncOp function,
                          LaunchShape shape, ArrayRef<Attribute> interface) {
  using enum spirv::ExecutionMode;
  function->moveBefore(module.getBody(), module.getBody()->end());
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), module.getBody());
  spirv::EntryPointOp::create(b, spirv::ExecutionModel::Kernel, function,
                              interface);
  auto setMode = [&](spirv::ExecutionMode mode, ArrayRef<int32_t> values) {
    spirv::ExecutionModeOp::create(b, function, mode, values);
  };
  setMode(LocalSize, {static_cast<int32_t>(shape.threads), 1, 1});
  setMode(SubgroupSize, {static_cast<int32_t>(shape.plan.getSubgroupSize())});
  setMode(ContractionOff, {});
}

static LogicalResult convert(ModuleOp module) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto result = spirv::ModuleOp::create(b, spirv::AddressingModel::Physical64,
                                        spirv::MemoryModel::OpenCL);
  SmallVector<std::pair<LaunchShape, SetVector<Attribute>>, 2> entries;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    FailureOr<LaunchShape> shape =
        LaunchShape::take(function, /*isSpirv=*/true);
    SetVector<Attribute> interface;
    avoidNegations(function);
    if (failed(shape) ||
        failed(lowerLaneOpsToSPIRV(function, *shape, result, interface)))
      return failure();
    entries.emplace_back(*shape, std::move(interface));
  }
  spirv::VerCapExtAttr requirements = findRequirements(module);
  result.setVceTripleAttr(requirements);
  if (failed(convertStandardOps(module, requirements)))
    return failure();
  for (auto [function, entry] :
       llvm::zip(llvm::to_vector(module.getOps<spirv::FuncOp>()), entries))
    addEntryPoint(result, function, entry.first, entry.second.getArrayRef());
  return success();
}

namespace {

struct ConvertToSPIRVPass
    : tile::impl::ConvertToSPIRVPassBase<ConvertToSPIRVPass> {
  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }
};

} // namespace
