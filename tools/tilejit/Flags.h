// Flags that several commands take, as typed, and their meanings.

#ifndef TILEJIT_TOOLS_FLAGS_H
#define TILEJIT_TOOLS_FLAGS_H

#include "tilejit/Attention.h"

namespace tilejit {

/// --tile and --splits.
struct PlanFlags {
  std::optional<std::string> tile;
  std::optional<std::string> splits;

  /// `plan` is the text of --plan. The flags fill in what it leaves out.
  Result<PlanOptions> resolve(std::string_view plan) const;
  /// The same, where --splits is a policy.
  Result<DecodeOptions> resolveForDecode(std::string_view plan) const;
};

Result<std::optional<SplitPolicy>>
parsePolicy(const std::optional<std::string> &text);
/// The policy, and who chose it.
std::string describe(const ResolvedSplitPolicy &resolved);

/// --verbose and --remarks.
struct ExplainFlags {
  bool verbose = false;
  bool remarks = false;

  Status explain(const Module &module) const;
};

/// --trans-a, --trans-b and --out-dtype.
struct GemmFlags {
  bool transA = false;
  bool transB = false;
  std::optional<std::string> outDtype;

  bool isAnyGiven() const { return transA || transB || outDtype; }
  Result<DataType> getOutputType(DataType inputType) const;
};

/// -D and --dtype.
struct ParameterFlags {
  /// Each is NAME=VALUE.
  std::vector<std::string> definitions;
  std::optional<std::string> dtype;

  Result<DataType> getType(DataType otherwise) const {
    return dtype ? parseDataType(*dtype) : otherwise;
  }
  /// The kernel in a file, with these parameters. --dtype sets `T`.
  Result<KernelSource> readKernel(const std::string &path) const;
};

/// --device-file and --device, for commands that need only a description.
struct DescriptionFlags {
  std::optional<std::string> path;
  std::optional<std::string> id;

  bool isAnyGiven() const { return path || id; }
  /// The device of that id, or the first, in the file. With no file, the one on
  /// this machine.
  Result<DeviceDescription> describe() const;
};

/// Those, or else --target.
struct TargetFlags {
  std::vector<std::string> targets;
  DescriptionFlags descriptionFlags;

  Result<std::vector<DeviceDescription>> describe() const;
};

/// --bundle and --no-compile.
struct CacheFlags {
  std::vector<std::string> bundles;
  bool mayCompile = true;
};

Result<Device> openDevice(std::string_view id, const PartitionOptions &options,
                          const CacheFlags &flags = {});

/// With no `id`, the first CUDA device, or else the first of Level Zero.
Result<Device> openFastest(const std::optional<std::string> &id,
                           const PartitionOptions &options);

Status printShares(const Device &device, std::span<const Share> shares,
                   std::string_view rowsName, std::string_view columnsName);

struct GemmShape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;

  /// Parses `MxNxK`, all positive.
  static Result<GemmShape> parse(std::string_view text);
  std::string str() const;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_FLAGS_H
