// The library's attention: decode, prefill, and writing to a paged cache.

#ifndef TILEJIT_ATTENTION_H
#define TILEJIT_ATTENTION_H

#include "tilejit/Kernel.h"
#include "tilejit/Partition.h"

namespace tilejit {

/// Both views are [pages, page size, KV heads, dim], with any strides, and hold
/// the queries' type or fp8. An element stands for itself times its scale.
struct KvCache {
  View keys;
  View values;
  float keyScale = 1;
  float valueScale = 1;
};

/// All i32. A length is held between 0 and what a row of the table can hold.
struct PaddedTable {
  /// [sequences, most pages]
  View pages;
  /// [sequences], in tokens.
  View lengths;
};

/// All i32. Sequence s has the pages from starts[s] up to starts[s + 1].
struct RaggedTable {
  /// [sequences + 1]
  View starts;
  /// [entries]
  View pages;
  /// [sequences]: the tokens in each last page.
  View lastPageLengths;
};

/// output = softmax(scale * queries keys^T) values, for each sequence and head.
/// The query tokens are their sequence's last, so the cache already holds them,
/// and each sees the positions up to its own. With none to see, it gets zeros.
/// A page number outside the pool stands for keys and values that are 0.
struct DecodeOperands {
  /// [sequences, heads, dim] or [sequences, tokens, heads, dim]; f16 or bf16.
  /// Neighbouring heads share a KV head.
  View queries;
  KvCache cache;
  std::variant<PaddedTable, RaggedTable> table;
  /// The queries' shape; f16, bf16 or f32.
  View output;
  /// By default 1 / sqrt(dim).
  std::optional<float> scale;
  /// The most positions that a token sees, its own among them.
  std::optional<int64_t> window;
  /// A scaled score s becomes softCap * tanh(s / softCap).
  std::optional<float> softCap;
  /// [heads], f32: one more score for each head, unscaled and with no value.
  std::optional<View> sinks;
  /// The queries' shape without dim, f32. It gets the natural logarithm of the
  /// softmax's denominator, the sink included; -inf if that is empty.
  std::optional<View> logSumExp;
};

struct DecodeOptions {
  /// See resolveSplitPolicy. A count in `plan` overrides it.
  std::optional<SplitPolicy> splits;
  /// For the legacy policy: the largest batch, if larger than the example's.
  int64_t maxSequences = 0;
  PlanOptions plan;
};

/// Kernel, with typed operands; see there for the meaning of each method. It
/// serves any batch, lengths, pool size and options, for the examples' types,
/// heads, dim, query tokens, page size and kind of table. Rows of its shares
/// are sequences, and columns KV heads.
class TILEJIT_API Decode {
public:
  static Result<Decode> prepare(const Device &device,
                                const DecodeOperands &operands,
                                const DecodeOptions &options = {});
  static Result<Module> compile(const DeviceDescription &device,
                                const DecodeOperands &operands,
                                const DecodeOptions &options = {});

  Result<size_t> getWorkspaceBytes(const DecodeOperands &operands) const;
  Status launch(const DecodeOperands &operands,
                const LaunchResources &resources = {}) const;
  Status run(const DecodeOperands &operands) const;
  Result<Decode> withPartition(const PartitionOptions &options) const;
  Result<std::vector<Share>> getShares(const DecodeOperands &operands) const;
  const Module &getModule() const { return kernel.getModule(); }
  const ResolvedSplitPolicy &getPolicy() const { return splitting.resolved; }

private:
  struct Splitting {
    ResolvedSplitPolicy resolved;
    SplitShape shape;
    PlanOptions plan;
  };
  static Result<Splitting> chooseSplitting(const DeviceDescription &device,
                                           const DecodeOperands &operands,
                                           const DecodeOptions &options);
  Decode(Kernel kernel, Splitting splitting, size_t tableKind);
  Result<std::array<Argument, 13>> bind(const DecodeOperands &operands) const;

  Kernel kernel;
  Splitting splitting;
  size_t tableKind;
};

/// i32 [sequences + 1]. Sequence s has the rows from starts[s] up to starts[s +
/// 1] of keys and values that are [rows, KV heads, dim].
struct ContiguousTable {
  View starts;
};

/// The same attention, for any number of query tokens in each sequence. Members
/// that DecodeOperands also has mean the same.
struct PrefillOperands {
  /// [tokens, heads, dim], one sequence after another; f16 or bf16.
  View queries;
  /// i32 [sequences + 1], not falling. Sequence s has the tokens from
  /// queryStarts[s] up to queryStarts[s + 1]. Other tokens get no result.
  View queryStarts;
  KvCache cache;
  std::variant<ContiguousTable, PaddedTable, RaggedTable> table;
  View output;
  /// If not, each token sees its whole sequence, and there can be no window.
  bool isCausal = true;
  std::optional<float> scale;
  std::optional<int64_t> window;
  std::optional<float> softCap;
  std::optional<View> sinks;
  std::optional<View> logSumExp;
};

/// Kernel, with typed operands; see there for the meaning of each method. It
/// serves any batch, lengths and options, for the examples' types, heads, dim,
/// page size and kind of table.
class TILEJIT_API Prefill {
public:
  static Result<Prefill> prepare(const Device &device,
                                 const PrefillOperands &operands,
                                 const PlanOptions &options = {});
  static Result<Module> compile(const DeviceDescription &device,
                                const PrefillOperands &operands,
                                const PlanOptions &options = {});

  Result<size_t> getWorkspaceBytes(const PrefillOperands &operands) const;
  Status launch(const PrefillOperands &operands,
                const LaunchResources &resources = {}) const;
  Status run(const PrefillOperands &operands) const;
  const Module &getModule() const { return kernel.getModule(); }

private:
  Prefill(Kernel kernel, size_t tableKind)
      : kernel(std::move(kernel)), tableKind(tableKind) {}
  Result<std::array<Argument, 16>> bind(const PrefillOperands &operands) const;

  Kernel kernel;
  size_t tableKind;
};

/// Writes each token's keys and values, divided by the cache's scales.
struct AppendOperands {
  /// [tokens, KV heads, dim]; f16 or bf16.
  View keys;
  View values;
  /// [tokens], i32 or i64: page * page size + the row in that page. A slot
  /// outside the pool, such as -1, skips its token. No two may be equal.
  View slots;
  KvCache cache;
};

/// Kernel, with typed operands.
class TILEJIT_API Append {
public:
  static Result<Append> prepare(const Device &device,
                                const AppendOperands &operands);
  static Result<Module> compile(const DeviceDescription &device,
                                const AppendOperands &operands);

  Status launch(const AppendOperands &operands,
                const LaunchResources &resources = {}) const;
  Status run(const AppendOperands &operands) const;
  const Module &getModule() const { return kernel.getModule(); }

private:
  Append(Kernel kernel) : kernel(std::move(kernel)) {}
  Kernel kernel;
};

} // namespace tilejit

#endif // TILEJIT_ATTENTION_H
