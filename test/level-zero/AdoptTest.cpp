// Working in a host program's context, on its memory and command lists.

#include "Runtime/LevelZero/EventPool.h"
#include "Runtime/LevelZero/Topology.h"
#include "Support/SharedLibrary.h"
#include "TestModule.h"

#include <thread>

/// A function that the host needs and the backend does not.
#define HOST_ZE(name) findInLoader<decltype(::name)>(#name)

namespace tilejit::level_zero {
namespace {

using testing::Each;

template <typename Function>
Function *findInLoader(const char *name) {
  Function *function = nullptr;
  EXPECT_TRUE(SharedLibrary::open("libze_loader.so.1")->find(name, function));
  return function;
}

class Adopt : public testing::Test {
protected:
  void SetUp() override {
    auto team = selectTeam("ze:0");
    ASSERT_OK(team);
    root = team->members[0].whole;
    for (const Member &member : team->members)
      subDevices.push_back(member.device);
    const ze_context_desc_t description = {.stype =
                                               ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ASSERT_OK(
        TILEJIT_ZE(zeContextCreate, team->driver, &description, &context));
  }

  void TearDown() override {
    if (context)
      ASSERT_OK(TILEJIT_ZE(zeContextDestroy, context));
  }

  ze_context_handle_t context = nullptr;
  ze_device_handle_t root = nullptr;
  std::vector<void *> subDevices;
};

TEST_F(Adopt, EachHandleTakesAShare) {
  auto backend = adopt(context, subDevices);
  ASSERT_OK(backend);
  const auto queues = (*backend)->getQueues();
  ASSERT_EQ(queues.size(), 2U);
  auto module = (*backend)->load(getTestArtifact());
  ASSERT_OK(module);
  DeviceArray data(**backend, std::vector<uint32_t>(2 * kLanes));
  for (size_t i = 0; i < queues.size(); ++i)
    ASSERT_OK(
        launch(**module, Affine, i, queues[i], 1, {data.at(i * kLanes), 0, 5}));
  EXPECT_THAT(data.read(), Each(5));
}

TEST_F(Adopt, AJoinHoldsUpTheOtherQueueButNotTheHost) {
  // Enough for each queue to be the late one twice with each set of events.
  constexpr uint32_t kRounds = 12;
  auto gates =
      EventPool::create(context, {root}, kRounds, ZE_EVENT_SCOPE_FLAG_HOST);
  ASSERT_OK(gates);
  auto backend = adopt(context, subDevices);
  ASSERT_OK(backend);
  const auto queues = (*backend)->getQueues();
  auto module = (*backend)->load(getTestArtifact());
  ASSERT_OK(module);
  DeviceArray data(**backend, std::vector<uint32_t>(kLanes));

  for (uint32_t round = 0; round < kRounds; ++round) {
    const size_t late = round % 2;
    const size_t early = 1 - late;
    ze_event_handle_t gate = (*gates)->getEvents()[round];
    ASSERT_OK(TILEJIT_ZE(zeCommandListAppendBarrier,
                         static_cast<ze_command_list_handle_t>(queues[late]),
                         nullptr, 1, &gate));
    // No early return from here on: the gate must open.
    EXPECT_TRUE(launch(**module, Affine, late, queues[late], 1,
                       {data.at(0), 0, round}));
    EXPECT_TRUE((*backend)->join());
    EXPECT_TRUE(launch(**module, Affine, early, queues[early], 1,
                       {data.at(0), 1, 100}));
    // Time for the early queue to run ahead, if it can.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ASSERT_EQ(HOST_ZE(zeEventHostSignal)(gate), ZE_RESULT_SUCCESS);
    EXPECT_THAT(data.read(), Each(round + 100));
  }
}

TEST_F(Adopt, LaunchesAreRecordedInTheHostsRegularList) {
  auto backend = adopt(context, std::vector<void *>{root});
  ASSERT_OK(backend);
  EXPECT_TRUE((*backend)->getDescription().subDevices.empty());
  ASSERT_OK((*backend)->join());
  auto module = (*backend)->load(getTestArtifact());
  ASSERT_OK(module);

  const ze_host_mem_alloc_desc_t onHost = {
      .stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory = nullptr;
  ASSERT_OK(TILEJIT_ZE(zeMemAllocHost, context, &onHost,
                       kLanes * sizeof(uint32_t), 0, &memory));
  const std::span data(static_cast<uint32_t *>(memory), kLanes);
  std::ranges::fill(data, 1);

  const ze_command_list_desc_t listDescription = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
  ze_command_list_handle_t list = nullptr;
  ASSERT_EQ(
      HOST_ZE(zeCommandListCreate)(context, root, &listDescription, &list),
      ZE_RESULT_SUCCESS);
  ASSERT_OK(launch(**module, Affine, 0, list, 1, {address(memory), 2, 0}));
  ASSERT_OK(launch(**module, Affine, 0, list, 1, {address(memory), 1, 3}));
  ASSERT_EQ(HOST_ZE(zeCommandListClose)(list), ZE_RESULT_SUCCESS);
  EXPECT_THAT(data, Each(1));

  const ze_command_queue_desc_t queueDescription = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ze_command_queue_handle_t queue = nullptr;
  ASSERT_EQ(
      HOST_ZE(zeCommandQueueCreate)(context, root, &queueDescription, &queue),
      ZE_RESULT_SUCCESS);
  for (uint32_t expected : {5, 13}) {
    ASSERT_EQ(
        HOST_ZE(zeCommandQueueExecuteCommandLists)(queue, 1, &list, nullptr),
        ZE_RESULT_SUCCESS);
    ASSERT_EQ(HOST_ZE(zeCommandQueueSynchronize)(queue, UINT64_MAX),
              ZE_RESULT_SUCCESS);
    EXPECT_THAT(data, Each(expected));
  }
  ASSERT_EQ(HOST_ZE(zeCommandQueueDestroy)(queue), ZE_RESULT_SUCCESS);
  ASSERT_OK(TILEJIT_ZE(zeCommandListDestroy, list));
  ASSERT_OK(TILEJIT_ZE(zeMemFree, context, memory));
}

TEST_F(Adopt, AnotherSubDevicesListIsRefused) {
  auto backend = adopt(context, subDevices);
  ASSERT_OK(backend);
  auto module = (*backend)->load(getTestArtifact());
  ASSERT_OK(module);
  expectError(launch(**module, Reverse, 0, (*backend)->getQueues()[1], 1, {0}),
              ErrorCode::DriverFailure, "zeCommandListAppendLaunchKernel");
}

TEST_F(Adopt, BadHandlesAreRefused) {
  expectError(adopt(nullptr, subDevices), ErrorCode::InvalidArgument,
              "context is null");
  expectError(adopt(context, {}), ErrorCode::InvalidArgument, "one or more");
  expectError(adopt(context, std::vector<void *>{root, nullptr}),
              ErrorCode::InvalidArgument, "none of them null");
  expectError(adopt(context, std::vector<void *>{root, root}),
              ErrorCode::InvalidArgument, "named twice");
}

} // namespace
} // namespace tilejit::level_zero
