// All that the planner knows of a kernel.

#ifndef TILEJIT_PLAN_KERNELSUMMARY_H
#define TILEJIT_PLAN_KERNELSUMMARY_H

#include "Plan/Signature.h"

#include <map>
#include <optional>

namespace tilejit {

using Lengths = std::map<std::string, int64_t>;

/// What the compiler is told of one argument.
struct OperandType {
  /// -1 for a scalar.
  int rank = -1;
  DataType type = DataType::F32;
  OperandClass operandClass;
};

/// What a kernel is specialised for.
struct Bindings {
  std::map<std::string, std::string> parameters;
  /// One for each argument, or none.
  std::vector<OperandType> operands;
  /// With no operands: views are row-major and aligned to 16 bytes.
  bool assumesAligned = false;
};

/// A tile's length along one axis: a number, or a parameter left to the plan.
struct TileLength {
  std::string parameter;
  int64_t constant = 0;

  bool isFree() const { return !parameter.empty(); }
  /// A parameter that is not yet chosen counts as 1.
  int64_t get(const Lengths &lengths) const {
    auto found = lengths.find(parameter);
    return !isFree() ? constant : found == lengths.end() ? 1 : found->second;
  }
};

/// A loop that walks `extent` in steps.
struct LoopSummary {
  Extent extent;
  TileLength step;
};

/// The kernel's first matrix product.
struct ProductSummary {
  TileLength m, n, k;
  DataType operandType = DataType::F32;
  DataType sumType = DataType::F32;
  /// Both operands come straight from iterators over 16-byte-aligned views.
  bool isStreamed = false;
  /// And those views suit 2D block instructions.
  bool suitsBlocks = false;
  /// For each operand, a work axis that its origin does not depend on, or -1.
  std::array<int, 2> sharedAlong{-1, -1};
  /// Products in the same loop, this one among them. Each has operands to hold.
  int64_t count = 1;
  /// Whether they all have one left operand.
  bool sharesLeft = true;
  /// Whether the kernel scatters anything.
  bool isScattered = false;
  /// Whether its factors are fp8 that run along K, and may be summed coarsely.
  bool isCoarse = false;
  /// Whether each subgroup could finish its part of the result alone.
  bool mayPool = false;
  /// Whether its rows are the first work axis, and no result depends on where
  /// their tiles start.
  bool mayStretch = false;
  /// Its loop, even where that cannot be split.
  std::optional<LoopSummary> depth;
  /// Whether it starts afresh in each step, beside the sum that the loop
  /// carries.
  bool isFresh = false;
  /// If the right operand is dequantised, the bits of each weight; else 0.
  int64_t packedBits = 0;
  /// And how many weights share a scale.
  int64_t groupSize = 1;
  /// The parameters that the loop's products stream from, if copies could stand
  /// for them all.
  std::vector<int> copyable;
};

/// A reduction loop whose iterators are all paged. Its length is on the device.
struct PagedSummary {
  /// The positions in one step.
  TileLength rows;
  /// Of each iterator's window.
  std::vector<std::pair<TileLength, DataType>> columns;
  bool maySplit = false;
};

/// A loop in which one product's result is the left operand of the next, as in
/// attention. The kernel's first product has the rows and the positions.
struct ChainSummary {
  /// Of the second product's result.
  TileLength columns;
  bool isPaged = false;
  /// Whether both right operands come straight from 16-byte-aligned views.
  bool isStreamed = false;
};

struct FreeLength {
  std::string name;
  /// It must be no less than this.
  std::optional<Extent> covers;
};

struct KernelSummary {
  Signature signature;
  std::vector<FreeLength> freeLengths;
  std::vector<LoopSummary> workAxes;
  /// The reduction loop, if there is one that may be split.
  std::optional<LoopSummary> reduction;
  std::optional<PagedSummary> paged;
  std::optional<ProductSummary> product;
  std::optional<ChainSummary> chain;
  std::vector<std::vector<TileLength>> tileShapes;
  /// A workgroup's size is a multiple of this, for the source's distributions.
  int64_t threadMultiple = 1;
  /// The width of the narrowest element that the kernel loads.
  int64_t elementBytes = 4;
  /// The most tiles of one type that a work tile loads from one view.
  int64_t windowCount = 1;
  /// The most elements that one access to any of the views moves.
  int64_t getLineSize() const {
    int64_t widest = 1;
    for (const Parameter &parameter : signature.parameters)
      if (parameter.shape.size() > 1)
        widest = std::max(widest, parameter.operandClass.lineSize);
    return widest;
  }
};

} // namespace tilejit

#endif // TILEJIT_PLAN_KERNELSUMMARY_H
