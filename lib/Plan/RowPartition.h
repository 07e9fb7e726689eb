#ifndef TILEJIT_PLAN_ROWPARTITION_H
#define TILEJIT_PLAN_ROWPARTITION_H

#include "Support/Arithmetic.h"
#include "tilejit/Kernel.h"

#include <algorithm>

namespace tilejit {

/// The share of `rows` that sub-device `index` of `count` takes, cut at
/// multiples of `align`. The last shares may be short or empty.
inline RowRange getRowShare(int64_t rows, int64_t align, int64_t count,
                            int64_t index) {
  int64_t share = ceilDiv(ceilDiv(rows, align), count) * align;
  return {std::min(rows, index * share), std::min(rows, (index + 1) * share)};
}

} // namespace tilejit

#endif // TILEJIT_PLAN_ROWPARTITION_H
