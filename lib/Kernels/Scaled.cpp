#include "tilejit/Scaled.h"

#include "Kernels/Operands.h"
#include "Plan/OperandClass.h"
#include "Support/Arithmetic.h"

using namespace tilejit;

using Arguments = std::array<Argument, 6>;

static bool hasBlockScales(const ScaledOperands &operands) {
  const View &scales = operands.weightScales;
  return scales.shape[1] != 1 ||
         (scales.shape[0] != 1 && scales.shape[0] != operands.weights.shape[0]);
}

/// With a scale for each of `rows`, along the last axis.
static Result<View> getRowScales(std::string_view name, View scales,
                                 int64_t rows) {
  if (scales.rank == 2 && scales.shape[0] == 1) {
    scales.shape[0] = rows;
    scales.strides[0] = 0;
  }
  TILEJIT_TRY(checkShape(name, scales, {rows, 1}, "[1 or the rows, 1]"));
  return scales.transposed();
}

static Result<View> getBlockScales(std::string_view name, const View &scales,
                                   int64_t rows, int64_t depth,
                                   std::string_view axes) {
  TILEJIT_TRY(
      checkShape(name, scales, {rows, ceilDiv(depth, kScaledBlock)}, axes));
  return scales.transposed();
}

static Result<Arguments> getArguments(const ScaledOperands &operands,
                                      bool hasBlocks) {
  constexpr std::string_view kOfX = "the array of x's scales";
  constexpr std::string_view kOfWeights = "the array of the weights' scales";
  const auto &[x, weights, xScales, weightScales, y, bias] = operands;
  TILEJIT_TRY(checkShape("x", x, {kAnyLength, kAnyLength}, "[M, K]"));
  int64_t m = x.shape[0];
  int64_t k = x.shape[1];
  TILEJIT_TRY(
      checkShape("the array of weights", weights, {kAnyLength, k}, "[N, K]"));
  int64_t n = weights.shape[0];
  TILEJIT_TRY(checkShape("y", y, {m, n}, "[M, N]"));
  TILEJIT_TRY(checkType("x", x, {DataType::F8E4M3, DataType::F8E5M2}));
  TILEJIT_TRY(checkType("the array of weights", weights, {x.type}));
  TILEJIT_TRY(
      checkType("y", y, {DataType::F16, DataType::BF16, DataType::F32}));
  TILEJIT_TRY(checkType(kOfX, xScales, {DataType::F32}));
  TILEJIT_TRY(checkType(kOfWeights, weightScales, {DataType::F32}));
  TILEJIT_ASSIGN(ofX, hasBlocks
                          ? getBlockScales(kOfX, xScales, m, k, "[M, K/128]")
                          : getRowScales(kOfX, xScales, m));
  TILEJIT_ASSIGN(ofWeights, hasBlocks
                                ? getBlockScales(kOfWeights, weightScales,
                                                 ceilDiv(n, kScaledBlock), k,
                                                 "[N/128, K/128]")
                                : getRowScales(kOfWeights, weightScales, n));
  TILEJIT_TRY(checkApart(
      "y", y, {x, weights, xScales, weightScales, bias.value_or(View())}));
  if (bias) {
    TILEJIT_TRY(checkShape("the bias", *bias, {n}, "[N]"));
    TILEJIT_TRY(checkType("the bias", *bias, {y.type}));
  }
  return Arguments{
      x, weights, ofX, ofWeights, bias.value_or(View{nullptr, y.type, 1}), y};
}

static Result<Arguments> getExamples(const ScaledOperands &operands) {
  TILEJIT_ASSIGN(examples, getArguments(operands, hasBlockScales(operands)));
  forgetStrides(examples[2]);
  forgetStrides(examples[3]);
  return examples;
}

static Result<KernelSource> getSource(const ScaledOperands &operands,
                                      const PlanOptions &options,
                                      Target target) {
  bool hasBlocks = hasBlockScales(operands);
  KernelSource source{
#include "scaled.mlir.inc"
      ,
      "scaled.mlir",
      {{"BIAS", operands.bias ? "1" : "0"}, {"BLOCKS", hasBlocks ? "1" : "0"}},
      "tilejit.scaled"};
  // Rounding to 16 bits loses more than a coarse step does.
  bool isCoarse = operands.y.type != DataType::F32;
  source.parameters["COARSE"] = isCoarse ? "1" : "0";
  if (hasBlocks) {
    // A tile must lie within one block, which the planner does not know.
    bool isWide = target == Target::Sm90a && isCoarse &&
                  operands.x.shape[0] > kScaledBlock &&
                  std::min(OperandClass::of(operands.x).alignBytes,
                           OperandClass::of(operands.weights).alignBytes) ==
                      kMaxAlignBytes;
    int64_t columns =
        options.tile ? options.tile->n : kScaledBlock / (isWide ? 1 : 2);
    if (columns < 1 || kScaledBlock % columns != 0)
      return invalidArgument(
          "with scales in blocks, a tile's N must divide {}, but is {}",
          kScaledBlock, columns);
    source.parameters["BN"] = std::to_string(columns);
    source.parameters["BK"] = std::to_string(kScaledBlock);
  }
  return source;
}

ScaledGemm::ScaledGemm(Kernel kernel, const ScaledOperands &operands)
    : kernel(std::move(kernel)), hasBlocks(hasBlockScales(operands)),
      hasBias(operands.bias.has_value()) {}

Result<ScaledGemm> ScaledGemm::prepare(const Device &device,
                                       const ScaledOperands &operands,
                                       const PlanOptions &options) {
  TILEJIT_ASSIGN(examples, getExamples(operands));
  TILEJIT_ASSIGN(source,
                 getSource(operands, options, device.getDescription().target));
  TILEJIT_ASSIGN(kernel, Kernel::prepare(device, source, examples, options));
  return ScaledGemm(std::move(kernel), operands);
}

Result<Module> ScaledGemm::compile(const DeviceDescription &device,
                                   const ScaledOperands &operands,
                                   const PlanOptions &options) {
  TILEJIT_ASSIGN(examples, getExamples(operands));
  TILEJIT_ASSIGN(source, getSource(operands, options, device.target));
  return tilejit::compile(source, device, examples, options);
}

Result<Arguments> ScaledGemm::bind(const ScaledOperands &operands) const {
  if (operands.bias.has_value() != hasBias)
    return invalidArgument("the product was prepared {} a bias",
                           hasBias ? "with" : "without");
  return getArguments(operands, hasBlocks);
}

Result<size_t>
ScaledGemm::getWorkspaceBytes(const ScaledOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.getWorkspaceBytes(arguments);
}

Status ScaledGemm::launch(const ScaledOperands &operands,
                          const LaunchResources &resources) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.launch(arguments, resources);
}

Status ScaledGemm::run(const ScaledOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.run(arguments);
}
