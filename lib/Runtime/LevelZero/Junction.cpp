#include "Runtime/LevelZero/Junction.h"

namespace tilejit::level_zero {

constexpr size_t kSetCount = 3;

Result<std::unique_ptr<Junction>>
Junction::create(ze_context_handle_t context, std::span<const Member> members,
                 std::span<const std::unique_ptr<Stream>> streams,
                 ze_event_scope_flags_t scope) {
  std::vector<ze_device_handle_t> devices;
  for (const Member &member : members)
    devices.push_back(member.device);
  TILEJIT_ASSIGN(pool, EventPool::create(context, std::move(devices),
                                         kSetCount * streams.size(), scope));
  std::unique_ptr<Junction> junction(new Junction);
  junction->streams = streams;
  junction->pool = std::move(pool);
  return junction;
}

Status Junction::join() {
  std::scoped_lock lock(mutex);
  if (status)
    status = appendRound(roundCount++);
  return status;
}

std::span<ze_event_handle_t> Junction::getSet(size_t round) const {
  return pool->getEvents().subspan(round % kSetCount * streams.size(),
                                   streams.size());
}

Status Junction::appendRound(size_t round) {
  const std::span current = getSet(round);
  const std::span previous = getSet(round + kSetCount - 1);
  // All signals go first, since an append may block until its command is done.
  // A barrier waits for the earlier commands only if it is given no events to
  // wait for, so one barrier cannot do both jobs.
  for (size_t i = 0; i < streams.size(); ++i) {
    std::scoped_lock lock(streams[i]->getAppendMutex());
    TILEJIT_TRY(TILEJIT_ZE(zeCommandListAppendBarrier, streams[i]->getList(),
                           current[i], 0, nullptr));
  }
  for (size_t i = 0; i < streams.size(); ++i) {
    std::scoped_lock lock(streams[i]->getAppendMutex());
    TILEJIT_TRY(TILEJIT_ZE(zeCommandListAppendBarrier, streams[i]->getList(),
                           nullptr, current.size(), current.data()));
    TILEJIT_TRY(TILEJIT_ZE(zeCommandListAppendEventReset, streams[i]->getList(),
                           previous[i]));
  }
  return Success();
}

} // namespace tilejit::level_zero
