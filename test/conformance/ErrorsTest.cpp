// Each misuse of the API gets an error that names its cause.

#include "DeviceTest.h"
#include "GemmProblem.h"

using namespace tilejit;
using enum DataType;
using enum ErrorCode;

static GemmOperands describeOperands() {
  return {View::matrix(nullptr, F16, 72, 328),
          View::matrix(nullptr, F16, 328, 40),
          View::matrix(nullptr, F16, 72, 40)};
}

TEST(DeviceIdTest, NamesAnIdThatIsMalformed) {
  for (const char *id : {"gpu:0", "ze", "ze:x", "ze:-1", "ze:0.", "cuda:x"})
    EXPECT_TRUE(fails(Device::open(id), InvalidArgument, {id})) << id;
}

TEST(DeviceIdTest, NamesADeviceThatIsMissing) {
  for (const char *id : {"ze:99", "ze:0.99"})
    EXPECT_TRUE(fails(Device::open(id), Unavailable, {id})) << id;
  EXPECT_TRUE(fails(Device::open("cuda:99"), Unavailable, {}));
}

TEST_P(DeviceTest, RefusesAnAllocationThatCannotFit) {
  EXPECT_TRUE(fails(getDevice().allocate(size_t{1} << 60), OutOfMemory, {}));
}

TEST_P(DeviceTest, RefusesATransferPastTheEnd) {
  ASSERT_ASSIGN(buffer, getDevice().allocate(100));
  std::vector<std::byte> bytes(60);
  EXPECT_TRUE(fails(buffer.write(bytes, 41), InvalidArgument, {"100"}));
  EXPECT_TRUE(fails(buffer.read(bytes, SIZE_MAX), InvalidArgument, {"100"}));
}

TEST_P(DeviceTest, GemmRefusesMismatchedOperands) {
  auto prepareWith = [&](View GemmOperands::*operand, View view) {
    GemmOperands operands = describeOperands();
    operands.*operand = view;
    return Gemm::prepare(getDevice(), operands);
  };
  EXPECT_TRUE(
      fails(prepareWith(&GemmOperands::b, View::matrix(nullptr, F16, 320, 40)),
            InvalidArgument, {"328", "320"}));
  EXPECT_TRUE(
      fails(prepareWith(&GemmOperands::c, View::matrix(nullptr, F16, 71, 40)),
            InvalidArgument, {"72", "71"}));
  EXPECT_TRUE(
      fails(prepareWith(&GemmOperands::b, View::matrix(nullptr, F32, 328, 40)),
            InvalidArgument, {"f16", "f32"}));
  EXPECT_TRUE(
      fails(prepareWith(&GemmOperands::c, View::matrix(nullptr, I32, 72, 40)),
            InvalidArgument, {"i32"}));
  EXPECT_TRUE(
      fails(prepareWith(&GemmOperands::a, View::matrix(nullptr, F16, -5, 328)),
            InvalidArgument, {"-5"}));
  std::array<int64_t, 3> batch{2, 72, 328};
  EXPECT_TRUE(
      fails(prepareWith(&GemmOperands::a, View::packed(nullptr, F16, batch)),
            InvalidArgument, {"axes", "3"}));
}

TEST_P(DeviceTest, GemmRefusesBadPlans) {
  auto prepareWith = [&](const PlanOptions &options) {
    return Gemm::prepare(getDevice(), describeOperands(), options);
  };
  EXPECT_TRUE(fails(prepareWith({.tile = TileShape{0, 64, 32}}),
                    InvalidArgument, {"0x64x32"}));
  EXPECT_TRUE(fails(prepareWith({.tile = TileShape{64, -64, 32}}),
                    InvalidArgument, {"64x-64x32"}));
  EXPECT_TRUE(fails(prepareWith({.tile = TileShape{65536, 65536, 32}}),
                    Unsupported, {"65536x65536x32"}));
  EXPECT_TRUE(fails(prepareWith({.splits = 0}), InvalidArgument, {"splits"}));
}

TEST_P(DeviceTest, GemmRefusesALaunchThatItWasNotPreparedFor) {
  GemmProblem problem(kSplitCase);
  ASSERT_ASSIGN(operands, problem.upload(getDevice()));
  ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, kSplitPlan));
  auto runChanged = [&](auto change) {
    GemmOperands changed = operands;
    change(changed);
    return gemm.run(changed);
  };
  EXPECT_TRUE(fails(runChanged([](GemmOperands &changed) {
                      changed.a.data = static_cast<char *>(changed.a.data) + 2;
                    }),
                    InvalidArgument, {"align"}));
  EXPECT_TRUE(
      fails(runChanged([](GemmOperands &changed) { ++changed.b.strides[0]; }),
            InvalidArgument, {"align"}));
  EXPECT_TRUE(fails(
      runChanged([](GemmOperands &changed) {
        changed.b = View::matrix(changed.b.data, F16, 40, 328).transposed();
      }),
      InvalidArgument, {"contiguous"}));
  EXPECT_TRUE(
      fails(runChanged([](GemmOperands &changed) { changed.b.shape[0] = 320; }),
            InvalidArgument, {"328", "320"}));
  EXPECT_TRUE(
      fails(runChanged([](GemmOperands &changed) { changed.c.type = BF16; }),
            InvalidArgument, {"bf16"}));
  EXPECT_TRUE(fails(runChanged([](GemmOperands &changed) { changed.beta = 1; }),
                    InvalidArgument, {"beta"}));

  ASSERT_ASSIGN(result, problem.download());
  EXPECT_TRUE(haveSameBits(result, problem.c));
}

TEST_P(DeviceTest, GemmRefusesBadResources) {
  GemmProblem problem(kSplitCase);
  ASSERT_ASSIGN(operands, problem.upload(getDevice()));
  PlanOptions plan = kSplitPlan;
  // A pool needs no workspace.
  plan.pool = 0;
  ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, plan));
  ASSERT_ASSIGN(byteCount, gemm.getWorkspaceBytes(operands));
  ASSERT_GT(byteCount, 0U);
  ASSERT_ASSIGN(workspace, getDevice().allocate(byteCount + 16));
  auto *memory = static_cast<std::byte *>(workspace.data());

  EXPECT_TRUE(fails(gemm.launch(operands), InvalidArgument, {"workspace"}));
  EXPECT_TRUE(fails(gemm.launch(operands, {{}, memory, byteCount - 1}),
                    InvalidArgument, {"workspace", std::to_string(byteCount)}));
  EXPECT_TRUE(fails(gemm.launch(operands, {{}, memory + 4, byteCount}),
                    InvalidArgument, {"workspace", "align"}));
  std::span<const Queue> own = getDevice().getQueues();
  std::vector<Queue> tooMany(own.size() + 1, own.front());
  EXPECT_TRUE(fails(gemm.launch(operands, {tooMany, memory, byteCount}),
                    InvalidArgument, {"queue"}));

  ASSERT_ASSIGN(result, problem.download());
  EXPECT_TRUE(haveSameBits(result, problem.c));
}
