#include "Transforms/KernelQueries.h"
#include "Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WIDENFACTORSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Before any transpose, so that a window is converted as it was loaded.
static Value widen(ImplicitLocOpBuilder &b, Value factor) {
  Type type = withElementType(factor.getType(), b.getF16Type());
  auto transpose = factor.getDefiningOp<TransposeOp>();
  if (!transpose)
    return ConvertOp::create(b, type, factor);
  return TransposeOp::create(b, type, widen(b, transpose.getSource()),
                             transpose.getOrder());
}

/// Whether fp8 instructions take it, one way round or the other.
static bool staysNarrow(MmaOp mma) {
  PlanAttr plan = getPlan(mma);
  Indices shape = mma.getType().getShape();
  auto fits = [&](int64_t rows, int64_t columns) {
    return rows % (16 * plan.getSubgroups()) == 0 && columns % 8 == 0 &&
           columns <= 256;
  };
  return mma.getCoarse() && plan.getTarget() == tilejit::Target::Sm90a &&
         plan.getSubgroups() % 4 == 0 &&
         getShape(mma.getA().getType())[1] % 32 == 0 &&
         (fits(shape[0], shape[1]) || fits(shape[1], shape[0]));
}

namespace {

struct WidenFactorsPass : tile::impl::WidenFactorsPassBase<WidenFactorsPass> {
  void runOnOperation() override {
    if (failed(verifyPlanned(getOperation())))
      return signalPassFailure();
    getOperation().walk([](MmaOp mma) {
      if (!isa<TileType>(mma.getA().getType()) ||
          !isa<TileType>(mma.getB().getType()) || !sumsFp8InF32(mma) ||
          staysNarrow(mma))
        return;
      ImplicitLocOpBuilder b(mma.getLoc(), mma);
      for (OpOperand *factor : {&mma.getAMutable(), &mma.getBMutable()}) {
        auto transpose = factor->get().getDefiningOp<TransposeOp>();
        factor->set(widen(b, factor->get()));
        if (transpose && transpose->use_empty())
          transpose.erase();
      }
    });
  }
};

} // namespace
