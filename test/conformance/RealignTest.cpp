// Products whose unaligned operands are first copied to the workspace.

#include "GemmProblem.h"
#include "OnDevice.h"

#include <algorithm>

using namespace tilejit;

static const PlanOptions kRealigned{
    .tile = TileShape{64, 32, 32}, .splits = 1, .realign = 1};

static testing::AssertionResult realigns(const Gemm &gemm) {
  if (gemm.getModule().plan.find("realign=1") != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << gemm.getModule().plan;
}

TEST_P(DeviceTest, ARealignedGemmServesAnySizeInADirtyWorkspace) {
  constexpr size_t kMarginBytes = 4096;
  GemmCase shape{.m = 131,
                 .n = 67,
                 .k = 301,
                 .a = {.before = 513},
                 .b = {.isColumnMajor = true, .padding = 2, .before = 515}};
  GemmProblem example(shape);
  ASSERT_ASSIGN(exampleOperands, example.upload(getDevice()));
  ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), exampleOperands, kRealigned));
  ASSERT_TRUE(realigns(gemm));
  for (auto [m, n, k] :
       {std::array{131, 67, 301}, {1, 200, 3}, {70, 9, 64}, {20, 20, 0}}) {
    std::tie(shape.m, shape.n, shape.k) = std::tuple(m, n, k);
    GemmProblem problem(shape);
    ASSERT_ASSIGN(operands, problem.upload(getDevice()));
    ASSERT_ASSIGN(byteCount, gemm.getWorkspaceBytes(operands));
    ASSERT_ASSIGN(workspace, getDevice().allocate(byteCount + kMarginBytes));
    // As f16 these are NaN, which would show if any padding were left so.
    std::vector dirt(workspace.size(), std::byte{0xff});
    ASSERT_TRUE(succeeds(workspace.write(dirt)));
    ASSERT_TRUE(
        succeeds(gemm.launch(operands, {{}, workspace.data(), byteCount})));
    EXPECT_TRUE(succeeds(problem.check())) << shape.str();
    std::vector<std::byte> margin(kMarginBytes);
    ASSERT_TRUE(succeeds(workspace.read(margin, byteCount)));
    EXPECT_TRUE(
        std::ranges::equal(margin, std::span(dirt).first(kMarginBytes)));
  }
}

TEST_P(DeviceTest, ARealignedGemmSplitsAndLeavesAnAlignedOperandAlone) {
  PlanOptions plan = kRealigned;
  plan.splits = 3;
  GemmProblem problem(
      {.m = 75, .n = 64, .k = 203, .a = {.isColumnMajor = true}, .beta = 1});
  ASSERT_ASSIGN(operands, problem.upload(getDevice()));
  ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, plan));
  auto countRemarks = [&](std::string_view words) {
    return std::ranges::count_if(
        gemm.getModule().remarks,
        [&](const std::string &remark) { return remark.ends_with(words); });
  };
  EXPECT_EQ(countRemarks("'a' is first copied to aligned lines"), 1);
  EXPECT_EQ(countRemarks("'b' is first copied to aligned lines"), 0);
  ASSERT_TRUE(succeeds(gemm.run(operands)));
  EXPECT_TRUE(succeeds(problem.check()));
}

TEST_P(DeviceTest, ARealignedBatchMayShareAnOperandWithNoContiguousAxis) {
  constexpr int64_t kBatch = 3, kM = 21, kN = 40, kK = 37;
  std::mt19937_64 random(kK);
  OnDevice memory(getDevice());
  HostArray a = drawSmall(random, DataType::BF16, {kBatch, kM, kK});
  HostArray b = drawSmall(random, DataType::BF16, {1, kK, 2 * kN});
  HostArray c(DataType::F32, {kBatch, kM, kN});
  HostArray expected = c;
  for (int64_t index = 0; index < c.size(); ++index) {
    double sum = 0;
    for (int64_t k = 0; k < kK; ++k)
      sum += a.get(index / kN * kK + k) * b.get(2 * (k * kN + index % kN));
    expected.set(index, sum);
  }
  GemmOperands operands{memory.upload(a), memory.upload(b), memory.upload(c)};
  operands.b.shape = {kBatch, kK, kN};
  operands.b.strides = {0, 2 * kN, 2};
  ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, kRealigned));
  ASSERT_TRUE(realigns(gemm));
  ASSERT_TRUE(succeeds(gemm.run(operands)));
  ASSERT_TRUE(succeeds(memory.download(c)));
  EXPECT_TRUE(c.equals(expected));
}
