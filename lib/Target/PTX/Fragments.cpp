#include "Target/PTX/Fragments.h"

#include "Transforms/KernelQueries.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

static bool matchThreads(const Distribution &distribution,
                         bool &fitsWarpgroups) {
  int64_t threads = distribution.getThreadCount();
  int64_t columns = distribution.getShape()[1];
  fitsWarpgroups = threads % kWarpgroupSize == 0 && columns >= kFragmentColumns;
  for (int64_t thread = 0; thread < threads; ++thread) {
    int64_t lane = thread % kWarpSize;
    Indices warp = distribution.getCoordinates(thread - lane, 0);
    if (warp[0] % kFragmentRows != 0 || warp[1] % kFragmentColumns != 0 ||
        distribution.getCoordinates(thread, 0) !=
            Indices{warp[0] + lane / 4, warp[1] + lane % 4 * 2 % columns})
      return false;
    int64_t place = thread / kWarpSize % kWarpsPerGroup;
    int64_t groupRow =
        distribution.getCoordinates(thread - thread % kWarpgroupSize, 0)[0];
    fitsWarpgroups &= warp == Indices{groupRow + place * kFragmentRows, 0};
  }
  return true;
}

std::optional<Fragments> Fragments::match(const Distribution &distribution) {
  Fragments fragments;
  if (distribution.getRank() != 2 ||
      !matchThreads(distribution, fragments.fitsWarpgroups))
    return std::nullopt;

  std::map<Indices, int64_t> held;
  for (int64_t reg = 0; reg < distribution.getRegisterCount(); ++reg)
    held[distribution.getCoordinates(0, reg)] = reg;
  for (const Indices &at : llvm::make_first_range(held)) {
    if (at[1] == 0 && at[0] % kFragmentRows == 0)
      fragments.rows.push_back(at[0]);
    if (at[0] == 0 && at[1] % kFragmentColumns == 0)
      fragments.columns.push_back(at[1]);
  }
  for (int64_t row : fragments.rows)
    for (int64_t column : fragments.columns)
      for (int64_t place = 0; place < 4; ++place)
        if (auto found = held.find({row + place / 2 * 8, column + place % 2});
            found != held.end())
          fragments.registers.push_back(found->second);
  if (fragments.registers.size() != held.size() ||
      held.size() != 4 * fragments.rows.size() * fragments.columns.size())
    return std::nullopt;
  fragments.fitsWarpgroups &= distribution.getShape()[1] <= kMaxWgmmaColumns;
  return fragments;
}

bool tile::holdsLeftOperand(MmaOp mma) {
  if (!isa<TileType>(mma.getA().getType()))
    return false;
  const Distribution &left = getDistribution(mma.getA());
  std::optional<Fragments> held = Fragments::match(left);
  return held &&
         std::ssize(held->columns) * kFragmentColumns == left.getShape()[1] &&
         left.reduce({1})->isEquivalent(*getDistribution(mma).reduce({1}));
}

OpResult tile::getCarriedSum(MmaOp mma) {
  auto loop = dyn_cast<scf::ForOp>(mma->getParentOp());
  auto carried = dyn_cast<BlockArgument>(mma.getAccumulator());
  if (!loop || !carried || carried.getOwner() != loop.getBody() ||
      !carried.hasOneUse() || !mma->hasOneUse() ||
      loop.getTiedLoopYieldedValue(carried)->get() != mma)
    return {};
  return loop.getTiedLoopResult(carried);
}

constexpr StringLiteral kWrongShape =
    "they need a tile shape that is a multiple of 16x8x16";

StringRef tile::explainNoFactors(MmaOp mma) {
  Type factor = getElementType(mma.getA().getType());
  if (sumsFp8InF32(mma) && mma.getCoarse() &&
      getPlan(mma).getTarget() == tilejit::Target::Sm90a)
    return getShape(mma.getA().getType())[1] % (2 * kFragmentDepth) == 0
               ? ""
               : "fp8 needs a depth that is a multiple of 32";
  if (!isa<Float16Type, BFloat16Type>(factor) ||
      !mma.getType().getElementType().isF32())
    return "they sum products of f16 or bf16 in f32";
  return getShape(mma.getA().getType())[1] % kFragmentDepth == 0 ? ""
                                                                 : kWrongShape;
}

StringRef tile::explainNoInstruction(MmaOp mma) {
  if (StringRef reason = explainNoFactors(mma); !reason.empty())
    return reason;
  Indices shape = mma.getType().getShape();
  return fillsFragments(shape[0], shape[1]) ? "" : kWrongShape;
}
