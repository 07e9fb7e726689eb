#include "Plan/Plan.h"
#include "Support/Arithmetic.h"

#include <algorithm>
#include <cmath>

using namespace tilejit;

/// A tile's loads take as long as multiplying this many more rows.
constexpr int64_t kOverheadRows = 36;
/// A lower tile waits for its loads, and is no quicker.
constexpr int64_t kLeastBusyRows = 88;
/// At the power limit, the others run faster by this share of an idle unit.
constexpr double kIdleGain = 0.3;

int64_t tilejit::chooseRowStep(int64_t rows, double across, int64_t workers,
                               int64_t least, int64_t most) {
  double share = across / static_cast<double>(std::max<int64_t>(workers, 1));
  int64_t best = most;
  double bestTime = INFINITY;
  for (int64_t step = most; step >= least; step -= kRowGrain) {
    int64_t count = std::max<int64_t>(ceilDiv(rows, step), 1);
    step = std::max(roundUp(ceilDiv(rows, count), kRowGrain), least);
    double waves = static_cast<double>(count) * share;
    double time =
        std::lerp(std::ceil(waves - 1e-9), waves, kIdleGain) *
        static_cast<double>(std::max(step, kLeastBusyRows) + kOverheadRows);
    if (time < bestTime)
      std::tie(best, bestTime) = std::pair(step, time);
    if (step <= kLeastBusyRows)
      break;
  }
  return best;
}
