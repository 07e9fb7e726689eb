// One engine's view of a matrix product. Product.cpp lists its candidates, and
// ProductCost.cpp gives each a time.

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

/// The choices that are left once the tile shape is made.
struct Variant {
  int splits = 1;
  int clusterSize = 1;
  int clusterAxis = 0;
  int headStart = 0;
  bool pools = false;
  bool operator==(const Variant &) const = default;
};

/// The work of one tile shape at one set of sizes.
struct Grid {
  struct Axis {
    int64_t extent;
    int64_t step;
    int64_t count;
  };
  TileShape tile;
  std::array<Axis, kMaxWorkAxes> axes{};
  int rank = 0;
  /// Of the reduction loop.
  int64_t steps = 1;
  /// 0 if the kernel has no axis of rows that share their weights.
  int64_t rowTiles = 0;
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
  Result<std::vector<TileShape>> getTileShapes(const Lengths &pinned) const;
  /// Completes `plan` but for a Variant.
  Plan fitTile(Plan plan, TileShape tile) const;
  std::vector<Variant> getVariants(const Plan &plan, TileShape tile) const;
  Grid getGrid(const Plan &plan, TileShape tile, const Sizes &sizes) const;
  Estimate estimate(const Grid &grid, const Variant &variant) const;

private:
  /// The operands' rows that one workgroup asks the copy engine for in a step.
  struct Copies {
    double rows = 0;
    /// Those out of bounds, in the last tile along the worse axis.
    double missingRows = 0;
    /// The tiles along that axis.
    double tileCount = 1;
  };

  bool suitsRing(const Grid &grid) const;
  Copies getCopies(const Grid &grid, const Variant &variant) const;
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
  /// Workgroups on one compute unit. Unpacking needs the warps of several.
  int64_t countResidents(TileShape tile) const {
    return product.packedBits == 0 || !engine.hasRing
               ? 1
               : std::clamp<int64_t>(128 / tile.m / product.count, 1,
                                     tile.n > engine.groupRows ? 2 : 4);
  }
  /// Whether the compiler multiplies the transposes, as (B^T A^T)^T.
  bool isSwapped(TileShape tile) const {
    return engine.groupRows > 0 && tile.n % engine.groupRows == 0 &&
           tile.m % 8 == 0 &&
           (tile.m % engine.groupRows != 0 || product.packedBits > 0 || problem.options.leastRows > 0);
  }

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
