#include "Kernels/AttentionOperands.h"

#include "Support/Errors.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace tilejit;

Status tilejit::checkResults(const View &queries, const View &output,
                             const std::optional<View> &logs,
                             const std::optional<View> &sinks) {
  std::span shape(queries.shape.data(), queries.rank);
  TILEJIT_TRY(checkShape("the output", output, shape, "like the queries"));
  TILEJIT_TRY(checkType("the output", output,
                        {DataType::F16, DataType::BF16, DataType::F32}));
  if (logs) {
    TILEJIT_TRY(checkShape("the log-sum-exp", *logs,
                           shape.first(shape.size() - 1),
                           "like the queries without their dim"));
    TILEJIT_TRY(checkType("the log-sum-exp", *logs, {DataType::F32}));
  }
  if (sinks) {
    TILEJIT_TRY(checkShape("the list of sinks", *sinks,
                           {shape[shape.size() - 2]}, "[heads]"));
    TILEJIT_TRY(checkType("the list of sinks", *sinks, {DataType::F32}));
  }
  return Success();
}

Result<TableViews> tilejit::getTable(const PaddedTable &table,
                                     int64_t sequences, const KvCache &cache) {
  TILEJIT_TRY(checkIntegers("the page table", table.pages,
                            {sequences, kAnyLength},
                            "[sequences, most pages]"));
  TILEJIT_TRY(checkIntegers("the list of lengths", table.lengths, {sequences},
                            "[sequences]"));
  if (table.pages.shape[1] > kMaxLength / cache.keys.shape[1])
    return makeError(ErrorCode::Unsupported,
                     "a row of the page table holds more than 2^30 tokens");
  return std::array{table.pages, View{.type = DataType::I32, .rank = 1},
                    table.lengths};
}

Result<TableViews> tilejit::getTable(const RaggedTable &table,
                                     int64_t sequences,
                                     const KvCache & /*cache*/) {
  TILEJIT_TRY(checkIntegers("the list of pages", table.pages, {kAnyLength},
                            "[entries]"));
  TILEJIT_TRY(checkIntegers("the list of starts", table.starts, {sequences + 1},
                            "[sequences + 1]"));
  TILEJIT_TRY(checkIntegers("the list of last pages' lengths",
                            table.lastPageLengths, {sequences}, "[sequences]"));
  return std::array{insertAxis(table.pages, 0), table.starts,
                    table.lastPageLengths};
}

View tilejit::putHeadsFirst(View pool) {
  for (auto *axes : {&pool.shape, &pool.strides})
    std::rotate(axes->begin(), axes->begin() + 2, axes->begin() + 3);
  return pool;
}

Result<TableViews> tilejit::getTable(const ContiguousTable &table,
                                     int64_t sequences, const KvCache &cache) {
  TILEJIT_TRY(checkIntegers("the list of the keys' starts", table.starts,
                            {sequences + 1}, "[sequences + 1]"));
  if (cache.keys.shape[1] > kMaxLength)
    return makeError(ErrorCode::Unsupported, "there are more than 2^30 keys");
  return std::array{View{.type = DataType::I32, .rank = 2}, table.starts,
                    View{.type = DataType::I32, .rank = 1}};
}

Result<std::array<Argument, 4>>
tilejit::getScalars(const KvCache &cache, int64_t dim,
                    std::optional<float> scale, std::optional<float> softCap,
                    std::optional<int64_t> window) {
  if (scale && !std::isfinite(*scale))
    return invalidArgument("the scale must be finite, but is {}", *scale);
  if (window && *window < 1)
    return invalidArgument("the window counts the current token, so it must be "
                           "at least 1, but is {}",
                           *window);
  if (softCap && (!std::isfinite(*softCap) || *softCap <= 0))
    return invalidArgument(
        "the soft cap must be positive and finite, but is {}", *softCap);
  return std::array<Argument, 4>{
      double{cache.keyScale} *
          scale.value_or(1 / std::sqrt(static_cast<float>(dim))),
      cache.valueScale, softCap.value_or(0),
      std::min(window.value_or(kMaxLength), kMaxLength)};
}

int64_t tilejit::getTileDim(int64_t dim) {
  // What one matrix instruction takes.
  constexpr int64_t kLeastDim = 16;
  return static_cast<int64_t>(
      std::bit_ceil<uint64_t>(std::max(dim, kLeastDim)));
}

KernelSource tilejit::getAttentionSource(
    std::string_view kernel,
    std::initializer_list<std::pair<const char *, int64_t>> parameters) {
  KernelSource source{
#include "attention.mlir.inc"
      ,
      "attention.mlir",
      {{"kernel", std::string(kernel)}},
      fmt::format("tilejit.{}", kernel)};
  for (auto [name, value] : parameters)
    source.parameters[name] = std::to_string(value);
  return source;
}
