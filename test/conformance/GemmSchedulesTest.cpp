// Choices that only move work about, and so must change no bit.

#include "DeviceTest.h"
#include "GemmProblem.h"
#include "Support/Errors.h"

#include <random>

using namespace tilejit;

/// Launches thrice in one dirty workspace, and checks the result.
static Result<HostMatrix> multiply(const Device &device, GemmProblem &problem,
                                   const std::string &plan) {
  TILEJIT_ASSIGN(options, parsePlanOptions(plan));
  TILEJIT_ASSIGN(operands, problem.upload(device));
  TILEJIT_ASSIGN(gemm, Gemm::prepare(device, operands, options));
  TILEJIT_ASSIGN(byteCount, gemm.getWorkspaceBytes(operands));
  TILEJIT_ASSIGN(workspace, device.allocate(byteCount + 1));
  TILEJIT_TRY(workspace.write(std::vector(workspace.size(), std::byte{0xff})));
  for (int launch = 0; launch < 3; ++launch)
    TILEJIT_TRY(gemm.launch(operands, {{}, workspace.data(), byteCount}));
  TILEJIT_TRY(problem.check());
  return problem.download();
}

static void expectSameBits(const Device &device, const GemmCase &shape,
                           const std::string &plan, const std::string &choice,
                           int value) {
  SCOPED_TRACE(shape.str() + " " + plan);
  GemmProblem problem(shape);
  ASSERT_ASSIGN(
      plain, multiply(device, problem, fmt::format("{} {}=0", plan, choice)));
  ASSERT_ASSIGN(moved, multiply(device, problem,
                                fmt::format("{} {}={}", plan, choice, value)));
  EXPECT_TRUE(haveSameBits(plain, moved));
}

TEST_P(DeviceTest, GemmKeepsItsBitsInARelay) {
  if (getDevice().getDescription().target != Target::Sm90a)
    GTEST_SKIP() << "a relay needs a copy engine";
  constexpr std::array kPlans{
      "tile=64x32x64 cluster=1", "tile=64x32x64 cluster=2 cluster-axis=0",
      "tile=64x32x64 cluster=2 cluster-axis=1", "tile=80x64x64 cluster=1"};
  forEachSeed(24, [&](uint64_t seed) {
    std::mt19937_64 random(seed);
    auto draw = [&](int64_t least, int64_t most) {
      return std::uniform_int_distribution(least, most)(random);
    };
    GemmCase shape{.m = draw(500, 1100),
                   .n = 8 * draw(70, 200),
                   .k = 8 * draw(1, 60),
                   .b = {.isColumnMajor = true},
                   .seed = seed};
    expectSameBits(getDevice(), shape,
                   fmt::format("{} splits=1", kPlans[draw(0, 3)]), "relay", 1);
  });
}

TEST_P(DeviceTest, GemmKeepsItsBitsInAPool) {
  if (GetParam() != "cuda:0")
    GTEST_SKIP() << "a pool needs clusters";
  for (const char *plan :
       {"tile=16x64x128 splits=2", "tile=8x64x128 splits=8",
        "tile=64x64x64 splits=3", "tile=128x128x64 splits=2",
        "tile=128x128x64 splits=5", "tile=160x128x64 splits=2",
        "tile=160x128x64 splits=4", "tile=192x128x64 splits=2"})
    for (auto [n, k] : {std::pair(328, 1000), {321, 72}})
      expectSameBits(getDevice(),
                     {.m = 203, .n = n, .k = k, .b = {.isColumnMajor = true}},
                     fmt::format("{} cluster=1 realign=0", plan), "pool", 1);
}

TEST_P(DeviceTest, GemmStoresEveryTileInEveryLayout) {
  if (GetParam() != "cuda:0")
    GTEST_SKIP() << "only a ring's results are staged";
  for (const char *tile :
       {"128x256x64", "128x96x64", "208x128x64", "144x128x64", "104x256x64"})
    for (bool isColumnMajor : {false, true})
      for (int64_t length : {296, 298, 299}) {
        GemmCase shape{.m = length,
                       .n = length,
                       .k = 72,
                       .b = {.isColumnMajor = true},
                       .c = {.isColumnMajor = isColumnMajor}};
        GemmProblem problem(shape);
        EXPECT_TRUE(succeeds(
            multiply(getDevice(), problem, fmt::format("tile={}", tile))))
            << tile << " " << shape.str();
      }
}

TEST_P(DeviceTest, GemmKeepsItsBitsAtAnyTileHeight) {
  std::vector<std::string> plans{"tile=32x64x32 splits=1"};
  if (GetParam() == "cuda:0")
    plans.insert(plans.end(),
                 {"tile=128x128x64 splits=1 relay=1",
                  "tile=160x256x64 splits=1 cluster=2 cluster-axis=0",
                  "tile=112x64x128 splits=2 pool=1"});
  for (const std::string &plan : plans) {
    ASSERT_ASSIGN(fixed, parsePlanOptions(plan + " least-rows=0"));
    ASSERT_ASSIGN(loose, parsePlanOptions(plan + " least-rows=8"));
    for (int64_t m : {7, 41, 90, 171, 333}) {
      GemmCase shape{.m = m,
                     .n = isCuda() ? 5000 : 72,
                     .k = 200,
                     .b = {.isColumnMajor = true},
                     .beta = 1};
      SCOPED_TRACE(shape.str() + " " + plan);
      GemmProblem whole(shape);
      GemmProblem stretched(shape);
      ASSERT_TRUE(succeeds(whole.run(getDevice(), fixed)));
      ASSERT_TRUE(succeeds(stretched.run(getDevice(), loose)));
      EXPECT_TRUE(haveSameBits(*whole.download(), *stretched.download()));
    }
  }
}
