#include "Support/Errors.h"
#include "tilejit/View.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

using namespace tilejit;

namespace {

struct Format {
  std::string_view name;
  int bytes;
  /// 0 for an integer.
  int fractionBits = 0;
  /// The encoding of the largest finite value.
  uint32_t largest = 0;
  bool hasInfinity = true;

  int getSignBit() const { return 8 * bytes - 1; }
  int getBias() const { return (1 << (getSignBit() - fractionBits - 1)) - 1; }
};

constexpr std::array<Format, 10> kFormats{{{"i8", 1},
                                           {"i16", 2},
                                           {"i32", 4},
                                           {"i64", 8},
                                           {"f8E4M3FN", 1, 3, 0x7e, false},
                                           {"f8E5M2", 1, 2, 0x7b},
                                           {"f16", 2, 10, 0x7bff},
                                           {"bf16", 2, 7, 0x7f7f},
                                           {"f32", 4, 23},
                                           {"f64", 8, 52}}};

} // namespace

static const Format &getFormat(DataType type) {
  return kFormats[static_cast<size_t>(type)];
}

int64_t tilejit::getByteWidth(DataType type) { return getFormat(type).bytes; }
bool tilejit::isFloat(DataType type) {
  return getFormat(type).fractionBits != 0;
}
std::string_view tilejit::getName(DataType type) {
  return getFormat(type).name;
}

Result<DataType> tilejit::parseDataType(std::string_view name) {
  std::string known;
  for (size_t index = 0; index < kFormats.size(); ++index) {
    if (kFormats[index].name == name)
      return static_cast<DataType>(index);
    known += fmt::format("{}{}", index == 0 ? "" : ", ", kFormats[index].name);
  }
  return invalidArgument("unknown element type '{}'; expected one of {}", name,
                         known);
}

static double decodeSmallFloat(const Format &format, uint32_t bits) {
  uint32_t magnitude = bits & ((1U << format.getSignBit()) - 1);
  double sign = magnitude == bits ? 1 : -1;
  if (magnitude > format.largest)
    return format.hasInfinity && magnitude == format.largest + 1
               ? sign * std::numeric_limits<double>::infinity()
               : std::numeric_limits<double>::quiet_NaN();
  // Subnormals share the exponent of the first normal binade.
  int exponent = std::max<int>(1, magnitude >> format.fractionBits);
  uint32_t significand = magnitude - ((exponent - 1) << format.fractionBits);
  return sign * std::ldexp(significand,
                           exponent - format.getBias() - format.fractionBits);
}

static uint32_t encodeSmallFloat(const Format &format, double value) {
  uint32_t signMask = 1U << format.getSignBit();
  if (std::isnan(value))
    return signMask - 1;
  int least = 1 - format.getBias();
  int exponent = std::clamp(std::ilogb(value), least, format.getBias() + 2);
  double significand = std::nearbyint(
      std::ldexp(std::abs(value), format.fractionBits - exponent));
  // A significand that rounds up to the next binade carries into the exponent.
  double magnitude =
      std::ldexp(exponent - least, format.fractionBits) + significand;
  double limit = format.bytes == 1 ? format.largest : format.largest + 1;
  return static_cast<uint32_t>(std::min(magnitude, limit)) |
         (std::signbit(value) ? signMask : 0);
}

static int64_t saturate(double value, int bytes) {
  int64_t largest = std::numeric_limits<int64_t>::max() >> (64 - 8 * bytes);
  double bound = std::ldexp(1, 8 * bytes - 1);
  if (std::isnan(value))
    return 0;
  return value >= bound ? largest
                        : static_cast<int64_t>(std::max(value, -bound));
}

double tilejit::loadElement(DataType type, const void *data, int64_t index) {
  const Format &format = getFormat(type);
  uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const char *>(data) + index * format.bytes,
              format.bytes);
  if (type == DataType::F64)
    return std::bit_cast<double>(bits);
  if (type == DataType::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (isFloat(type))
    return decodeSmallFloat(format, bits);
  int unused = 64 - 8 * format.bytes;
  return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

void tilejit::storeElement(DataType type, void *data, int64_t index,
                           double value) {
  const Format &format = getFormat(type);
  uint64_t bits = 0;
  if (type == DataType::F64)
    bits = std::bit_cast<uint64_t>(value);
  else if (type == DataType::F32)
    bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  else if (isFloat(type))
    bits = encodeSmallFloat(format, value);
  else
    bits = saturate(value, format.bytes);
  std::memcpy(static_cast<char *>(data) + index * format.bytes, &bits,
              format.bytes);
}
