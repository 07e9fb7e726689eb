#include "tilejit/Linear.h"

#include "Kernels/Operands.h"
#include "Support/Arithmetic.h"

using namespace tilejit;

using Arguments = std::array<Argument, 8>;
using Values = std::array<int64_t, 8>;
constexpr std::array kParameters{"PACKED", "WORDS",      "GROUPS", "ORDERED",
                                 "BIAS",   "ACTIVATION", "GATED",  "RESIDUAL"};
/// The kernel's signature has words even where it reads none.
constexpr int64_t kIdleWords = 16;

Result<Activation> tilejit::parseActivation(std::string_view name) {
  return parseName<Activation>("an activation", name,
                               {"none", "relu", "gelu", "gelu-tanh", "silu"});
}

static int64_t countStepGroups(const PackedWeights &packed) {
  return packed.words.shape[0] > 0
             ? packed.groups.shape[0] / packed.words.shape[0]
             : 1;
}

static Values getValues(const LinearOperands &operands) {
  const auto *packed = std::get_if<PackedWeights>(&operands.weights);
  return {packed != nullptr,
          packed ? packed->words.shape[2] : kIdleWords,
          packed ? countStepGroups(*packed) : 1,
          packed && packed->order,
          operands.bias.has_value(),
          static_cast<int64_t>(operands.activation),
          operands.isGated,
          operands.residual.has_value()};
}

static KernelSource getSource(const LinearOperands &operands) {
  KernelSource source{
#include "linear.mlir.inc"
      , "linear.mlir", {}, "tilejit.linear"};
  Values values = getValues(operands);
  for (size_t index = 0; index < values.size(); ++index)
    source.parameters[kParameters[index]] = std::to_string(values[index]);
  if (std::holds_alternative<PackedWeights>(operands.weights))
    source.parameters["BK"] = std::to_string(kPackedStep);
  return source;
}

static Status checkPacked(const PackedWeights &packed, int64_t rows,
                          int64_t depth) {
  int64_t steps = ceilDiv(depth, kPackedStep);
  int64_t groups = countStepGroups(packed);
  TILEJIT_TRY(checkShape("the array of words", packed.words,
                         {steps, rows, packed.words.shape[2] == 32 ? 32 : 16},
                         "[K/128, rows, 16 or 32]"));
  TILEJIT_TRY(checkShape(
      "the array of groups", packed.groups,
      {steps * (groups == 2 || groups == 4 || groups == 8 ? groups : 1), rows},
      "[1, 2, 4 or 8 times K/128, rows]"));
  TILEJIT_TRY(checkType("the array of words", packed.words, {DataType::I32}));
  if (packed.order)
    TILEJIT_TRY(checkIntegers("the order", *packed.order, {depth}, "[K]"));
  return packed.words.shape[2] == 32
             ? checkType("the array of groups", packed.groups,
                         {DataType::I32, DataType::F32})
             : checkType("the array of groups", packed.groups, {DataType::I32});
}

static Result<Arguments> getArguments(const LinearOperands &operands) {
  const auto &[x, weights, y, bias, residual, activation, isGated] = operands;
  TILEJIT_TRY(checkShape("x", x, {kAnyLength, kAnyLength}, "[M, K]"));
  TILEJIT_TRY(checkShape("y", y, {x.shape[0], kAnyLength}, "[M, N]"));
  for (auto [name, view] : {std::pair("x", &x), {"y", &y}})
    TILEJIT_TRY(
        checkType(name, *view, {DataType::F16, DataType::BF16, DataType::F32}));
  if (activation > Activation::Silu)
    return invalidArgument("the activation is unknown");
  int64_t depth = x.shape[1];
  int64_t rows = std::min(y.shape[1], INT64_MAX / 2) * (isGated ? 2 : 1);

  View plain{nullptr, x.type, 2, {0, depth}};
  PackedWeights packed{{nullptr, DataType::I32, 3, {0, 0, kIdleWords}},
                       {nullptr, DataType::I32, 2}};
  if (const auto *view = std::get_if<View>(&weights)) {
    plain = *view;
    TILEJIT_TRY(checkShape("the array of weights", plain, {rows, depth},
                           isGated ? "[2 N, K]" : "[N, K]"));
    TILEJIT_TRY(checkType("the array of weights", plain, {x.type}));
  } else {
    packed = *std::get_if<PackedWeights>(&weights);
    TILEJIT_TRY(checkPacked(packed, rows, depth));
  }
  TILEJIT_TRY(checkApart(
      "y", y, {x, plain, packed.words, packed.groups, bias.value_or(View())}));
  if (bias) {
    TILEJIT_TRY(
        checkShape("the bias", *bias, {rows}, isGated ? "[2 N]" : "[N]"));
    TILEJIT_TRY(checkType("the bias", *bias, {x.type}));
  }
  if (residual) {
    TILEJIT_TRY(checkShape("the residual", *residual, {y.shape[0], y.shape[1]},
                           "[M, N]"));
    TILEJIT_TRY(checkType("the residual", *residual, {y.type}));
  }
  return Arguments{x,
                   plain,
                   packed.words,
                   packed.groups,
                   packed.order.value_or(View{nullptr, DataType::I32, 1}),
                   bias.value_or(View{nullptr, x.type, 1}),
                   residual.value_or(View{nullptr, y.type, 2, {0, y.shape[1]}}),
                   y};
}

Result<Linear> Linear::prepare(const Device &device,
                               const LinearOperands &operands,
                               const PlanOptions &options) {
  TILEJIT_ASSIGN(arguments, getArguments(operands));
  TILEJIT_ASSIGN(
      kernel, Kernel::prepare(device, getSource(operands), arguments, options));
  return Linear(std::move(kernel), getValues(operands));
}

Result<Module> Linear::compile(const DeviceDescription &device,
                               const LinearOperands &operands,
                               const PlanOptions &options) {
  TILEJIT_ASSIGN(arguments, getArguments(operands));
  return tilejit::compile(getSource(operands), device, arguments, options);
}

Result<Arguments> Linear::bind(const LinearOperands &operands) const {
  if (getValues(operands) != variant)
    return invalidArgument("the layer was prepared with another packing, bias, "
                           "activation, gate or residual");
  return getArguments(operands);
}

Result<size_t> Linear::getWorkspaceBytes(const LinearOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.getWorkspaceBytes(arguments);
}

Status Linear::launch(const LinearOperands &operands,
                      const LaunchResources &resources) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.launch(arguments, resources);
}

Status Linear::run(const LinearOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.run(arguments);
}
