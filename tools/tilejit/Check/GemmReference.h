// What it means for a matrix product to be right.

#ifndef TILEJIT_TOOLS_CHECK_GEMMREFERENCE_H
#define TILEJIT_TOOLS_CHECK_GEMMREFERENCE_H

#include "Check/Elements.h"
#include "Check/HostMatrix.h"

namespace tilejit {

/// alpha * A B + beta * C in f64, from the same rounded inputs.
class GemmReference {
public:
  enum class Coverage : uint8_t {
    Whole,
    /// Rows and columns spread over the result, with the first and the last:
    /// as many as take about a tenth of a second.
    Sample,
  };

  /// `c` is not read when `beta` is 0.
  GemmReference(const HostMatrix &a, const HostMatrix &b, const HostMatrix &c,
                double alpha, double beta, Coverage coverage);

  /// The largest error over the largest value. Fails if that is above
  /// `tolerance`, or if HostMatrix::checkWritten does.
  Result<double> check(const HostMatrix &result, double tolerance) const;

private:
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
  /// Row-major, over `rows` and `columns`.
  std::vector<double> values;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_CHECK_GEMMREFERENCE_H
