// Flags that several commands take, as typed, and their meanings.

#ifndef TILEJIT_TOOLS_FLAGS_H
#define TILEJIT_TOOLS_FLAGS_H

#include "tilejit/Kernel.h"

namespace tilejit {

/// --tile and --splits.
struct PlanFlags {
  std::optional<std::string> tile;
  std::string splits = "auto";

  /// `plan` is the text of --plan. The flags fill in what it leaves out.
  Result<PlanOptions> resolve(std::string_view plan) const;
};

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

  Result<DataType> getOutputType(DataType inputType) const;
};

/// The parameters that -D sets, each typed as NAME=VALUE.
Result<std::map<std::string, std::string>>
parseDefinitions(std::span<const std::string> definitions);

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
