// One engine's view of a matrix product. Product.cpp lists its candidates, and
// ProductCost.cpp and RingCost.cpp give each a time.

#ifndef TILEJIT_PLAN_PRODUCT_H
#define TILEJIT_PLAN_PRODUCT_H

#include "Plan/Planner.h"

#include <algorithm>

namespace tilejit {

/// One way to multiply, and the tiles that suit it.
struct Engine {
  /// What does the work, for a plan's reasons.
  std::string_view name;
  std::vector<int> rows;
  std::vector<int> columns;
  int depth;
  /// The largest result tile that fits the registers.
  int64_t mostElements;
  /// A subgroup's usual share of the result tile.
  int64_t elementsPerSubgroup;
  /// Multiply-adds of one compute unit.
  double productsPerClock;
  /// The rows of one instruction when subgroups multiply in fours, else 0.
  int groupRows = 0;
  /// Whether a copy engine fills a ring of stages.
  bool hasRing = false;
  /// Whether it is Xe's DPAS, and whether blocks load its operands.
  bool isDpas = false;
  bool hasBlocks = false;

  bool loadsTiles() const { return hasRing || hasBlocks; }
};

/// A tile shape, and what decides how it is laid out.
struct Tiling {
  TileShape tile;
  int leastRows = 0;
  /// The workgroups for which a compute unit's shared memory has room.
  int residents = 1;
};

/// The choices that are left once the tiling is made.
struct Variant {
  int splits = 1;
  int clusterSize = 1;
  int clusterAxis = 0;
  int headStart = 0;
  bool pools = false;
  int relay = 0;
  bool operator==(const Variant &) const = default;
};

/// The work of one tiling at one set of sizes.
struct Grid {
  struct Axis {
    int64_t extent;
    int64_t step;
    int64_t count;
  };
  Tiling tiling;
  /// With the height that a launch would choose.
  TileShape tile;
  int stages = 1;
  std::array<Axis, kMaxWorkAxes> axes{};
  int rank = 0;
  /// Of the reduction loop.
  int64_t steps = 1;
  /// Of the operands that are realigned.
  double copiedBytes = 0;
  /// A tile that does not fit is a last resort; the compiler refuses it.
  bool fits = true;
  /// The head start that suits it.
  int headStart = 0;
};

/// In clocks. Computing and reading overlap, so the parts exceed the total.
struct Estimate {
  bool isUnfit = true;
  double total = 0;
  double computing = 0;
  double reading = 0;
  double merging = 0;
  double realigning = 0;

  bool operator<(const Estimate &other) const {
    return std::pair(isUnfit, total) < std::pair(other.isUnfit, other.total);
  }
};

class ProductPlanner {
public:
  ProductPlanner(const Problem &problem, const ProductSummary &given,
                 int64_t sharedBytes, bool realigns);

  const Engine &getEngine() const { return engine; }
  /// The parameters that are copied first.
  const std::vector<int> &getRealigned() const { return realigned; }
  Result<std::vector<Tiling>> getTilings(const Lengths &pinned) const;
  /// Completes `plan` but for a Variant.
  Plan fitTile(Plan plan, const Tiling &tiling) const;
  std::vector<Variant> getVariants(const Plan &plan,
                                   const Tiling &tiling) const;
  Grid getGrid(const Plan &plan, const Tiling &tiling,
               const Sizes &sizes) const;
  /// Whether it splits work that fills the device already, or relays one wave.
  bool isFutile(const Grid &grid, const Variant &variant) const {
    double waves =
        countWorkers(grid, variant) / problem.device.wholeComputeUnits;
    return (variant.splits > 1 && !problem.options.splits &&
            waves > 4 * grid.tiling.residents) ||
           (variant.relay > 0 && !problem.options.relay && waves <= 1);
  }
  Estimate estimate(Grid grid, const Variant &variant) const;

private:
  Result<std::vector<TileShape>> getTileShapes(const Lengths &pinned) const;
  /// Whether `tile.m`, `tile.n` or `tile.k` is the planner's to choose.
  bool isOpen(const TileLength &length, const Lengths &pinned) const {
    return !problem.options.tile && length.isFree() &&
           !pinned.contains(length.parameter);
  }
  int chooseSubgroups(const Tiling &tiling) const;
  int chooseStages(const Tiling &tiling, int subgroups) const;
  bool suitsRing(const Grid &grid) const;
  /// Along the axis of rows that share their weights; 0 if there is none.
  int64_t countRowTiles(const Grid &grid) const {
    return product.sharedAlong[1] < 0 ? 0
                                      : grid.axes[product.sharedAlong[1]].count;
  }
  int64_t getStageBytes(TileShape tile) const {
    return tile.m * operandBytes * tile.k *
               (product.sharesLeft ? 1 : product.count) +
           getRightBytes(tile) * product.count;
  }
  int64_t getRightBytes(TileShape tile) const {
    int64_t elements = int64_t{tile.n} * tile.k;
    return product.packedBits == 0 || !engine.hasRing
               ? elements * operandBytes
               : elements * product.packedBits / 8 +
                     elements / product.groupSize * 4;
  }
  /// Whether the compiler multiplies the transposes, as (B^T A^T)^T.
  bool isSwapped(const Tiling &tiling) const {
    TileShape tile = tiling.tile;
    return engine.groupRows > 0 && tile.n % engine.groupRows == 0 &&
           tile.m % 8 == 0 &&
           (tile.m % engine.groupRows != 0 || product.packedBits > 0 ||
            tiling.leastRows > 0);
  }

  // ProductCost.cpp
  double countWorkers(const Grid &grid, const Variant &variant) const;
  /// That one compute unit reads from memory, if each operand is read once.
  double getReadBytes(const Grid &grid) const;
  Estimate estimateWithoutRing(const Grid &grid, const Variant &variant) const;

  // RingCost.cpp
  double getRingStep(const Grid &grid, const Variant &variant,
                     double waves) const;
  Estimate estimateRing(const Grid &grid, const Variant &variant) const;

  const Problem &problem;
  /// As it is once its operands are realigned.
  ProductSummary product;
  std::vector<int> realigned;
  int64_t sharedBytes;
  int64_t operandBytes;
  Engine engine;
};

} // namespace tilejit

#endif // TILEJIT_PLAN_PRODUCT_H
