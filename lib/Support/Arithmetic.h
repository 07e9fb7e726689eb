#ifndef TILEJIT_SUPPORT_ARITHMETIC_H
#define TILEJIT_SUPPORT_ARITHMETIC_H

#include <cstdint>
#include <functional>
#include <numeric>
#include <span>

namespace tilejit {

/// For a numerator of at least 0 and a positive denominator.
constexpr int64_t ceilDiv(int64_t numerator, int64_t denominator) {
  return numerator / denominator + (numerator % denominator != 0 ? 1 : 0);
}

constexpr int64_t roundUp(int64_t value, int64_t multiple) {
  return ceilDiv(value, multiple) * multiple;
}

inline int64_t product(std::span<const int64_t> factors) {
  return std::accumulate(factors.begin(), factors.end(), int64_t{1},
                         std::multiplies<>());
}

} // namespace tilejit

#endif // TILEJIT_SUPPORT_ARITHMETIC_H
