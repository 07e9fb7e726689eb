#ifndef TILEJIT_RUNTIME_LEVELZERO_MODULES_H
#define TILEJIT_RUNTIME_LEVELZERO_MODULES_H

#include "Runtime/Backend.h"
#include "Runtime/LevelZero/Stream.h"
#include "Runtime/LevelZero/Topology.h"

namespace tilejit::level_zero {

/// Builds an artifact's SPIR-V for every member. `streams` has one for each,
/// and both outlive the result.
Result<std::unique_ptr<LoadedModule>>
loadModule(ze_context_handle_t context, std::span<const Member> members,
           std::span<const std::unique_ptr<Stream>> streams,
           const Artifact &artifact);

} // namespace tilejit::level_zero

#endif // TILEJIT_RUNTIME_LEVELZERO_MODULES_H
