// Split-K: its order, its precision and its workspace.

#include "DeviceTest.h"
#include "GemmProblem.h"
#include "Support/Errors.h"

#include <future>

using namespace tilejit;

TEST_P(DeviceTest, GemmMergesSplitsInAFixedOrder) {
  constexpr int kStep = 16;
  constexpr std::array kPartials{1e30, -1e30, 1.0};
  GemmProblem problem({.m = 1, .n = 1, .k = 3 * kStep, .input = DataType::F32});
  for (int k = 0; k < 3 * kStep; ++k) {
    problem.a.set(0, k, k % kStep == 0 ? kPartials[k / kStep] : 0);
    problem.b.set(k, 0, 1);
  }
  ASSERT_ASSIGN(operands, problem.upload(getDevice()));
  ASSERT_ASSIGN(gemm,
                Gemm::prepare(getDevice(), operands,
                              {.tile = TileShape{16, 16, kStep}, .splits = 3}));
  std::optional<double> first;
  for (int run = 0; run < 100; ++run) {
    ASSERT_TRUE(succeeds(gemm.run(operands)));
    ASSERT_ASSIGN(result, problem.download());
    first = first.value_or(result.get(0, 0));
    ASSERT_EQ(result.get(0, 0), *first) << "run " << run;
  }
  EXPECT_TRUE(*first == 0 || *first == 1) << *first;
}

TEST_P(DeviceTest, GemmRoundsOnceHoweverItIsSplit) {
  GemmProblem problem({.m = 32,
                       .n = 512,
                       .k = 7168,
                       .input = DataType::BF16,
                       .b = {.isColumnMajor = true}});
  ASSERT_ASSIGN(whole, problem.run(getDevice(), {.splits = 1}));
  ASSERT_ASSIGN(split, problem.run(getDevice(), {.splits = 16}));
  // The order of an f32 sum may tip a tie, and no more.
  EXPECT_LE(split, 1.02 * whole);
}

TEST_P(DeviceTest, GemmHasMoreSplitsThanSteps) {
  for (int64_t k : {8, 40, 96, 136}) {
    GemmCase shape = kSplitCase;
    shape.k = k;
    EXPECT_TRUE(succeeds(GemmProblem(shape).run(getDevice(), kSplitPlan)))
        << shape.str();
  }
}

TEST_P(DeviceTest, GemmTakesADirtyWorkspaceAndStaysInsideIt) {
  constexpr size_t kMarginBytes = 4096;
  // With a depth of 8, most splits have nothing to add.
  for (int64_t k : {328, 8})
    for (std::byte dirt : {std::byte{0xff}, std::byte{0x47}}) {
      GemmCase shape = kSplitCase;
      shape.k = k;
      GemmProblem problem(shape);
      ASSERT_ASSIGN(operands, problem.upload(getDevice()));
      ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, kSplitPlan));
      ASSERT_ASSIGN(byteCount, gemm.getWorkspaceBytes(operands));
      ASSERT_ASSIGN(workspace, getDevice().allocate(byteCount + kMarginBytes));
      ASSERT_TRUE(
          succeeds(workspace.write(std::vector(workspace.size(), dirt))));
      ASSERT_TRUE(
          succeeds(gemm.launch(operands, {{}, workspace.data(), byteCount})));
      EXPECT_TRUE(succeeds(problem.check())) << shape.str();

      std::vector<std::byte> margin(kMarginBytes);
      ASSERT_TRUE(succeeds(workspace.read(margin, byteCount)));
      EXPECT_EQ(margin, std::vector(kMarginBytes, dirt));
    }
}

/// Launches on the queues of `owner`, with operands and a workspace of its own.
static Status launchManyTimes(const Gemm &gemm, const Device &owner,
                              uint64_t seed) {
  constexpr int kChecks = 20;
  constexpr int kLaunchesPerCheck = 50;
  GemmCase shape = kSplitCase;
  shape.seed = seed;
  GemmProblem problem(shape);
  TILEJIT_ASSIGN(operands, problem.upload(owner));
  TILEJIT_ASSIGN(byteCount, gemm.getWorkspaceBytes(operands));
  TILEJIT_ASSIGN(workspace, owner.allocate(byteCount));
  for (int check = 0; check < kChecks; ++check) {
    for (int launch = 0; launch < kLaunchesPerCheck; ++launch)
      TILEJIT_TRY(gemm.launch(
          operands, {owner.getQueues(), workspace.data(), byteCount}));
    TILEJIT_TRY(problem.check());
  }
  return Success();
}

TEST_P(DeviceTest, GemmRunsFromTwoThreadsAtOnce) {
  // On CUDA a second opening has its own stream in the same context. On Level
  // Zero it would have its own context, so the threads share the queues.
  ASSERT_ASSIGN(second, isCuda() ? Device::open(GetParam()) : getDevice());
  GemmProblem example(kSplitCase);
  ASSERT_ASSIGN(operands, example.upload(getDevice()));
  ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, kSplitPlan));
  std::future<Status> other =
      std::async(std::launch::async, launchManyTimes, gemm, second, 2);
  EXPECT_TRUE(succeeds(launchManyTimes(gemm, getDevice(), 3)));
  EXPECT_TRUE(succeeds(other.get()));
}
