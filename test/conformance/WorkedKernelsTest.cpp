// The kernels in examples/kernels, against f64.

#include "HostArray.h"

#include <cmath>
#include <random>

using namespace tilejit;

static HostArray drawArray(DataType type, const Indices &shape,
                           const ArrayLayout &layout = {}) {
  static std::mt19937_64 random(1);
  HostArray array(type, shape, layout);
  for (int64_t index = 0; index < array.size(); ++index)
    array.set(index, std::ldexp(static_cast<double>(random()), -62) - 1.5);
  return array;
}

/// The largest error over the largest value, with nothing written outside.
static void expectClose(const HostArray &found, const ArrayLayout &layout,
                        const std::vector<double> &expected) {
  double largest = 0;
  for (double value : expected)
    largest = std::max(largest, std::abs(value));
  DataType type = found.getType();
  double tolerance = type == DataType::F32   ? 1e-5
                     : type == DataType::F16 ? 2e-3
                                             : 1e-2;
  HostArray inside(type, found.getShape(), layout);
  for (int64_t index = 0; index < found.size(); ++index) {
    ASSERT_NEAR(found.get(index), expected[index], tolerance * largest)
        << "at " << index;
    inside.set(index, found.get(index));
  }
  EXPECT_TRUE(found.equals(inside));
}

namespace {

struct RowCase {
  DataType type;
  int64_t rows;
  int64_t columns;
  ArrayLayout layout;
};

} // namespace

/// Calls `run(x, y)`, which gives what a row of x should become.
template <typename Run>
static void checkRows(bool isCuda, Run run) {
  std::vector<RowCase> cases{{DataType::BF16, 37, 128},
                             {DataType::F32, 5, 1001, {{}, 2, 1}}};
  if (isCuda)
    cases.insert(cases.end(), {{DataType::F16, 3, 32768},
                               {DataType::BF16, 4, 32767},
                               {DataType::BF16, 70, 1},
                               {DataType::F16, 9, 5120},
                               {DataType::BF16, 33, 777, {{}, 0, 3}},
                               {DataType::F32, 40, 96, {{1, 0}}}});
  for (const auto &[type, rows, columns, layout] : cases) {
    SCOPED_TRACE(testing::Message()
                 << rows << "x" << columns << " " << getName(type));
    HostArray x = drawArray(type, {rows, columns}, layout);
    HostArray y(type, {rows, columns}, layout);
    std::vector<double> expected = x.getAll();
    auto transform = run(x, y);
    for (int64_t row = 0; row < rows; ++row)
      transform(std::span(expected).subspan(row * columns, columns));
    expectClose(y, layout, expected);
  }
}

static double getMean(std::span<const double> row, double (*term)(double)) {
  double sum = 0;
  for (double value : row)
    sum += term(value);
  return sum / static_cast<double>(row.size());
}

constexpr double kEpsilon = 1e-3;

static void normalize(std::span<double> row, const HostArray &weight) {
  double scale =
      1 / std::sqrt(getMean(row, [](double x) { return x * x; }) + kEpsilon);
  for (int64_t index = 0; index < std::ssize(row); ++index)
    row[index] *= scale * weight.get(index);
}

TEST_P(KernelTest, Softmax) {
  KernelSource source{
#include "softmax.mlir.inc"
  };
  checkRows(isCuda(), [&](HostArray &x, HostArray &y) {
    EXPECT_TRUE(succeeds(runKernel(getDevice(), source, {&x, &y})));
    return [](std::span<double> row) {
      double sum = getMean(row, std::exp) * static_cast<double>(row.size());
      for (double &value : row)
        value = std::exp(value) / sum;
    };
  });
}

TEST_P(KernelTest, RmsNorm) {
  KernelSource source{
#include "rms_norm.mlir.inc"
  };
  checkRows(isCuda(), [&](HostArray &x, HostArray &y) {
    HostArray weight = drawArray(x.getType(), {x.getShape()[1]});
    EXPECT_TRUE(
        succeeds(runKernel(getDevice(), source, {&x, &weight, &y, kEpsilon})));
    return [weight](std::span<double> row) { normalize(row, weight); };
  });
}

TEST_P(KernelTest, LayerNorm) {
  KernelSource source{
#include "layer_norm.mlir.inc"
  };
  checkRows(isCuda(), [&](HostArray &x, HostArray &y) {
    HostArray weight = drawArray(x.getType(), {x.getShape()[1]});
    HostArray bias = drawArray(x.getType(), {x.getShape()[1]});
    EXPECT_TRUE(succeeds(
        runKernel(getDevice(), source, {&x, &weight, &bias, &y, kEpsilon})));
    return [weight, bias](std::span<double> row) {
      double mean = getMean(row, [](double x) { return x; });
      for (double &value : row)
        value -= mean;
      normalize(row, weight);
      for (int64_t index = 0; index < std::ssize(row); ++index)
        row[index] += bias.get(index);
    };
  });
}

TEST_P(KernelTest, RopeInPlace) {
  KernelSource source{
#include "rope.mlir.inc"
  };
  for (auto [type, heads, half] :
       {std::tuple(DataType::BF16, 8, 64), std::tuple(DataType::F32, 3, 21)}) {
    constexpr int64_t kTokens = 11;
    HostArray x = drawArray(type, {kTokens, heads, 2, half});
    HostArray cosines = drawArray(DataType::F32, {kTokens, half});
    HostArray sines = drawArray(DataType::F32, {kTokens, half});
    std::vector<double> expected(x.size());
    for (int64_t index = 0; index < x.size(); ++index) {
      int64_t angle = index / (int64_t{2} * heads * half) * half + index % half;
      double partner =
          index / half % 2 == 0 ? -x.get(index + half) : x.get(index - half);
      expected[index] =
          x.get(index) * cosines.get(angle) + partner * sines.get(angle);
    }
    ASSERT_TRUE(
        succeeds(runKernel(getDevice(), source, {&x, &cosines, &sines, &x})));
    expectClose(x, {}, expected);
  }
}

TEST_P(KernelTest, Transpose) {
  KernelSource source{
#include "transpose.mlir.inc"
  };
  for (auto [type, rows, columns] :
       {std::tuple(DataType::F16, 136, 200), std::tuple(DataType::F32, 67, 129),
        std::tuple(DataType::I8, 144, 96)}) {
    HostArray x = drawArray(type, {rows, columns});
    HostArray y(type, {columns, rows});
    HostArray expected = y;
    for (int64_t index = 0; index < x.size(); ++index)
      expected.set(index % columns * rows + index / columns, x.get(index));
    ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&x, &y})));
    EXPECT_TRUE(y.equals(expected));
  }
}

TEST_P(KernelTest, LinearWithAnEpilogueOfItsOwn) {
  KernelSource source{
#include "linear_silu.mlir.inc"
  };
  constexpr int64_t kRows = 150;
  constexpr int64_t kColumns = 136;
  constexpr int64_t kDepth = 200;
  HostArray x = drawArray(DataType::F16, {kRows, kDepth});
  HostArray w = drawArray(DataType::F16, {kColumns, kDepth});
  HostArray bias = drawArray(DataType::F16, {kColumns});
  std::vector<double> left = x.getAll();
  std::vector<double> right = w.getAll();
  std::vector<double> expected(kRows * kColumns);
  for (int64_t index = 0; index < kRows * kColumns; ++index) {
    double z = bias.get(index % kColumns);
    for (int64_t k = 0; k < kDepth; ++k)
      z += left[index / kColumns * kDepth + k] *
           right[index % kColumns * kDepth + k];
    expected[index] = z / (1 + std::exp(-z));
  }
  for (int splits : {1, 3}) {
    HostArray y(DataType::F16, {kRows, kColumns});
    ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&x, &w, &bias, &y},
                                   {.splits = splits})));
    expectClose(y, {}, expected);
  }
}
