// What decode and prefill share on the host.

#ifndef TILEJIT_KERNELS_ATTENTIONOPERANDS_H
#define TILEJIT_KERNELS_ATTENTIONOPERANDS_H

#include "Kernels/Operands.h"

namespace tilejit {

/// Positions have 32 bits, with room for a sum of two.
inline constexpr int64_t kMaxLength = int64_t{1} << 30;
/// The table, starts, lengths, sinks and logarithms, which are not worth a
/// kernel for each alignment.
inline constexpr std::array<size_t, 5> kSmallArguments{3, 4, 5, 6, 8};

Status checkResults(const View &queries, const View &output,
                    const std::optional<View> &logs,
                    const std::optional<View> &sinks);

/// The kernels' table, starts and lengths.
using TableViews = std::array<View, 3>;
Result<TableViews> getTable(const PaddedTable &table, int64_t sequences,
                            const KvCache &cache);
Result<TableViews> getTable(const RaggedTable &table, int64_t sequences,
                            const KvCache &cache);
Result<TableViews> getTable(const ContiguousTable &table, int64_t sequences,
                            const KvCache &cache);
/// The kernels' scale, value scale, cap and window.
Result<std::array<Argument, 4>> getScalars(const KvCache &cache, int64_t dim,
                                           std::optional<float> scale,
                                           std::optional<float> softCap,
                                           std::optional<int64_t> window);

/// A paged iterator wants pages, rows and columns last.
View putHeadsFirst(View pool);
/// The columns of a tile that holds a head.
int64_t getTileDim(int64_t dim);
KernelSource getAttentionSource(
    std::string_view kernel,
    std::initializer_list<std::pair<const char *, int64_t>> parameters);

} // namespace tilejit

#endif // TILEJIT_KERNELS_ATTENTIONOPERANDS_H
