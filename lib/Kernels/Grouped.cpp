#include "tilejit/Grouped.h"

#include "Kernels/Operands.h"
#include "Support/Arithmetic.h"

#include <bit>
#include <cmath>

using namespace tilejit;

using Arguments = std::array<Argument, 5>;

/// The planner cannot see the groups. A tile should hold most of them whole, or
/// in few equal parts.
static int64_t chooseTileRows(const GroupedOperands &operands,
                              const PlanOptions &options, Target target) {
  if (options.tile)
    return std::max(options.tile->m, 1);
  int64_t mean =
      operands.x.shape[0] / std::max<int64_t>(operands.weights.shape[0], 1);
  constexpr int64_t kTall = 128;
  constexpr int64_t kTaller = 144;
  // Groups of a round mean size spill just over a round number of tiles.
  int64_t usual = mean + std::llround(1.5 * std::sqrt(mean));
  if (target == Target::Sm90a && operands.x.type != DataType::F32 &&
      ceilDiv(usual, kTaller) < ceilDiv(usual, kTall))
    return kTaller;
  return static_cast<int64_t>(
      std::bit_ceil<uint64_t>(2 * std::clamp<int64_t>(mean, 8, kTall / 2)));
}

static KernelSource getSource(int64_t tileRows) {
  return {
#include "grouped.mlir.inc"
      , "grouped.mlir", {{"BM", std::to_string(tileRows)}}, "tilejit.grouped"};
}

static Result<Arguments> getArguments(const GroupedOperands &operands,
                                      int64_t tileRows) {
  constexpr int64_t kMostGroups = 1024;
  constexpr int64_t kLengthLimit = int64_t{1} << 30;
  const auto &[x, weights, ends, y] = operands;
  TILEJIT_TRY(checkShape("x", x, {kAnyLength, kAnyLength}, "[M, K]"));
  TILEJIT_TRY(checkShape("the array of weights", weights,
                         {kAnyLength, kAnyLength, x.shape[1]}, "[G, N, K]"));
  TILEJIT_TRY(
      checkIntegers("the list of ends", ends, {weights.shape[0]}, "[G]"));
  TILEJIT_TRY(checkShape("y", y, {x.shape[0], weights.shape[1]}, "[M, N]"));
  for (auto [name, view] : {std::pair("x", &x), {"y", &y}})
    TILEJIT_TRY(
        checkType(name, *view, {DataType::F16, DataType::BF16, DataType::F32}));
  TILEJIT_TRY(checkType("the array of weights", weights, {x.type}));
  if (ends.shape[0] > kMostGroups ||
      std::max(y.shape[0], y.shape[1]) >= kLengthLimit)
    return makeError(ErrorCode::Unsupported,
                     "there are {} groups and y is {}x{}, but the limits are "
                     "{} and lengths below 2^30",
                     ends.shape[0], y.shape[0], y.shape[1], kMostGroups);
  TILEJIT_TRY(checkApart("y", y, {x, weights, ends}));
  return Arguments{x, weights, ends,
                   View{nullptr,
                        DataType::I32,
                        2,
                        {0, x.shape[0] / tileRows + ends.shape[0]}},
                   y};
}

static Result<Arguments> getExamples(const GroupedOperands &operands,
                                     int64_t tileRows) {
  TILEJIT_ASSIGN(examples, getArguments(operands, tileRows));
  forgetStrides(examples[2]);
  return examples;
}

Result<GroupedGemm> GroupedGemm::prepare(const Device &device,
                                         const GroupedOperands &operands,
                                         const PlanOptions &options) {
  int64_t rows =
      chooseTileRows(operands, options, device.getDescription().target);
  TILEJIT_ASSIGN(examples, getExamples(operands, rows));
  TILEJIT_ASSIGN(kernel,
                 Kernel::prepare(device, getSource(rows), examples, options));
  return GroupedGemm(std::move(kernel), rows);
}

Result<Module> GroupedGemm::compile(const DeviceDescription &device,
                                    const GroupedOperands &operands,
                                    const PlanOptions &options) {
  int64_t rows = chooseTileRows(operands, options, device.target);
  TILEJIT_ASSIGN(examples, getExamples(operands, rows));
  return tilejit::compile(getSource(rows), device, examples, options);
}

Result<size_t>
GroupedGemm::getWorkspaceBytes(const GroupedOperands &operands) const {
  TILEJIT_ASSIGN(arguments, getArguments(operands, tileRows));
  return kernel.getWorkspaceBytes(arguments);
}

Status GroupedGemm::launch(const GroupedOperands &operands,
                           const LaunchResources &resources) const {
  TILEJIT_ASSIGN(arguments, getArguments(operands, tileRows));
  return kernel.launch(arguments, resources);
}

Status GroupedGemm::run(const GroupedOperands &operands) const {
  TILEJIT_ASSIGN(arguments, getArguments(operands, tileRows));
  return kernel.run(arguments);
}
