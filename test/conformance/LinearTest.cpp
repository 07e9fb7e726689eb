#include "tilejit/Linear.h"
#include "Check/Elements.h"
#include "OnDevice.h"
#include "Support/Errors.h"

#include <algorithm>
#include <cmath>
#include <numbers>

using namespace tilejit;
using enum DataType;

namespace {

struct Layer {
  std::array<int64_t, 3> shape;
  DataType type = BF16;
  std::optional<WeightFormat> format;
  int64_t groupSize = 32;
  Activation activation = Activation::None;
  bool hasBias = false;
  bool isGated = false;
  bool hasResidual = false;
  std::string plan;
  bool isOrdered = false;
};

/// Random weights, and a checkpoint's tensors for them, written from the
/// formats' descriptions.
struct Checkpoint {
  Checkpoint(std::mt19937_64 &random, WeightFormat format, int64_t rows,
             int64_t columns, int64_t groupSize);
  void drawFloats(std::mt19937_64 &random, int64_t rows, int64_t columns);
  /// Puts GPTQ's columns in a random order.
  void shuffle(std::mt19937_64 &random);
  QuantizedWeights getTensors();
  /// Packs them first.
  Result<PackedWeights> upload(OnDevice &memory);

  WeightFormat format;
  int64_t groupSize;
  std::vector<double> weights;
  std::optional<HostArray> values, scales, zeros, indices;
  std::optional<HostArray> words, groups, order;
};

} // namespace

static void setNibble(HostArray &array, int64_t index, int64_t place,
                      int64_t value) {
  int64_t width = 8 * getByteWidth(array.getType());
  auto bits = static_cast<int64_t>(array.get(index));
  bits = (bits & ~(int64_t{15} << 4 * place)) | (value & 15) << 4 * place;
  array.set(index, static_cast<double>(bits << (64 - width) >> (64 - width)));
}

Checkpoint::Checkpoint(std::mt19937_64 &random, WeightFormat format,
                       int64_t rows, int64_t columns, int64_t groupSize)
    : format(format), groupSize(groupSize) {
  using enum WeightFormat;
  if (format == Fp8) {
    drawFloats(random, rows, columns);
    return;
  }
  constexpr std::array kAwqPlaces{0, 4, 1, 5, 2, 6, 3, 7};
  int64_t groups = (columns + groupSize - 1) / groupSize;
  int64_t blockBytes = format == GgufQ4 ? 18 : 34;
  int64_t levels = format == Int8 || format == GgufQ8 ? 256 : 16;
  values = format == Gptq   ? HostArray(I32, {columns / 8, rows})
           : format == Awq  ? HostArray(I32, {columns, rows / 8})
           : format == Int8 ? HostArray(I8, {rows, columns}, {.order = {1, 0}})
                            : HostArray(I8, {rows, groups * blockBytes});
  if (format < GgufQ4)
    scales = HostArray(format == Int8 ? F32 : F16, {groups, rows});
  if (format < Int8)
    zeros = HostArray(I32, {groups, rows / 8});

  for (int64_t row = 0; row < rows; ++row)
    for (int64_t group = 0; group < groups; ++group) {
      double scale = (static_cast<double>(random() % 15) - 7) / 32 /
                     static_cast<double>(levels);
      int64_t zero = zeros ? static_cast<int64_t>(random() % 16) : levels / 2;
      int64_t block = (row * groups + group) * blockBytes;
      int64_t place = format == Awq ? kAwqPlaces[row % 8] : row % 8;
      if (scales)
        scales->set(group * rows + row, scale);
      else
        storeElement(F16, values->getView(values->getBytes().data()).data,
                     block / 2, scale);
      if (zeros)
        setNibble(*zeros, (group * rows + row) / 8, place,
                  zero - (format == Gptq));
      for (int64_t k = group * groupSize;
           k < std::min(columns, (group + 1) * groupSize); ++k) {
        auto field = static_cast<int64_t>(random() % levels);
        weights.push_back(static_cast<double>(field - zero) * scale);
        if (format == Gptq)
          setNibble(*values, k / 8 * rows + row, k % 8, field);
        else if (format == Awq)
          setNibble(*values, (k * rows + row) / 8, place, field);
        else if (format == GgufQ4)
          setNibble(*values, block + 2 + k % 16, k % 32 / 16, field);
        else
          values->set(format == Int8 ? row * columns + k : block + 2 + k % 32,
                      static_cast<double>(field - zero));
      }
    }
}

/// A group size of 16 stands for a scale for each row, and 32 for one in all.
void Checkpoint::drawFloats(std::mt19937_64 &random, int64_t rows,
                            int64_t columns) {
  int64_t tall = groupSize == 16 ? 1 : groupSize == 32 ? rows : groupSize;
  int64_t wide = groupSize <= 32 ? columns : groupSize;
  int64_t along = (columns + wide - 1) / wide;
  values = HostArray(F8E4M3, {rows, columns});
  scales =
      HostArray(F32, along == 1 ? Indices{(rows + tall - 1) / tall}
                                : Indices{(rows + tall - 1) / tall, along});
  // As in real checkpoints, they have more digits than f16 would keep.
  for (int64_t index = 0; index < scales->size(); ++index)
    scales->set(index, 1e-9 * static_cast<double>(1000 + random() % 99000));
  for (int64_t index = 0; index < rows * columns; ++index) {
    // A sign, four bits of exponent with a bias of 7, and three of fraction.
    uint64_t magnitude = random() % 127;
    double value =
        (random() % 2 == 0 ? 1 : -1) *
        std::ldexp(magnitude % 8 + (magnitude < 8 ? 0 : 8),
                   std::max(static_cast<int>(magnitude / 8), 1) - 10);
    values->set(index, value);
    weights.push_back(
        static_cast<float>(value * scales->get(index / columns / tall * along +
                                               index % columns / wide)));
  }
}

void Checkpoint::shuffle(std::mt19937_64 &random) {
  HostArray before = values.value();
  std::vector<double> unshuffled = weights;
  int64_t rows = before.getShape()[1];
  Indices sources(8 * before.getShape()[0]);
  std::iota(sources.begin(), sources.end(), 0);
  std::ranges::shuffle(sources, random);
  indices = HostArray(I32, {std::ssize(sources)});
  for (int64_t k = 0; k < std::ssize(sources); ++k) {
    int64_t source = sources[k];
    indices->set(k, std::floor(static_cast<double>(source) /
                               static_cast<double>(groupSize)));
    for (int64_t row = 0; row < rows; ++row) {
      setNibble(values.value(), k / 8 * rows + row, k % 8,
                static_cast<int64_t>(before.get(source / 8 * rows + row)) >>
                    source % 8 * 4);
      weights[row * sources.size() + k] =
          unshuffled[row * sources.size() + source];
    }
  }
}

static std::optional<View> onHost(std::optional<HostArray> &array) {
  return array ? std::optional(array->getView(array->getBytes().data()))
               : std::nullopt;
}

QuantizedWeights Checkpoint::getTensors() {
  return {format,          onHost(values).value(),
          onHost(scales),  onHost(zeros),
          onHost(indices), scales ? std::optional(groupSize) : std::nullopt};
}

static double activate(Activation activation, double z) {
  switch (activation) {
  case Activation::Relu:
    return std::max(z, 0.0);
  case Activation::Gelu:
    return z * std::erfc(-z / std::numbers::sqrt2) / 2;
  case Activation::GeluTanh:
    return z *
           (1 + std::tanh(std::sqrt(2 / std::numbers::pi) *
                          (z + 0.044715 * z * z * z))) /
           2;
  case Activation::Silu:
    return z / (1 + std::exp(-z));
  case Activation::None:
    break;
  }
  return z;
}

Result<PackedWeights> Checkpoint::upload(OnDevice &memory) {
  TILEJIT_ASSIGN(shapes, describePacked(getTensors()));
  auto make = [](const View &view) {
    return HostArray(
        view.type, Indices(view.shape.begin(), view.shape.begin() + view.rank));
  };
  words = make(shapes.words);
  groups = make(shapes.groups);
  if (shapes.order)
    order = make(*shapes.order);
  TILEJIT_TRY(pack(getTensors(), {onHost(words).value(), onHost(groups).value(),
                                  onHost(order)}));
  return PackedWeights{memory.upload(*words), memory.upload(*groups),
                       order ? std::optional(memory.upload(*order))
                             : std::nullopt};
}

static void check(const Device &device, const Layer &layer) {
  auto [m, n, k] = layer.shape;
  const auto &[shape, type, format, groupSize, activation, hasBias, isGated,
               hasResidual, plan, isOrdered] = layer;
  SCOPED_TRACE(testing::Message() << m << 'x' << n << 'x' << k << ' ' << plan);
  std::mt19937_64 random(m * n + k);
  OnDevice memory(device);
  int64_t rows = isGated ? 2 * n : n;
  HostArray x = drawSmall(random, type, {m, k}, 0.25);
  HostArray bias = drawSmall(random, type, {rows}, 0.25);
  HostArray y =
      hasResidual ? drawSmall(random, F32, {m, n}, 1) : HostArray(F32, {m, n});
  HostArray plain = drawSmall(random, type, {rows, k}, 0.03125);
  LinearOperands operands{memory.upload(x),
                          memory.upload(plain),
                          memory.upload(y),
                          {},
                          {},
                          activation,
                          isGated};
  if (hasBias)
    operands.bias = memory.upload(bias);
  if (hasResidual)
    operands.residual = operands.y;

  std::optional<Checkpoint> stored;
  if (format) {
    Checkpoint &checkpoint =
        stored.emplace(random, *format, rows, k, groupSize);
    if (isOrdered)
      checkpoint.shuffle(random);
    ASSERT_ASSIGN(packed, checkpoint.upload(memory));
    operands.weights = packed;
    // This rounds each weight as the kernel must.
    plain = HostArray::of(type, {rows, k}, checkpoint.weights);
  }

  std::vector<double> xs = x.getAll(), ws = plain.getAll(), expected;
  for (int64_t index = 0; index < m * n; ++index) {
    auto project = [&](int64_t row) {
      return dot(&xs[index / n * k], &ws[row * k], k) +
             (hasBias ? bias.get(row) : 0);
    };
    expected.push_back(activate(activation, project(index % n)) *
                           (isGated ? project(n + index % n) : 1) +
                       (hasResidual ? y.get(index) : 0));
  }
  ASSERT_ASSIGN(options, parsePlanOptions(plan));
  ASSERT_ASSIGN(linear, Linear::prepare(device, operands, options));
  ASSERT_TRUE(succeeds(linear.run(operands)));
  ASSERT_TRUE(succeeds(memory.download(y)));
  EXPECT_TRUE(succeeds(compareElements(
      y.getAll(), expected, getTolerance(F32),
      [&](int64_t index) { return Indices{index / n, index % n}; })))
      << linear.getModule().plan;

  operands.activation =
      activation == Activation::Relu ? Activation::None : Activation::Relu;
  EXPECT_TRUE(fails(linear.launch(operands), ErrorCode::InvalidArgument,
                    {"prepared with another"}));
}

TEST_P(KernelTest, LinearAppliesEachEpilogue) {
  using enum Activation;
  for (const Layer &layer : std::initializer_list<Layer>{
           {.shape = {5, 72, 96},
            .type = F16,
            .activation = Relu,
            .hasBias = true,
            .hasResidual = true},
           {.shape = {9, 33, 37}, .type = F32, .activation = Gelu},
           {.shape = {16, 40, 256},
            .type = BF16,
            .activation = GeluTanh,
            .hasBias = true,
            .plan = "splits=2"},
           {.shape = {7, 72, 192},
            .type = BF16,
            .activation = Silu,
            .hasBias = true,
            .isGated = true}})
    check(getDevice(), layer);
}

TEST_P(KernelTest, LinearReadsEachQuantisedFormat) {
  using enum WeightFormat;
  for (const Layer &layer :
       std::initializer_list<Layer>{{{1, 72, 320}, BF16, Gptq, 128},
                                    {{3, 72, 512}, BF16, Awq, 256},
                                    {.shape = {4, 67, 160},
                                     .type = F16,
                                     .format = GgufQ4,
                                     .plan = "splits=2"},
                                    {{2, 72, 96}, BF16, GgufQ8},
                                    {{5, 40, 133}, F16, Int8, 133}})
    // The CPU device is slow to build Xe's kernels, and a format only packs.
    if (!isXe(getDevice().getDescription().target) || layer.format == Gptq ||
        layer.format == GgufQ8)
      check(getDevice(), layer);
}

TEST_P(KernelTest, LinearReadsFp8WithEachKindOfScale) {
  for (int64_t groupSize : {16, 32, 128})
    check(getDevice(), {{3, 136, 272}, BF16, WeightFormat::Fp8, groupSize});
}

TEST_P(KernelTest, LinearReadsGptqInActivationOrder) {
  check(getDevice(), {.shape = {3, 40, 200},
                      .type = F16,
                      .format = WeightFormat::Gptq,
                      .groupSize = 64,
                      .isOrdered = true});
}

TEST_P(DeviceTest, UnsplitPackedWeightsGiveTheSameBitsInAnyBatch) {
  constexpr int64_t kN = 256, kK = 1024;
  Indices counts = isCuda() ? Indices{300, 16, 8, 1} : Indices{20, 1};
  std::mt19937_64 random(kK);
  OnDevice memory(getDevice());
  Checkpoint checkpoint(random, WeightFormat::Gptq, kN, kK, 128);
  ASSERT_ASSIGN(packed, checkpoint.upload(memory));
  HostArray x(BF16, {counts[0], kK});
  for (int64_t index = 0; index < x.size(); ++index)
    x.set(index, std::lognormal_distribution<>(0, 2)(random) - 3);
  LinearOperands operands{memory.upload(x), packed};
  std::vector<double> whole;
  for (int64_t rows : counts) {
    HostArray y(F32, {rows, kN});
    operands.x.shape[0] = rows;
    operands.y = memory.upload(y);
    ASSERT_ASSIGN(linear,
                  Linear::prepare(getDevice(), operands, {.splits = 1}));
    ASSERT_TRUE(succeeds(linear.run(operands)));
    ASSERT_TRUE(succeeds(memory.download(y)));
    std::vector<double> found = y.getAll();
    if (whole.empty())
      whole = found;
    EXPECT_TRUE(std::equal(found.begin(), found.end(), whole.begin()))
        << linear.getModule().plan;
  }
}

TEST_P(DeviceTest, LinearOverRandomLayers) {
  forEachSeed(isCuda() ? 24 : 1, [&](uint64_t seed) {
    std::mt19937_64 random(seed);
    auto below = [&](int64_t count) {
      return static_cast<int64_t>(random() % count);
    };
    Layer layer{
        {1 + below(2 << below(9)), 8 + 8 * below(40), 32 + 32 * below(24)},
        below(2) == 0 ? F16 : BF16};
    if (int64_t format = below(8); format < 6)
      layer.format = static_cast<WeightFormat>(format);
    if (layer.format < WeightFormat::GgufQ4 ||
        layer.format == WeightFormat::Fp8)
      layer.groupSize = 16 << below(5);
    layer.activation = static_cast<Activation>(below(5));
    layer.hasBias = below(2) == 0;
    layer.isGated = below(3) == 0;
    layer.hasResidual = below(2) == 0;
    layer.isOrdered = layer.format == WeightFormat::Gptq && below(2) == 0;
    check(getDevice(), layer);
  });
}

TEST(PackingTest, KeepsItsStoredOrder) {
  // Column k holds k, so each byte of the words names its column.
  std::array<int8_t, 128> values;
  for (int column = 0; column < 128; ++column)
    values[column] = static_cast<int8_t>(column - 128);
  float scale = 1;
  QuantizedWeights weights{WeightFormat::Int8,
                           View::matrix(values.data(), I8, 1, 128),
                           View::matrix(&scale, F32, 1, 1)};
  std::array<uint32_t, 32> words{};
  uint32_t group = 0;
  ASSERT_ASSIGN(packed, describePacked(weights));
  packed.words.data = words.data();
  packed.groups.data = &group;
  ASSERT_TRUE(succeeds(pack(weights, packed)));
  EXPECT_EQ(group, 0x00803c00U);
  for (uint32_t word = 0; word < 32; ++word)
    EXPECT_EQ(words[word],
              0x09010800U + (word / 8 * 2 + word % 8 * 16) * 0x01010101U);

  scale = 1e6;
  EXPECT_TRUE(fails(pack(weights, packed), ErrorCode::InvalidArgument,
                    {"f16 cannot hold"}));
  scale = 1e-7;
  EXPECT_TRUE(fails(pack(weights, packed), ErrorCode::InvalidArgument,
                    {"too small for f16"}));
  weights.groupSize = 64;
  EXPECT_TRUE(fails(describePacked(weights), ErrorCode::InvalidArgument,
                    {"128 columns do not make 1 groups of 64"}));
}

TEST(PackingTest, NamesWhatIsWrongWithGroupsAndBlocks) {
  std::array<int32_t, 32> indices{};
  QuantizedWeights weights{WeightFormat::Gptq, View::matrix(nullptr, I32, 4, 8),
                           View::matrix(nullptr, F16, 2, 8),
                           View::matrix(nullptr, I32, 2, 1),
                           View::packed(indices.data(), I32, std::array{32L})};
  EXPECT_TRUE(fails(describePacked(weights), ErrorCode::Unsupported,
                    {"group 0 has more than its 16 columns"}));
  std::fill(indices.begin() + 16, indices.end(), 1);
  ASSERT_ASSIGN(inOrder, describePacked(weights));
  EXPECT_FALSE(inOrder.order);
  indices[5] = 2;
  EXPECT_TRUE(fails(describePacked(weights), ErrorCode::InvalidArgument,
                    {"column 5 is in group 2, but there are 2"}));

  weights = {WeightFormat::Fp8, View::matrix(nullptr, F8E4M3, 300, 200),
             View::matrix(nullptr, F32, 2, 3)};
  EXPECT_TRUE(fails(describePacked(weights), ErrorCode::InvalidArgument,
                    {"take 1, 3 or 300 rows of 1 or 2 scales", "are 2x3"}));
}
