#include "Check/Elements.h"

#include "Support/Errors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fmt/ranges.h>
#include <limits>
#include <random>

using namespace tilejit;

/// Encoding a value costs far more than copying one, so elements are drawn
/// from a pool that fits the first-level cache.
static constexpr int64_t kPoolSize = 4096;
static constexpr int64_t kIntegerLimit = 16;
static constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Calls `body` with an unsigned integer as wide as `type`.
template <typename Body>
static auto withBits(DataType type, Body body) {
  switch (getByteWidth(type)) {
  case 1:
    return body(uint8_t{});
  case 2:
    return body(uint16_t{});
  case 4:
    return body(uint32_t{});
  default:
    return body(uint64_t{});
  }
}

RandomElements::RandomElements(DataType type, uint64_t seed)
    : type(type), pool(kPoolSize * getByteWidth(type)) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  double value = 0;
  for (int64_t index = 0; index < kPoolSize; ++index) {
    // In pairs of opposite sign: any mean would dominate a deep sum.
    value = index % 2 == 0 ? normal(engine) : -value;
    storeElement(type, pool.data(), index,
                 isFloat(type) ? value : index % kIntegerLimit);
  }
  state = engine();
}

void RandomElements::fill(std::span<std::byte> bytes) {
  // The lambda has copies, since a store of bytes might change any member.
  state = withBits(type, [bytes, values = pool.data(),
                          next = state]<typename Bits>(Bits) mutable {
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Bits)) {
      // Knuth's 64-bit congruential generator, whose high bits are good.
      next = next * 6364136223846793005U + 1442695040888963407U;
      std::memcpy(&bytes[offset],
                  values + (next >> 48) % kPoolSize * sizeof(Bits),
                  sizeof(Bits));
    }
    return next;
  });
}

/// A quick test for the bits of an infinity, for floats wider than fp8.
static bool holdsNonFinite(DataType type, std::span<const std::byte> bytes) {
  return withBits(type, [&]<typename Bits>(Bits infinity) {
    storeElement(type, &infinity, 0, kInfinity);
    // No early exit, so that the loop vectorises.
    Bits found = 0;
    for (size_t index = 0; index < bytes.size() / sizeof(Bits); ++index) {
      Bits bits;
      std::memcpy(&bits, bytes.data() + index * sizeof(Bits), sizeof(Bits));
      found |= (bits & infinity) == infinity;
    }
    return found != 0;
  });
}

std::optional<int64_t>
tilejit::findNonFinite(DataType type, std::span<const std::byte> bytes) {
  if (!isFloat(type) ||
      (getByteWidth(type) > 1 && !holdsNonFinite(type, bytes)))
    return std::nullopt;
  int64_t count = std::ssize(bytes) / getByteWidth(type);
  for (int64_t index = 0; index < count; ++index)
    if (!std::isfinite(loadElement(type, bytes.data(), index)))
      return index;
  return std::nullopt;
}

double tilejit::getTolerance(DataType outputType) {
  switch (outputType) {
  case DataType::F8E5M2:
    return 0.25;
  case DataType::F8E4M3:
    return 0.125;
  case DataType::BF16:
    return 1e-2;
  case DataType::F16:
    return 2e-3;
  default:
    return isFloat(outputType) ? 1e-5 : 0;
  }
}

static double getDistance(double found, double expected) {
  if (found == expected || (std::isnan(found) && std::isnan(expected)))
    return 0;
  double distance = std::abs(found - expected);
  return std::isnan(distance) ? kInfinity : distance;
}

Result<double> tilejit::compareElements(
    std::span<const double> found, std::span<const double> expected,
    double tolerance,
    const std::function<std::vector<int64_t>(int64_t)> &locate) {
  double largestValue = std::numeric_limits<double>::min();
  double largestError = 0;
  size_t worst = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    if (std::isfinite(expected[index]))
      largestValue = std::max(largestValue, std::abs(expected[index]));
    double error = getDistance(found[index], expected[index]);
    if (error > largestError) {
      largestError = error;
      worst = index;
    }
  }
  double error = largestError / largestValue;
  if (error <= tolerance)
    return error;
  return makeError(ErrorCode::Internal,
                   "element {} is {:.8g}, not {:.8g}: an error of {:.2e} of "
                   "the largest value, where {:.2e} is allowed",
                   locate(worst), found[worst], expected[worst], error,
                   tolerance);
}
