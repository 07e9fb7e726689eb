// The arguments of `tilejit run`: from the command line's words to arrays and
// scalars, and back to files.

#ifndef TILEJIT_TOOLS_RUNFILES_H
#define TILEJIT_TOOLS_RUNFILES_H

#include "Arguments.h"

namespace tilejit {

struct RunFiles {
  /// A path or a number for each argument.
  std::vector<std::string> words;
  std::vector<ArgumentInfo> infos;
  std::vector<HostArgument> arguments;

  /// A file that the kernel only writes need not exist, and then holds zeros.
  static Result<RunFiles> load(const KernelSource &source,
                               std::span<const std::string> words);
  /// Replaces the files that the kernel writes, once all are written aside.
  Status save() const;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_RUNFILES_H
