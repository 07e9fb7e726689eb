// Tails, strides, alignment and empty problems.

#include "DeviceTest.h"
#include "GemmProblem.h"

using namespace tilejit;
using enum DataType;

TEST_P(DeviceTest, GemmHasOddDepthsInEveryTranspose) {
  std::vector<TileShape> tiles{{64, 64, 32}};
  if (isCuda())
    tiles.insert(tiles.end(), {{16, 16, 16}, {128, 128, 64}});
  for (TileShape tile : tiles)
    for (int64_t k : {133, 1, 3})
      for (bool transA : {false, true})
        for (bool transB : {false, true}) {
          GemmCase shape{.m = 128,
                         .n = 128,
                         .k = k,
                         .a = {.isColumnMajor = transA},
                         .b = {.isColumnMajor = transB}};
          EXPECT_TRUE(succeeds(
              GemmProblem(shape).run(getDevice(), {.tile = tile, .splits = 1})))
              << shape.str();
        }
}

TEST_P(DeviceTest, GemmStaysInsideTinyPackedOperands) {
  Placement bare{.before = 0, .after = 0};
  GemmProblem problem(
      {.m = 2, .n = 4, .k = 3, .a = bare, .b = bare, .c = bare});
  EXPECT_TRUE(succeeds(problem.run(getDevice())));
}

TEST_P(DeviceTest, GemmReadsATransposedView) {
  GemmProblem problem(
      {.m = 3, .n = 2, .k = 2, .input = F32, .a = {.isColumnMajor = true}});
  for (int k = 0; k < 2; ++k) {
    for (int row = 0; row < 3; ++row)
      problem.a.set(row, k, 1 + row + 3 * k);
    for (int column = 0; column < 2; ++column)
      problem.b.set(k, column, 1);
  }
  ASSERT_TRUE(succeeds(problem.run(getDevice())));
  ASSERT_ASSIGN(result, problem.download());
  for (int row = 0; row < 3; ++row)
    for (int column = 0; column < 2; ++column)
      EXPECT_EQ(result.get(row, column), 5 + 2 * row);
}

TEST_P(DeviceTest, GemmTellsPitchesApart) {
  for (int64_t padding : {0, 2}) {
    Placement rows{.padding = padding};
    GemmCase shape{.m = 128,
                   .n = 128,
                   .k = 128,
                   .input = F32,
                   .a = rows,
                   .b = rows,
                   .c = rows};
    EXPECT_TRUE(succeeds(GemmProblem(shape).run(getDevice()))) << shape.str();
  }
}

TEST_P(DeviceTest, GemmCopiesRowsOf52BytesExactly) {
  GemmProblem problem({.m = 7, .n = 13, .k = 13, .input = F32});
  for (int k = 0; k < 13; ++k)
    for (int column = 0; column < 13; ++column)
      problem.b.set(k, column, k == column ? 1 : 0);
  ASSERT_ASSIGN(error, problem.run(getDevice()));
  EXPECT_EQ(error, 0);
}

TEST_P(DeviceTest, GemmKeepsEveryBitOfF32) {
  constexpr double kValue = 1 + 0x1p-20;
  GemmProblem problem({.m = 1, .n = 1, .k = 1, .input = F32});
  problem.a.set(0, 0, kValue);
  problem.b.set(0, 0, 1);
  ASSERT_TRUE(succeeds(problem.run(getDevice())));
  ASSERT_ASSIGN(result, problem.download());
  EXPECT_EQ(result.get(0, 0), kValue);
}

TEST_P(DeviceTest, GemmIgnoresNaNInCWhenBetaIsZero) {
  GemmCase shape = kSplitCase;
  shape.alpha = -0.75;
  EXPECT_TRUE(succeeds(GemmProblem(shape).run(getDevice(), kSplitPlan)));

  // A kernel that can read C must not do so either.
  GemmProblem problem(shape);
  ASSERT_ASSIGN(operands, problem.upload(getDevice()));
  GemmOperands reading = operands;
  reading.beta = 1;
  ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), reading, kSplitPlan));
  ASSERT_TRUE(succeeds(gemm.run(operands)));
  EXPECT_TRUE(succeeds(problem.check()));
}

TEST_P(DeviceTest, GemmAddsCOnceAcrossSplits) {
  GemmCase shape = kSplitCase;
  shape.alpha = 0.125;
  shape.beta = -3;
  EXPECT_TRUE(succeeds(GemmProblem(shape).run(getDevice(), kSplitPlan)));
}

TEST_P(DeviceTest, GemmWithNoDepthScalesC) {
  GemmProblem problem({.m = 4, .n = 4, .k = 0, .beta = 2});
  ASSERT_ASSIGN(error, problem.run(getDevice()));
  EXPECT_EQ(error, 0);
}

TEST_P(DeviceTest, GemmWithNoDepthOrBetaClearsC) {
  GemmCase shape = kSplitCase;
  shape.k = 0;
  shape.a.pitchMultiple = 8;
  ASSERT_ASSIGN(error, GemmProblem(shape).run(getDevice(), kSplitPlan));
  EXPECT_EQ(error, 0);
}

TEST_P(DeviceTest, GemmWithNoRowsOrColumnsTouchesNothing) {
  for (auto [m, n] : {std::pair(0, 40), std::pair(72, 0)}) {
    // Any access would fault.
    GemmOperands operands{View::matrix(nullptr, F16, m, 64),
                          View::matrix(nullptr, F16, 64, n, 40),
                          View::matrix(nullptr, F16, m, n, 40)};
    ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, kSplitPlan));
    EXPECT_TRUE(succeeds(gemm.run(operands)));
  }
}
