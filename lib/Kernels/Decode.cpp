#include "Kernels/AttentionOperands.h"
#include "Support/Errors.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace tilejit;

/// As @decode takes them.
using Arguments = std::array<Argument, 13>;
constexpr int64_t kMaxDim = 512;
constexpr int64_t kMaxRows = int64_t{1} << 20;

namespace {

/// The queries' axes.
struct Shape {
  explicit Shape(const View &queries)
      : sequences(queries.shape[0]),
        tokens(queries.rank == 4 ? queries.shape[1] : 1),
        heads(queries.shape[queries.rank - 2]),
        dim(queries.shape[queries.rank - 1]) {}
  int64_t sequences;
  int64_t tokens;
  int64_t heads;
  int64_t dim;
};

} // namespace

static Status checkQueries(const DecodeOperands &operands) {
  const View &queries = operands.queries;
  if (queries.rank != 3 && queries.rank != 4)
    return invalidArgument("the queries must be [sequences, heads, dim] or "
                           "[sequences, tokens, heads, dim], but have {} axes",
                           queries.rank);
  TILEJIT_TRY(checkType("the array of queries", queries,
                        {DataType::F16, DataType::BF16}));
  auto [sequences, tokens, heads, dim] = Shape(queries);
  TILEJIT_TRY(checkCache(operands.cache, queries.type, dim));
  int64_t kvHeads = operands.cache.keys.shape[2];
  if (sequences < 0 || tokens < 1 || heads < 1 || heads % kvHeads != 0)
    return invalidArgument("expected at least one query token, and query heads "
                           "that are a multiple of the {} KV heads, but found "
                           "{} sequences, {} tokens and {} heads",
                           kvHeads, sequences, tokens, heads);
  if (dim > kMaxDim || heads > kMaxRows / tokens)
    return makeError(
        ErrorCode::Unsupported,
        "decode takes a dim of up to {}, and up to {} query tokens "
        "times heads, but found {}, and {} times {}",
        kMaxDim, kMaxRows, dim, tokens, heads);
  return checkResults(queries, operands.output, operands.logSumExp,
                      operands.sinks);
}

static Result<Arguments> getArguments(const DecodeOperands &operands) {
  TILEJIT_TRY(checkQueries(operands));
  Shape shape(operands.queries);
  TILEJIT_ASSIGN(scalars, getScalars(operands.cache, shape.dim, operands.scale,
                                     operands.softCap, operands.window));
  TILEJIT_ASSIGN(table, std::visit(
                            [&](const auto &given) {
                              return getTable(given, shape.sequences,
                                              operands.cache);
                            },
                            operands.table));
  const KvCache &cache = operands.cache;
  auto withTokens = [&](const View &view) {
    return operands.queries.rank == 4 ? view : insertAxis(view, 1);
  };
  View noLogs{.rank = 3, .shape = {0, shape.tokens, shape.heads}};
  return Arguments{withTokens(operands.queries),
                   putHeadsFirst(cache.keys),
                   putHeadsFirst(cache.values),
                   table[0],
                   table[1],
                   table[2],
                   operands.sinks.value_or(View{.rank = 1}),
                   withTokens(operands.output),
                   operands.logSumExp ? withTokens(*operands.logSumExp)
                                      : noLogs,
                   scalars[0],
                   scalars[1],
                   scalars[2],
                   scalars[3]};
}

static Result<Arguments> getExamples(const DecodeOperands &operands) {
  TILEJIT_ASSIGN(examples, getArguments(operands));
  for (size_t index : kSmallArguments)
    forgetStrides(examples[index]);
  return examples;
}

static KernelSource getSource(const DecodeOperands &operands) {
  // What one matrix instruction takes, and the most that the sums may fill.
  constexpr int64_t kLeastRows = 2;
  constexpr int64_t kMostSums = 8192;
  Shape shape(operands.queries);
  const View &pool = operands.cache.keys;
  int64_t group = shape.heads / pool.shape[2];
  int64_t rows = group * shape.tokens;
  int64_t columns = getTileDim(shape.dim);
  return getAttentionSource(
      "decode",
      {{"RAGGED", std::holds_alternative<RaggedTable>(operands.table)},
       {"GROUP", group},
       {"ROWS", rows},
       {"BR", std::min(static_cast<int64_t>(
                           std::bit_ceil<uint64_t>(std::max(rows, kLeastRows))),
                       kMostSums / std::max<int64_t>(columns, 128))},
       {"BD", columns},
       {"TOKENS", shape.tokens},
       {"HEADS", shape.heads},
       {"KV_HEADS", pool.shape[2]},
       {"D", shape.dim},
       {"PAGE", pool.shape[1]}});
}

static uint32_t saturate(int64_t count) {
  return static_cast<uint32_t>(std::clamp<int64_t>(count, 0, UINT32_MAX));
}

Result<Decode::Splitting>
Decode::chooseSplitting(const DeviceDescription &device,
                        const DecodeOperands &operands,
                        const DecodeOptions &options) {
  TILEJIT_ASSIGN(resolved, resolveSplitPolicy(device, options.splits));
  Shape shape(operands.queries);
  Splitting splitting{
      resolved,
      {saturate(device.wholeComputeUnits), saturate(shape.heads),
       saturate(operands.cache.keys.shape[2]),
       saturate(std::max(shape.sequences, options.maxSequences))},
      options.plan};
  // The planner balances any paged kernel by itself.
  if (options.plan.splits)
    splitting.resolved = {SplitPolicy::pinned(*options.plan.splits),
                          ResolvedSplitPolicy::Origin::Caller};
  else if (resolved.policy != SplitPolicy::balanced())
    splitting.plan.splits = resolved.policy.countSplits(splitting.shape);
  return splitting;
}

Decode::Decode(Kernel kernel, Splitting splitting, size_t tableKind)
    : kernel(std::move(kernel)), splitting(std::move(splitting)),
      tableKind(tableKind) {}

Result<Decode> Decode::prepare(const Device &device,
                               const DecodeOperands &operands,
                               const DecodeOptions &options) {
  TILEJIT_ASSIGN(examples, getExamples(operands));
  TILEJIT_ASSIGN(splitting, chooseSplitting(device.getBareDescription(),
                                            operands, options));
  TILEJIT_ASSIGN(kernel, Kernel::prepare(device, getSource(operands), examples,
                                         splitting.plan));
  // The usual threshold is for rows of a matrix. One head is worth sharing.
  PartitionOptions partition = device.getPartition().getOptions();
  if (partition.minRows == PartitionOptions().minRows)
    partition.minRows = 0;
  return Decode(std::move(kernel), splitting, operands.table.index())
      .withPartition(partition);
}

Result<Module> Decode::compile(const DeviceDescription &device,
                               const DecodeOperands &operands,
                               const DecodeOptions &options) {
  TILEJIT_ASSIGN(examples, getExamples(operands));
  TILEJIT_ASSIGN(splitting, chooseSplitting(device, operands, options));
  return tilejit::compile(getSource(operands), device, examples,
                          splitting.plan);
}

Result<Arguments> Decode::bind(const DecodeOperands &operands) const {
  if (operands.table.index() != tableKind)
    return invalidArgument(
        "decode was prepared for the other kind of page table");
  const SplitPolicy &policy = splitting.resolved.policy;
  SplitShape larger = splitting.shape;
  larger.sequences =
      std::max(larger.sequences, saturate(operands.queries.shape[0]));
  if (policy.countSplits(larger) != policy.countSplits(splitting.shape))
    return invalidArgument("the legacy policy splits {} sequences otherwise "
                           "than the {} that decode was prepared for; set "
                           "maxSequences",
                           larger.sequences, splitting.shape.sequences);
  return getArguments(operands);
}

Result<size_t> Decode::getWorkspaceBytes(const DecodeOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.getWorkspaceBytes(arguments);
}

Status Decode::launch(const DecodeOperands &operands,
                      const LaunchResources &resources) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.launch(arguments, resources);
}

Status Decode::run(const DecodeOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.run(arguments);
}

Result<Decode> Decode::withPartition(const PartitionOptions &options) const {
  TILEJIT_ASSIGN(shared, kernel.withPartition(options));
  return Decode(std::move(shared), splitting, tableKind);
}

Result<std::vector<Share>>
Decode::getShares(const DecodeOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.getShares(arguments);
}
