#include "Layout/Blocked.h"

#include "Layout/MixedRadix.h"

#include <algorithm>
#include <ranges>

using namespace tilejit;

namespace {

/// Deals out the digits of a shape, from the least significant of each axis.
class Dealer {
public:
  Dealer(Indices shape, Workgroup workgroup)
      : left(std::move(shape)),
        threadsLeft{workgroup.subgroups, workgroup.subgroupSize} {}

  /// Gives `owner` what it can take of `axis`, up to a divisor of `most`.
  int64_t deal(int axis, int owner, int64_t most = 0) {
    int64_t radix = std::gcd(left[axis], most);
    if (owner != Digit::kRegister) {
      radix = std::gcd(radix, threadsLeft[owner]);
      threadsLeft[owner] /= radix;
    }
    left[axis] /= radix;
    add(axis, radix, owner);
    return radix;
  }

  /// What each of `owner` would get of the rest of `axis`.
  int64_t getShare(int axis, int owner) const {
    return left[axis] / std::gcd(left[axis], threadsLeft[owner]);
  }

  Distribution finish() {
    int rank = static_cast<int>(left.size());
    for (int axis = rank; axis-- > 0;)
      deal(axis, Digit::kRegister);
    for (int owner : {kLaneOwner, kSubgroupOwner})
      add(Digit::kReplica, threadsLeft[owner], owner);
    std::reverse(digits.begin(), digits.end());
    return *Distribution::fromDigits(rank, 2, digits);
  }

private:
  void add(int axis, int64_t radix, int owner) {
    if (radix > 1)
      digits.push_back({axis, radix, owner, std::ssize(digits)});
  }

  Indices left;
  Indices threadsLeft;
  std::vector<Digit> digits;
};

} // namespace

Distribution tilejit::getCoalesced(const Indices &shape, int fastAxis,
                                   int64_t run, Workgroup workgroup) {
  Dealer dealer(shape, workgroup);
  if (shape.empty())
    return dealer.finish();
  // Shorter runs are better than idle threads.
  int64_t threads = std::gcd(product(shape), workgroup.getThreadCount());
  dealer.deal(fastAxis, Digit::kRegister,
              std::gcd(run, product(shape) / threads));
  dealer.deal(fastAxis, kLaneOwner);
  for (int owner : {kLaneOwner, kSubgroupOwner})
    for (int axis = static_cast<int>(shape.size()); axis-- > 0;)
      if (axis != fastAxis)
        dealer.deal(axis, owner);
  // Each subgroup gets one stretch of the axis, so few sectors are shared.
  dealer.deal(fastAxis, Digit::kRegister,
              dealer.getShare(fastAxis, kSubgroupOwner));
  dealer.deal(fastAxis, kSubgroupOwner);
  return dealer.finish();
}

Distribution tilejit::getSquare(const Indices &shape, Workgroup workgroup) {
  int64_t threads = workgroup.getThreadCount();
  Indices best{1, 1};
  auto getCost = [&](const Indices &grid) {
    return std::pair(-product(grid), shape[0] / grid[0] + shape[1] / grid[1]);
  };
  for (int64_t across = 1; across <= threads; ++across) {
    if (threads % across != 0 || shape[1] % across != 0)
      continue;
    Indices grid{std::gcd(threads / across, shape[0]), across};
    if (getCost(grid) <= getCost(best))
      best = grid;
  }
  constexpr int64_t kRun = 4; // One 16-byte read of f32.
  Dealer dealer(shape, workgroup);
  for (int axis : {1, 0}) {
    dealer.deal(axis, Digit::kRegister,
                std::gcd(kRun, shape[axis] / best[axis]));
    int64_t lanes = dealer.deal(axis, kLaneOwner, best[axis]);
    dealer.deal(axis, kSubgroupOwner, best[axis] / lanes);
  }
  return dealer.finish();
}

int tilejit::getFastAxis(const Distribution &distribution) {
  int axis = distribution.getRank() - 1;
  for (const Digit &digit : distribution.getDigits()) {
    if (digit.isReplica() || digit.radix == 1 || digit.ownerStride > 1)
      continue;
    if (!digit.isRegister())
      axis = digit.axis;
    else if (digit.axisStride == 1)
      return digit.axis;
  }
  return axis;
}

int64_t tilejit::getSubgroupRun(const Distribution &distribution, int axis,
                                int64_t subgroupSize) {
  int64_t run = 1;
  for (const Digit &digit : std::views::reverse(distribution.getDigits())) {
    if (digit.axis != axis)
      continue;
    int64_t inside = digit.radix;
    if (!digit.isRegister())
      inside = subgroupSize % digit.ownerStride == 0
                   ? std::gcd(inside, subgroupSize / digit.ownerStride)
                   : 1;
    run *= inside;
    if (inside != digit.radix)
      break;
  }
  return run;
}

int64_t tilejit::getThreadRun(const Distribution &distribution, int axis) {
  return getSubgroupRun(distribution, axis, 1);
}

std::vector<Indices> tilejit::groupRuns(const Distribution &distribution,
                                        int axis, int64_t maxWidth) {
  bool hasAxis = axis >= 0 && axis < distribution.getRank();
  int64_t width =
      hasAxis ? std::gcd(getThreadRun(distribution, axis), maxWidth) : 1;
  std::vector<std::pair<Indices, int64_t>> sorted;
  for (int64_t reg = 0, end = distribution.getRegisterCount(); reg < end;
       ++reg) {
    Indices key = distribution.getCoordinates(0, reg);
    if (hasAxis)
      std::rotate(key.begin() + axis, key.begin() + axis + 1, key.end());
    sorted.emplace_back(std::move(key), reg);
  }
  std::sort(sorted.begin(), sorted.end());
  std::vector<Indices> runs(sorted.size() / width);
  for (size_t index = 0; index < sorted.size(); ++index)
    runs[index / width].push_back(sorted[index].second);
  return runs;
}
