#include "Kernels/AttentionOperands.h"
#include "Support/Errors.h"

using namespace tilejit;

/// As @prefill takes them.
using Arguments = std::array<Argument, 16>;
constexpr size_t kQueryStartsArgument = 13;
constexpr int64_t kMaxDim = 256;

static bool isPaged(const PrefillOperands &operands) {
  return !std::holds_alternative<ContiguousTable>(operands.table);
}

/// Contiguous keys and values are one page.
static Result<KvCache> getPools(const PrefillOperands &operands) {
  const View &queries = operands.queries;
  KvCache cache = operands.cache;
  if (isPaged(operands)) {
    TILEJIT_TRY(checkCache(cache, queries.type, queries.shape[2]));
    return cache;
  }
  constexpr std::string_view kAxes = "[rows, KV heads, dim]";
  TILEJIT_TRY(checkShape("the array of keys", cache.keys,
                         {kAnyLength, kAnyLength, queries.shape[2]}, kAxes));
  TILEJIT_TRY(checkShape("the array of values", cache.values,
                         std::span(cache.keys.shape.data(), 3), kAxes));
  for (View *rows : {&cache.keys, &cache.values}) {
    *rows = insertAxis(*rows, 0);
    if (rows->shape[1] == 0)
      std::swap(rows->shape[0], rows->shape[1]);
  }
  TILEJIT_TRY(checkCache(cache, queries.type, queries.shape[2]));
  return cache;
}

static View putHeadsBeforeTokens(View view) {
  std::swap(view.shape[0], view.shape[1]);
  std::swap(view.strides[0], view.strides[1]);
  return view;
}

static Result<Arguments> getArguments(const PrefillOperands &operands) {
  const View &queries = operands.queries;
  TILEJIT_TRY(checkShape("the array of queries", queries,
                         {kAnyLength, kAnyLength, kAnyLength},
                         "[tokens, heads, dim]"));
  TILEJIT_TRY(checkType("the array of queries", queries,
                        {DataType::F16, DataType::BF16}));
  TILEJIT_TRY(checkIntegers("the list of the queries' starts",
                            operands.queryStarts, {kAnyLength},
                            "[sequences + 1]"));
  TILEJIT_ASSIGN(cache, getPools(operands));
  auto [tokens, heads, dim] =
      std::tie(queries.shape[0], queries.shape[1], queries.shape[2]);
  int64_t sequences = operands.queryStarts.shape[0] - 1;
  if (sequences < 0 || heads < 1 || heads % cache.keys.shape[2] != 0)
    return invalidArgument(
        "expected at least one start, and query heads that are a multiple of "
        "the {} KV heads, but found {} starts and {} heads",
        cache.keys.shape[2], sequences + 1, heads);
  if (dim > kMaxDim || tokens > kMaxLength || sequences > kMaxLength / heads)
    return makeError(
        ErrorCode::Unsupported,
        "prefill takes a dim of up to {}, and up to 2^30 tokens or sequences "
        "times heads, but found {}, {} and {} times {}",
        kMaxDim, dim, tokens, sequences, heads);
  if (operands.window && !operands.isCausal)
    return invalidArgument("a window needs causal attention");
  TILEJIT_TRY(checkResults(queries, operands.output, operands.logSumExp,
                           operands.sinks));
  TILEJIT_ASSIGN(scalars, getScalars(cache, dim, operands.scale,
                                     operands.softCap, operands.window));
  TILEJIT_ASSIGN(table, std::visit(
                            [&](const auto &given) {
                              return getTable(given, sequences, cache);
                            },
                            operands.table));
  return Arguments{putHeadsBeforeTokens(queries),
                   putHeadsFirst(cache.keys),
                   putHeadsFirst(cache.values),
                   table[0],
                   table[1],
                   table[2],
                   operands.sinks.value_or(View{.rank = 1}),
                   putHeadsBeforeTokens(operands.output),
                   putHeadsBeforeTokens(operands.logSumExp.value_or(
                       View{.rank = 2, .shape = {tokens, 0}})),
                   scalars[0],
                   scalars[1],
                   scalars[2],
                   scalars[3],
                   operands.queryStarts,
                   View{nullptr, DataType::I32, 2, {0, sequences * heads}},
                   operands.isCausal ? 0 : 2 * kMaxLength - 1};
}

static Result<Arguments> getExamples(const PrefillOperands &operands) {
  TILEJIT_ASSIGN(examples, getArguments(operands));
  for (size_t index : kSmallArguments)
    forgetStrides(examples[index]);
  forgetStrides(examples[kQueryStartsArgument]);
  return examples;
}

static KernelSource getSource(const PrefillOperands &operands,
                              const Arguments &examples) {
  const View &pool = *std::get_if<View>(&examples[1]);
  int64_t heads = operands.queries.shape[1];
  int64_t dim = operands.queries.shape[2];
  KernelSource source = getAttentionSource(
      "prefill",
      {{"PAGED", isPaged(operands)},
       {"RAGGED", std::holds_alternative<RaggedTable>(operands.table)},
       {"GROUP", heads / pool.shape[0]},
       {"BD", getTileDim(dim)},
       {"HEADS", heads},
       {"KV_HEADS", pool.shape[0]},
       {"D", dim}});
  if (isPaged(operands))
    source.parameters["PAGE"] = std::to_string(pool.shape[2]);
  return source;
}

Result<Prefill> Prefill::prepare(const Device &device,
                                 const PrefillOperands &operands,
                                 const PlanOptions &options) {
  TILEJIT_ASSIGN(examples, getExamples(operands));
  TILEJIT_ASSIGN(kernel, Kernel::prepare(device, getSource(operands, examples),
                                         examples, options));
  // Sub-devices share the heads, however few. Most tokens are not a sequence's
  // own.
  PartitionOptions partition = device.getPartition().getOptions();
  partition.minRows = 0;
  partition.sharesColumns = false;
  TILEJIT_ASSIGN(shared, kernel.withPartition(partition));
  return Prefill(std::move(shared), operands.table.index());
}

Result<Module> Prefill::compile(const DeviceDescription &device,
                                const PrefillOperands &operands,
                                const PlanOptions &options) {
  TILEJIT_ASSIGN(examples, getExamples(operands));
  return tilejit::compile(getSource(operands, examples), device, examples,
                          options);
}

Result<Arguments> Prefill::bind(const PrefillOperands &operands) const {
  if (operands.table.index() != tableKind)
    return invalidArgument("prefill was prepared for another kind of table");
  return getArguments(operands);
}

Result<size_t>
Prefill::getWorkspaceBytes(const PrefillOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.getWorkspaceBytes(arguments);
}

Status Prefill::launch(const PrefillOperands &operands,
                       const LaunchResources &resources) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.launch(arguments, resources);
}

Status Prefill::run(const PrefillOperands &operands) const {
  TILEJIT_ASSIGN(arguments, bind(operands));
  return kernel.run(arguments);
}
