#ifndef TILEJIT_RUNTIME_LEVELZERO_EVENTPOOL_H
#define TILEJIT_RUNTIME_LEVELZERO_EVENTPOOL_H

#include "Runtime/LevelZero/Api.h"

#include <span>

namespace tilejit::level_zero {

/// Events in host memory, which devices reach even if they are not peers.
class EventPool {
public:
  /// The events start unsignalled, and serve only `devices`. `scope` says how
  /// far a signal flushes caches and a wait invalidates them.
  static Result<std::unique_ptr<EventPool>>
  create(ze_context_handle_t context, std::vector<ze_device_handle_t> devices,
         uint32_t count, ze_event_scope_flags_t scope);
  ~EventPool();

  std::span<ze_event_handle_t> getEvents() { return events; }

private:
  EventPool() = default;

  Owned<ze_event_pool_handle_t> pool{nullptr, api().zeEventPoolDestroy};
  std::vector<ze_event_handle_t> events;
};

} // namespace tilejit::level_zero

#endif // TILEJIT_RUNTIME_LEVELZERO_EVENTPOOL_H
