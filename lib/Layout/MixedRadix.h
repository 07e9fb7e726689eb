#ifndef TILEJIT_LAYOUT_MIXEDRADIX_H
#define TILEJIT_LAYOUT_MIXEDRADIX_H

#include "Support/Arithmetic.h"
#include "tilejit/Distribution.h"

namespace tilejit {

/// The digits of `number`, most significant first.
inline Indices delinearize(int64_t number, std::span<const int64_t> radices) {
  Indices digits(radices.size());
  for (size_t place = radices.size(); place-- > 0;) {
    digits[place] = number % radices[place];
    number /= radices[place];
  }
  return digits;
}

inline int64_t linearize(std::span<const int64_t> digits,
                         std::span<const int64_t> radices) {
  int64_t number = 0;
  for (size_t place = 0; place < radices.size(); ++place)
    number = number * radices[place] + digits[place];
  return number;
}

/// The place value of each digit: the strides of a row-major array.
inline Indices getPlaceValues(std::span<const int64_t> radices) {
  Indices values(radices.size());
  for (size_t place = 0; place < radices.size(); ++place)
    values[place] = product(radices.subspan(place + 1));
  return values;
}

inline int64_t dot(std::span<const int64_t> left,
                   std::span<const int64_t> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(),
                            int64_t{0});
}

} // namespace tilejit

#endif // TILEJIT_LAYOUT_MIXEDRADIX_H
