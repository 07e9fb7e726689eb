// Offsets beyond 32 bits. The lines of A, B and C lie far apart in one large
// allocation, of which little is ever touched.

#include "DeviceTest.h"
#include "GemmProblem.h"
#include "Support/Arithmetic.h"

using namespace tilejit;

namespace {

struct FarCase {
  /// M, N and K.
  int64_t size;
  bool isColumnMajor;
  bool hasOddStride;
};

/// The elements that a line and its padding take.
constexpr int64_t kSlot = 256;
constexpr int64_t kElementBytes = 2;

} // namespace

/// The last line of each matrix starts past element `reach` of `arena`.
static void checkFarApart(const Device &device, const Buffer &arena,
                          int64_t reach, FarCase far) {
  Placement placement{.isColumnMajor = far.isColumnMajor,
                      .pitchMultiple = kSlot,
                      .before = 0,
                      .after = 0};
  GemmCase shape{.m = far.size,
                 .n = far.size,
                 .k = far.size,
                 .a = placement,
                 .b = placement,
                 .c = placement};
  int64_t stride =
      roundUp(ceilDiv(reach, far.size - 1), 8) + (far.hasOddStride ? 1 : 0);
  SCOPED_TRACE(shape.str() + "\n  stride " + std::to_string(stride));
  auto getLine = [](HostMatrix &matrix, int64_t line) {
    return matrix.getBytes().subspan(line * kSlot * kElementBytes,
                                     kSlot * kElementBytes);
  };
  auto getOffsetBytes = [&](int64_t operand, int64_t line) {
    return (line * stride + operand * kSlot) * kElementBytes;
  };

  GemmProblem problem(shape);
  std::array matrices{&problem.a, &problem.b, &problem.c};
  std::array<View, 3> views;
  for (int operand = 0; operand < 3; ++operand) {
    for (int64_t line = 0; line < far.size; ++line)
      ASSERT_TRUE(succeeds(arena.write(getLine(*matrices[operand], line),
                                       getOffsetBytes(operand, line))));
    views[operand] = matrices[operand]->getView(
        static_cast<std::byte *>(arena.data()) + getOffsetBytes(operand, 0));
    views[operand].strides[far.isColumnMajor ? 1 : 0] = stride;
  }
  GemmOperands operands{views[0], views[1], views[2]};
  ASSERT_ASSIGN(gemm, Gemm::prepare(device, operands));
  ASSERT_TRUE(succeeds(gemm.run(operands)));

  HostMatrix result = problem.c;
  for (int64_t line = 0; line < far.size; ++line)
    ASSERT_TRUE(
        succeeds(arena.read(getLine(result, line), getOffsetBytes(2, line))));
  EXPECT_TRUE(succeeds(problem.check(result)));
}

TEST_P(DeviceTest, GemmReachesPast32Bits) {
  // With two lines, the stride itself is that large.
  std::vector<FarCase> cases{
      {136, false, false}, {136, true, true}, {2, false, false}};
  if (isCuda())
    cases.insert(cases.end(),
                 {{136, true, false}, {136, false, true}, {2, true, true}});

  // With less memory, a signed count of elements or of bytes still overflows.
  for (int bits : {32, 31, 30}) {
    int64_t reach = int64_t{1} << bits;
    // Room for the strides to round up, and for the last three lines.
    constexpr int64_t kSlack = 16 * kSlot;
    Result<Buffer> arena =
        getDevice().allocate((reach + kSlack) * kElementBytes);
    if (!arena)
      continue;
    RecordProperty("offset_bits", bits);
    for (FarCase far : cases)
      checkFarApart(getDevice(), *arena, reach, far);
    return;
  }
  GTEST_SKIP() << "the device cannot allocate 2 GiB";
}
