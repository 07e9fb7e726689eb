#include "Runtime/LevelZero/EventPool.h"

namespace tilejit::level_zero {

Result<std::unique_ptr<EventPool>>
EventPool::create(ze_context_handle_t context,
                  std::vector<ze_device_handle_t> devices, uint32_t count,
                  ze_event_scope_flags_t scope) {
  std::unique_ptr<EventPool> result(new EventPool);
  const ze_event_pool_desc_t poolDescription = {
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
      .count = count};
  ze_event_pool_handle_t pool = nullptr;
  TILEJIT_TRY(TILEJIT_ZE(zeEventPoolCreate, context, &poolDescription,
                         devices.size(), devices.data(), &pool));
  result->pool.reset(pool);

  for (uint32_t index = 0; index < count; ++index) {
    const ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                         .index = index,
                                         .signal = scope,
                                         .wait = scope};
    ze_event_handle_t event = nullptr;
    TILEJIT_TRY(TILEJIT_ZE(zeEventCreate, pool, &description, &event));
    result->events.push_back(event);
  }
  return result;
}

EventPool::~EventPool() {
  for (ze_event_handle_t event : events)
    api().zeEventDestroy(event);
}

} // namespace tilejit::level_zero
