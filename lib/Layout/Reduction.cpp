#include "Layout/Reduction.h"

#include <bit>

using namespace tilejit;

int64_t Reduction::getSharedCount() const {
  int64_t count = 1;
  for (const Digit &digit : sharedDigits)
    count *= digit.radix;
  return count;
}

Reduction tilejit::planReduction(const Distribution &source, int axis,
                                 int64_t subgroupSize) {
  Reduction reduction;
  for (Digit digit : source.getDigits()) {
    if (digit.axis != axis || digit.isRegister())
      continue;
    // Flipping a bit of the lane changes this digit alone only when the digits
    // below it fill whole bits.
    while (digit.radix % 2 == 0 && digit.ownerStride < subgroupSize &&
           std::has_single_bit(static_cast<uint64_t>(digit.ownerStride))) {
      reduction.laneMasks.push_back(digit.ownerStride);
      digit.ownerStride *= 2;
      digit.radix /= 2;
    }
    if (digit.radix > 1)
      reduction.sharedDigits.push_back(digit);
  }
  return reduction;
}
