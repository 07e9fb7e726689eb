#ifndef TILEJIT_RUNTIME_DISPATCHER_H
#define TILEJIT_RUNTIME_DISPATCHER_H

#include "Runtime/Backend.h"
#include "tilejit/Partition.h"

namespace tilejit {

/// A loaded artifact. Checks each call against its guards, gives each
/// sub-device its share, and fills in the launch recipes.
class Dispatcher {
public:
  static Result<std::shared_ptr<const Dispatcher>>
  load(std::shared_ptr<Backend> backend, Artifact artifact);

  const Artifact &getArtifact() const { return artifact; }
  const std::string &getNewNative() const { return module->newNative; }
  Result<size_t> getWorkspaceBytes(std::span<const Argument> arguments) const;
  Result<std::vector<Share>> getShares(std::span<const Argument> arguments,
                                       const Partition &partition) const;
  Status launch(std::span<const Argument> arguments, const Partition &partition,
                const LaunchResources &resources) const;

private:
  struct Call;

  Status bind(Call &call, void *workspace) const;
  WorkShape getWorkShape(const Call &call) const;
  Status launchShares(Call &call, const Partition &partition,
                      std::span<const Queue> queues) const;
  Status launchEntry(const Call &call, size_t entry, const Share &share,
                     size_t subDevice, Queue queue) const;

  std::shared_ptr<Backend> backend;
  Artifact artifact;
  uint64_t mark = 0;
  std::unique_ptr<LoadedModule> module;
};

} // namespace tilejit

#endif // TILEJIT_RUNTIME_DISPATCHER_H
