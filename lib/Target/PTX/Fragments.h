// Distributions as the matrix instructions see them.
//
// A warp's result is made of 16x8 fragments. In each, lane l holds row l/4 and
// row l/4 + 8, at columns 2(l%4) and the next. Any distribution whose lanes and
// registers fall that way will do, whoever chose it.

#ifndef TILEJIT_TARGET_PTX_FRAGMENTS_H
#define TILEJIT_TARGET_PTX_FRAGMENTS_H

#include "Target/PTX/Hardware.h"
#include "Tile/Dialect.h"

namespace mlir::tile {

inline constexpr StringLiteral kWgmma = "wgmma";
inline constexpr StringLiteral kMmaSync = "mma.sync";

inline bool isWgmma(Operation *op) {
  auto mma = dyn_cast<MmaOp>(op);
  return mma && mma.getInstruction() == kWgmma;
}

/// A result of 2 or 4 columns fills a fragment by repeating them, so that the
/// lanes which would hold the others hold replicas.
constexpr bool fillsFragments(int64_t rows, int64_t columns) {
  return rows % kFragmentRows == 0 &&
         (columns % kFragmentColumns == 0 || columns == 2 || columns == 4);
}

struct Fragments {
  /// Where a warp's fragments start, from the origin of its first lane.
  Indices rows;
  Indices columns;
  /// By row, then column, then in the instruction's order.
  Indices registers;
  /// Each warp has whole rows, and each four warps have 64 neighbouring ones.
  bool fitsWarpgroups = false;

  static std::optional<Fragments> match(const Distribution &distribution);
  ArrayRef<int64_t> getRegisters(size_t row, size_t column) const {
    return ArrayRef(registers).slice(4 * (row * columns.size() + column), 4);
  }
};

/// Whether each warp has, as fragments, the whole rows of the left operand that
/// its part of the product needs.
bool holdsLeftOperand(MmaOp mma);

/// The result of the loop that carries the product's sum, if nothing else in
/// the loop touches that; else null.
OpResult getCarriedSum(MmaOp mma);

/// Why no matrix instruction takes the product's types and shape; empty if one
/// does.
StringRef explainNoInstruction(MmaOp mma);
/// The same, for its types and its depth alone.
StringRef explainNoFactors(MmaOp mma);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_FRAGMENTS_H
