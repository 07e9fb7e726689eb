#include "tilejit/Scaled.h"
#include "Check/Elements.h"
#include "OnDevice.h"

using namespace tilejit;
using enum DataType;

namespace {

enum class Scales : uint8_t { Tensor, Rows, Blocks };

struct Product {
  std::array<int64_t, 3> shape;
  Scales scales;
  DataType type = F8E4M3;
  bool hasBias = false;
  std::optional<int> splits;
};

} // namespace

static HostArray drawScales(std::mt19937_64 &random, const Indices &shape) {
  HostArray scales(F32, shape);
  for (int64_t index = 0; index < scales.size(); ++index)
    scales.set(index, static_cast<double>(1 + random() % 1000) / 997);
  return scales;
}

static void check(const Device &device, const Product &product,
                  DataType output) {
  auto [m, n, k] = product.shape;
  SCOPED_TRACE(testing::Message()
               << m << 'x' << n << 'x' << k << ' ' << int(product.scales));
  std::mt19937_64 random(m * n + k);
  bool hasBlocks = product.scales == Scales::Blocks;
  bool isWhole = product.scales == Scales::Tensor;
  int64_t steps = hasBlocks ? (k + 127) / 128 : 1;
  HostArray x = drawSmall(random, product.type, {m, k}, 0.5);
  HostArray w = drawSmall(random, product.type, {n, k}, 0x1p-8);
  HostArray xScales = drawScales(random, {isWhole ? 1 : m, steps});
  HostArray wScales = drawScales(random, {isWhole     ? 1
                                          : hasBlocks ? (n + 127) / 128
                                                      : n,
                                          steps});
  HostArray bias = drawSmall(random, output, {n}, 0.125);
  HostArray y(output, {m, n});
  std::vector<double> xs = x.getAll(), ws = w.getAll(), expected;
  for (int64_t index = 0; index < m * k; ++index)
    xs[index] *= xScales.get(
        isWhole ? 0 : index / k * steps + (hasBlocks ? index % k / 128 : 0));
  for (int64_t index = 0; index < n * k; ++index)
    ws[index] *=
        wScales.get(isWhole     ? 0
                    : hasBlocks ? index / k / 128 * steps + index % k / 128
                                : index / k);
  expected.reserve(m * n);
  for (int64_t index = 0; index < m * n; ++index)
    expected.push_back(dot(&xs[index / n * k], &ws[index % n * k], k) +
                       (product.hasBias ? bias.get(index % n) : 0));

  OnDevice memory(device);
  ScaledOperands operands{memory.upload(x), memory.upload(w),
                          memory.upload(xScales), memory.upload(wScales),
                          memory.upload(y)};
  if (product.hasBias)
    operands.bias = memory.upload(bias);
  ASSERT_ASSIGN(
      gemm, ScaledGemm::prepare(device, operands, {.splits = product.splits}));
  ASSERT_TRUE(succeeds(gemm.run(operands)));
  ASSERT_TRUE(succeeds(memory.download(y)));
  EXPECT_TRUE(succeeds(compareElements(
      y.getAll(), expected, getTolerance(output),
      [&](int64_t index) { return Indices{index / n, index % n}; })))
      << gemm.getModule().plan;

  ++operands.xScales.shape[1];
  EXPECT_TRUE(fails(gemm.launch(operands), ErrorCode::InvalidArgument,
                    {"the array of x's scales must be"}));
}

TEST_P(KernelTest, ScaledGemmTakesEachKindOfScale) {
  for (const Product &product :
       {Product{{7, 40, 96}, Scales::Tensor, F8E4M3, true, 1},
        {{7, 40, 96}, Scales::Rows, F8E4M3, true, 1},
        {{5, 144, 272}, Scales::Blocks, F8E5M2, false, 2}})
    for (DataType output : {F32, F16})
      check(getDevice(), product, output);
}

TEST_P(DeviceTest, ScaledGemmOverRandomProducts) {
  forEachSeed(isCuda() ? 18 : 1, [&](uint64_t seed) {
    std::mt19937_64 random(seed);
    auto below = [&](int64_t count) {
      return static_cast<int64_t>(random() % count);
    };
    check(getDevice(),
          {{1 + below(2 << below(9)), 8 + below(400), 16 + 16 * below(48)},
           static_cast<Scales>(below(3)),
           below(4) == 0 ? F8E5M2 : F8E4M3,
           below(2) == 0},
          below(3) == 0 ? F32 : F16);
  });
}
