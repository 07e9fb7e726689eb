// Batches, groups, f64, and rows whose bits do not depend on their batch.

#include "OnDevice.h"
#include "tilejit/Gemm.h"
#include "tilejit/Grouped.h"

using namespace tilejit;
using enum DataType;

TEST_P(KernelTest, GemmTakesBatchesAndF64) {
  constexpr int64_t kBatch = 3, kM = 21, kN = 40, kK = 72;
  for (DataType type : {BF16, F64}) {
    if (type == F64 && !getDevice().getDescription().hasF64)
      continue;
    std::mt19937_64 random(kK);
    OnDevice memory(getDevice());
    // Only f64 holds the products of these, or alpha.
    double unit = type == F64 ? 1 + 0x1p-14 : 1;
    double alpha = type == F64 ? 1 + 0x1p-40 : 2;
    HostArray a = drawSmall(random, type, {kBatch, kM, kK}, unit);
    HostArray b =
        drawSmall(random, type, {kBatch, kK, kN}, unit, {.order = {0, 2, 1}});
    HostArray c = drawSmall(
        random, type == F64 ? F64 : F32, {kBatch, kM, kN}, 1,
        {.order = type == F64 ? Indices{0, 2, 1} : Indices{}, .padding = 4});
    HostArray expected = c;
    for (int64_t index = 0; index < c.size(); ++index) {
      double sum = 0;
      for (int64_t k = 0; k < kK; ++k)
        sum += a.get(index / kN * kK + k) *
               b.get((index / kN / kM * kK + k) * kN + index % kN);
      expected.set(index, std::fma(alpha, sum, -c.get(index)));
    }
    GemmOperands operands{memory.upload(a), memory.upload(b), memory.upload(c),
                          alpha, -1};
    ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands));
    ASSERT_TRUE(succeeds(gemm.run(operands)));
    ASSERT_TRUE(succeeds(memory.download(c)));
    EXPECT_TRUE(c.equals(expected));
    operands.b.shape[0] = 2;
    EXPECT_TRUE(fails(gemm.launch(operands), ErrorCode::InvalidArgument,
                      {"B has a batch of 2"}));
  }
}

TEST_P(KernelTest, GroupedGemmReadsItsGroupsOnTheDevice) {
  constexpr int64_t kN = 72, kK = 96;
  forEachSeed(isCuda() ? 8 : 3, [&](uint64_t seed) {
    std::mt19937_64 random(seed);
    auto groups = static_cast<int64_t>(1 + random() % 37);
    // One group is large, some are empty, and some rows belong to none.
    std::vector<double> ends;
    std::vector<int64_t> owners;
    for (int64_t group = 0; group < groups; ++group) {
      owners.resize(owners.size() + (group == groups / 2
                                         ? 150
                                         : random() % 3 * (random() % 9)),
                    group);
      ends.push_back(static_cast<double>(owners.size()));
    }
    int64_t rows = std::ssize(owners) + 3;
    OnDevice memory(getDevice());
    HostArray x = drawSmall(random, F16, {rows, kK});
    HostArray weights = drawSmall(random, F16, {groups, kN, kK});
    HostArray list = HostArray::of(I32, {groups}, ends);
    HostArray y(F16, {rows, kN});
    HostArray expected = y;
    std::vector<double> xs = x.getAll(), ws = weights.getAll();
    for (int64_t index = 0; index < std::ssize(owners) * kN; ++index)
      expected.set(index,
                   dot(&xs[index / kN * kK],
                       &ws[(owners[index / kN] * kN + index % kN) * kK], kK));
    GroupedOperands operands{memory.upload(x), memory.upload(weights),
                             memory.upload(list), memory.upload(y)};
    PlanOptions options;
    if (!isCuda())
      options = {.tile = TileShape{16, 32, 32}, .splits = 1};
    else if (seed % 2 == 0)
      options.tile = TileShape{seed % 4 == 0 ? 128 : 144, 128, 64};
    ASSERT_ASSIGN(gemm, GroupedGemm::prepare(getDevice(), operands, options));
    ASSERT_TRUE(succeeds(gemm.run(operands)));
    ASSERT_TRUE(succeeds(memory.download(y)));
    EXPECT_TRUE(y.equals(expected)) << gemm.getModule().plan;
  });
}

TEST_P(DeviceTest, AnUnsplitRowHasTheSameBitsInAnyBatch) {
  constexpr int64_t kN = 256, kK = 1024;
  Indices counts =
      isCuda() ? Indices{2000, 300, 64, 33, 16, 1} : Indices{40, 1};
  std::mt19937_64 random(kK);
  OnDevice memory(getDevice());
  HostArray a(BF16, {counts[0], kK});
  HostArray b(BF16, {kK, kN}, {.order = {1, 0}});
  for (HostArray *array : {&a, &b})
    for (int64_t index = 0; index < array->size(); ++index)
      array->set(index, std::lognormal_distribution<>(0, 2)(random) - 3);
  GemmOperands operands{memory.upload(a), memory.upload(b)};
  std::vector<double> whole;
  for (int64_t rows : counts) {
    HostArray c(F32, {rows, kN});
    operands.a.shape[0] = rows;
    operands.c = memory.upload(c);
    ASSERT_ASSIGN(gemm, Gemm::prepare(getDevice(), operands, {.splits = 1}));
    ASSERT_TRUE(succeeds(gemm.run(operands)));
    ASSERT_TRUE(succeeds(memory.download(c)));
    std::vector<double> found = c.getAll();
    if (whole.empty())
      whole = found;
    EXPECT_TRUE(std::equal(found.begin(), found.end(), whole.begin()))
        << gemm.getModule().plan;
  }
}
