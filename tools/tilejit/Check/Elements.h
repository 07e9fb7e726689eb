// Filling and judging packed elements of any type.

#ifndef TILEJIT_TOOLS_CHECK_ELEMENTS_H
#define TILEJIT_TOOLS_CHECK_ELEMENTS_H

#include "tilejit/View.h"

#include <functional>
#include <optional>
#include <vector>

namespace tilejit {

/// Repeated, this is a NaN of every float type.
inline constexpr std::byte kNaNByte{0xff};

/// Floats are normally distributed. Integers are from 0 to 15, so that they may
/// serve as coordinates.
class RandomElements {
public:
  RandomElements(DataType type, uint64_t seed);
  void fill(std::span<std::byte> bytes);

private:
  DataType type;
  std::vector<std::byte> pool;
  uint64_t state;
};

/// The index of the first infinity or NaN.
std::optional<int64_t> findNonFinite(DataType type,
                                     std::span<const std::byte> bytes);

/// The most that the largest error may be, over the largest value.
double getTolerance(DataType outputType);

/// The largest error over the largest value, or a failure if that is above
/// `tolerance`. What is not finite must be so in the same way on both sides.
/// `locate` gives an element's coordinates, for the message.
Result<double>
compareElements(std::span<const double> found, std::span<const double> expected,
                double tolerance,
                const std::function<std::vector<int64_t>(int64_t)> &locate);

} // namespace tilejit

#endif // TILEJIT_TOOLS_CHECK_ELEMENTS_H
