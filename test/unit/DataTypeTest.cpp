#include "Refusal.h"
#include "tilejit/View.h"

#include <cmath>
#include <limits>

using namespace tilejit;
using namespace tilejit::test;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

static uint64_t encode(DataType type, double value) {
  uint64_t bits = 0;
  storeElement(type, &bits, 0, value);
  return bits;
}

static double decode(DataType type, uint64_t bits) {
  return loadElement(type, &bits, 0);
}

namespace {

struct SmallFloat {
  DataType type;
  int exponentBits;
  int fractionBits;
  double largest;

  uint64_t getSign() const { return 1U << (exponentBits + fractionBits); }
  /// By the textbook formula, as if no exponent were reserved.
  double getValue(uint64_t bits) const {
    int exponent = static_cast<int>(bits >> fractionBits);
    double fraction =
        static_cast<double>(bits % (1U << fractionBits)) / (1 << fractionBits);
    int bias = (1 << (exponentBits - 1)) - 1;
    return exponent == 0 ? fraction * std::pow(2, 1 - bias)
                         : (1 + fraction) * std::pow(2, exponent - bias);
  }
};

constexpr std::array<SmallFloat, 4> kSmallFloats{
    {{DataType::F8E4M3, 4, 3, 448},
     {DataType::F8E5M2, 5, 2, 57344},
     {DataType::F16, 5, 10, 65504},
     {DataType::BF16, 8, 7, 0x1.fep127}}};

} // namespace

TEST(DataType, ReadsEverySmallFloat) {
  for (const SmallFloat &format : kSmallFloats) {
    SCOPED_TRACE(getName(format.type));
    for (uint64_t bits = 0; bits < format.getSign(); ++bits) {
      double positive = decode(format.type, bits);
      double negative = decode(format.type, bits | format.getSign());
      double expected = format.getValue(bits);
      if (expected > format.largest &&
          bits % (1U << format.fractionBits) != 0) {
        ASSERT_TRUE(std::isnan(positive) && std::isnan(negative)) << bits;
        continue;
      }
      ASSERT_EQ(positive, expected > format.largest ? kInfinity : expected);
      ASSERT_EQ(negative, -positive);
      ASSERT_TRUE(std::signbit(negative) && !std::signbit(positive));
    }
  }
}

// The doubles beside each tie would show a first rounding to f32.
TEST(DataType, RoundsBetweenAllNeighboursToTheNearestEven) {
  for (const SmallFloat &format : kSmallFloats) {
    SCOPED_TRACE(getName(format.type));
    for (uint64_t bits = 0; format.getValue(bits) < format.largest; ++bits) {
      double tie = (format.getValue(bits) + format.getValue(bits + 1)) / 2;
      for (auto [value, expected] :
           {std::pair(format.getValue(bits), bits),
            std::pair(std::nextafter(tie, 0), bits),
            std::pair(tie, bits + bits % 2),
            std::pair(std::nextafter(tie, kInfinity), bits + 1)}) {
        ASSERT_EQ(encode(format.type, value), expected) << value;
        ASSERT_EQ(encode(format.type, -value), expected | format.getSign());
      }
    }
  }
}

TEST(DataType, Fp8SaturatesAndWiderFloatsOverflow) {
  for (const SmallFloat &format : kSmallFloats) {
    SCOPED_TRACE(getName(format.type));
    auto round = [&](double value) {
      return decode(format.type, encode(format.type, value));
    };
    double limit = getByteWidth(format.type) == 1 ? format.largest : kInfinity;
    double tie = (format.largest +
                  format.getValue(encode(format.type, format.largest) + 1)) /
                 2;
    EXPECT_EQ(round(std::nextafter(tie, 0)), format.largest);
    for (double value : {tie, 2 * tie, 1e300, kInfinity}) {
      EXPECT_EQ(round(value), limit);
      EXPECT_EQ(round(-value), -limit);
    }
    EXPECT_EQ(round(std::numeric_limits<double>::denorm_min()), 0);
    EXPECT_TRUE(std::isnan(round(std::nan(""))));
  }
}

TEST(DataType, WideFloats) {
  EXPECT_EQ(encode(DataType::F32, 1 + 0x1p-24), 0x3f800000U);
  EXPECT_EQ(encode(DataType::F32, 1 + 0x3p-24), 0x3f800002U);
  EXPECT_EQ(decode(DataType::F32, 0xbfc00000), -1.5);
  EXPECT_EQ(encode(DataType::F64, 0.1), 0x3fb999999999999aU);
  EXPECT_EQ(decode(DataType::F64, 0x3fb999999999999a), 0.1);
}

template <typename Integer>
static void checkInteger(DataType type) {
  using Limits = std::numeric_limits<Integer>;
  double bound = -static_cast<double>(Limits::min());
  for (auto [value, expected] :
       std::vector<std::pair<double, Integer>>{{2.9, 2},
                                               {-2.9, -2},
                                               {std::nan(""), 0},
                                               {bound, Limits::max()},
                                               {kInfinity, Limits::max()},
                                               {-bound, Limits::min()},
                                               {-kInfinity, Limits::min()}}) {
    std::array<Integer, 3> array{7, 7, 7};
    storeElement(type, array.data(), 1, value);
    EXPECT_EQ(array, (std::array<Integer, 3>{7, expected, 7})) << value;
    EXPECT_EQ(loadElement(type, array.data(), 1),
              static_cast<double>(expected));
  }
}

TEST(DataType, IntegersTruncateAndSaturate) {
  checkInteger<int8_t>(DataType::I8);
  checkInteger<int16_t>(DataType::I16);
  checkInteger<int32_t>(DataType::I32);
  checkInteger<int64_t>(DataType::I64);
}

TEST(DataType, Names) {
  for (std::string_view name : {"i8", "i16", "i32", "i64", "f8E4M3FN", "f8E5M2",
                                "f16", "bf16", "f32", "f64"}) {
    DataType type = unwrap(parseDataType(name));
    EXPECT_EQ(getName(type), name);
    EXPECT_EQ(isFloat(type), !name.starts_with('i'));
  }
  EXPECT_TRUE(isRefused(parseDataType("half"), "'half'; expected one of i8,"));
}
