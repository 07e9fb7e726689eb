#include "Layout/Movement.h"

#include "Layout/MixedRadix.h"

#include <algorithm>

using namespace tilejit;

/// Beyond this many candidates for a register, a store and a load are cheaper.
constexpr size_t kMaxCandidates = 4;

Movement tilejit::planMovement(const Distribution &source,
                               const Distribution &result, const SourceMap &map,
                               int64_t subgroupSize) {
  int64_t threads = source.getThreadCount();
  Indices strides = getPlaceValues(source.getShape());
  Indices registerOffsets(source.getRegisterCount());
  for (int64_t reg = 0; reg < std::ssize(registerOffsets); ++reg)
    registerOffsets[reg] = dot(source.getCoordinates(0, reg), strides);

  // Where the first replica holds each element.
  std::vector<std::pair<int32_t, int32_t>> holders(product(source.getShape()));
  Indices replicaPart(threads);
  Indices wantedOrigin(threads);
  for (int64_t thread = 0; thread < threads; ++thread) {
    wantedOrigin[thread] =
        map.base + dot(result.getCoordinates(thread, 0), map.strides);
    for (const Digit &digit : source.getDigits())
      if (digit.isReplica())
        replicaPart[thread] += digit.getValue(thread) * digit.ownerStride;
    if (replicaPart[thread] != 0)
      continue;
    int64_t origin = dot(source.getCoordinates(thread, 0), strides);
    for (int64_t reg = 0; reg < std::ssize(registerOffsets); ++reg)
      holders[origin + registerOffsets[reg]] = {thread, reg};
  }

  Movement movement;
  movement.sources.resize(result.getRegisterCount());
  for (int64_t reg = 0; reg < std::ssize(movement.sources); ++reg) {
    Indices &candidates = movement.sources[reg];
    int64_t offset = dot(result.getCoordinates(0, reg), map.strides);
    for (int64_t thread = 0; thread < threads; ++thread) {
      auto [firstHolder, held] = holders[wantedOrigin[thread] + offset];
      int64_t holder = firstHolder + replicaPart[thread];
      if (std::count(candidates.begin(), candidates.end(), held) == 0)
        candidates.push_back(held);
      if (holder / subgroupSize != thread / subgroupSize ||
          candidates.size() > kMaxCandidates)
        return {Movement::Kind::Shared, {}};
      if (holder != thread)
        movement.kind = Movement::Kind::Shuffle;
    }
    if (candidates.size() > 1)
      movement.kind = std::max(movement.kind, Movement::Kind::Select);
  }
  return movement;
}
