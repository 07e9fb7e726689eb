// The sizes and scalars of one run of a user's kernel.

#ifndef TILEJIT_TOOLS_BENCH_KERNELCASE_H
#define TILEJIT_TOOLS_BENCH_KERNELCASE_H

#include "Arguments.h"

namespace tilejit {

class KernelCase {
public:
  /// Parses `NAME=VALUE,...`, which names run-time sizes and scalar arguments.
  static Result<KernelCase> parse(const KernelSource &source,
                                  std::string_view text);
  const std::string &str() const { return text; }

  /// Every length is decided.
  const std::vector<ArgumentInfo> &getInfos() const { return infos; }
  /// The scalars, and arrays that have a type and a shape but no bytes.
  std::vector<HostArgument> makeArguments() const;

  /// The same with its first size cut down, so that the views have about
  /// `elementCount` elements and are aligned as they were.
  KernelCase cutDown(double elementCount) const;

private:
  struct Axis {
    size_t argument;
    size_t number;
  };
  Status setSize(KernelSource source, const std::string &name,
                 const std::string &value);
  Status finish();

  std::string text;
  std::vector<ArgumentInfo> infos;
  std::map<std::string, HostArgument> scalars;
  /// Those whose length is the first size.
  std::vector<Axis> firstAxes;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_BENCH_KERNELCASE_H
