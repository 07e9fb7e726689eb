// Ordering the members' streams with each other, with no wait on the host.
//
// In round r, each stream signals its own event of set r, waits for the whole
// set, and resets its event of set r - 1. The reset cannot come too soon: all
// streams have signalled r, so all are past their wait for r - 1. Nor too late:
// that set serves next in round r + 2, and no stream gets there before all have
// signalled r + 1, which they do after the reset. With only two sets, a fast
// stream could take a slow one's old signal for a new one.

#ifndef TILEJIT_RUNTIME_LEVELZERO_JUNCTION_H
#define TILEJIT_RUNTIME_LEVELZERO_JUNCTION_H

#include "Runtime/LevelZero/Stream.h"
#include "Runtime/LevelZero/Topology.h"

namespace tilejit::level_zero {

class Junction {
public:
  /// `streams`, one for each member, outlive the result. They must be idle when
  /// it is destroyed.
  static Result<std::unique_ptr<Junction>>
  create(ze_context_handle_t context, std::span<const Member> members,
         std::span<const std::unique_ptr<Stream>> streams,
         ze_event_scope_flags_t scope);

  /// As Backend::join.
  Status join();

private:
  Junction() = default;
  std::span<ze_event_handle_t> getSet(size_t round) const;
  Status appendRound(size_t round);

  std::span<const std::unique_ptr<Stream>> streams;
  std::unique_ptr<EventPool> pool;
  std::mutex mutex;
  size_t roundCount = 0;
  /// A round that failed halfway leaves old signals behind, which would let
  /// later ones pass too soon. So a failure is final.
  Status status = Success();
};

} // namespace tilejit::level_zero

#endif // TILEJIT_RUNTIME_LEVELZERO_JUNCTION_H
