#include "Check/GemmReference.h"

#include "Support/Errors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

using namespace tilejit;

/// The multiplications that a sample may cost.
static constexpr double kSampleProducts = 1 << 27;

/// One index from each of at most `limit` equal parts of `extent`. They fall
/// at random within the parts, so as not to meet every tile in the same place.
static std::vector<int64_t> spread(int64_t extent, int64_t limit) {
  int64_t count = std::min(extent, limit);
  std::minstd_rand engine;
  std::vector<int64_t> indices;
  for (int64_t part = 0; part < count; ++part) {
    int64_t begin = part * extent / count;
    int64_t end = (part + 1) * extent / count;
    indices.push_back(begin + static_cast<int64_t>(engine()) % (end - begin));
  }
  if (count > 0) {
    indices.front() = 0;
    indices.back() = extent - 1;
  }
  return indices;
}

GemmReference::GemmReference(const HostMatrix &a, const HostMatrix &b,
                             const HostMatrix &c, double alpha, double beta,
                             Coverage coverage) {
  int64_t depth = a.getColumns();
  int64_t limit =
      coverage == Coverage::Whole
          ? std::numeric_limits<int64_t>::max()
          : 2 + std::llround(std::sqrt(kSampleProducts / (depth + 1)));
  rows = spread(a.getRows(), limit);
  columns = spread(b.getColumns(), limit);
  values.resize(rows.size() * columns.size());

  // A sum of outer products decodes each input once.
  std::vector<double> rowOfB(columns.size());
  for (int64_t k = 0; k < depth; ++k) {
    std::ranges::transform(columns, rowOfB.begin(),
                           [&](int64_t column) { return b.get(k, column); });
    double *sum = values.data();
    for (int64_t row : rows) {
      double left = a.get(row, k);
      for (double right : rowOfB)
        *sum++ += left * right;
    }
  }

  double *value = values.data();
  for (int64_t row : rows)
    for (int64_t column : columns) {
      *value = alpha * *value + (beta == 0 ? 0 : beta * c.get(row, column));
      ++value;
    }
}

Result<double> GemmReference::check(const HostMatrix &result,
                                    double tolerance) const {
  TILEJIT_TRY(result.checkWritten());
  std::vector<double> found;
  for (int64_t row : rows)
    for (int64_t column : columns)
      found.push_back(result.get(row, column));
  return compareElements(found, values, tolerance, [&](int64_t index) {
    return std::vector{rows[index / columns.size()],
                       columns[index % columns.size()]};
  });
}
