#include "Jit/Recipe.h"

#include "Target/SPIRV/SPIRV.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Lanes/Function.h"
#include "Transforms/Planning.h"
#include "Transforms/Scratch.h"

using namespace mlir;
using namespace mlir::tile;

/// Ragged gathers are bound by memory, of which some compute units get more.
/// With several waves, the hardware gives those more of the work.
static int countWaves(ForTilesOp work) {
  if (!work.getPersistent())
    return 0;
  return work.getOps<RowExtentOp>().empty() || dealsBackAndForth(work) ? 1 : 4;
}

FailureOr<tilejit::Entry> tile::getEntry(KernelOp kernel) {
  ForTilesOp work = getWorkLoop(kernel);
  tilejit::Entry entry{.name = getEntryName(kernel),
                       .clusterAxis =
                           static_cast<int>(work.getClusterAxis().value_or(0)),
                       .waves = countWaves(work),
                       .arguments = getLaunchArguments(kernel)};
  if (kernel.getPlan()) {
    LaunchShape shape = LaunchShape::get(kernel);
    // To the launch, a pool is one workgroup that is spread.
    int64_t pool = shape.plan.getPoolSize();
    entry.workgroupSize = static_cast<int>(shape.threads * pool);
    entry.leastRows = shape.plan.getLeastRows();
    entry.sharedBytes = shape.sharedBytes;
    entry.clusterSize = static_cast<int>(shape.clusterSize);
    entry.spread = static_cast<int>(shape.plan.getSpread() * pool);
    work.walk([&](PassBatonOp baton) {
      entry.batonBytes =
          getBatonBytes(baton.getValues()) * shape.plan.getSubgroups();
    });
    entry.startsEarly = shape.plan.getTarget() == tilejit::Target::Sm90a;
  }
  for (auto [extent, step] :
       llvm::zip(work.getExtents(), getLengths(work.getSteps())))
    entry.workAxes.push_back({getExtent(kernel, extent), step});
  for (TensorMapOp map : kernel.getOps<TensorMapOp>())
    entry.tensorMaps.push_back(
        {static_cast<int>(cast<BlockArgument>(map.getView()).getArgNumber()),
         map.getRemainder()   ? tilejit::TensorMap::kRemainder
         : map.getStretches() ? tilejit::TensorMap::kRowStep
                              : static_cast<int>(map.getLines()),
         static_cast<int>(map.getWidth())});

  if (entry.arguments.size() > tilejit::kMaxLaunchArguments ||
      entry.tensorMaps.size() > tilejit::kMaxTensorMaps)
    return emitBeyondDevice(kernel.getLoc())
           << "the kernel takes " << entry.arguments.size()
           << " addresses, strides, sizes and scalars and "
           << entry.tensorMaps.size() << " tensor maps, but the limits are "
           << tilejit::kMaxLaunchArguments << " and "
           << tilejit::kMaxTensorMaps;
  return entry;
}

tilejit::Signature tile::getGuards(ModuleOp module) {
  tilejit::Signature guards;
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    tilejit::Signature own = getSignature(kernel);
    for (auto [parameter, earlier] :
         llvm::zip(own.parameters, guards.parameters))
      parameter.operandClass.suitsBlocks |= earlier.operandClass.suitsBlocks;
    guards = std::move(own);
  }
  return guards;
}

std::string tile::getBuildFlags(ModuleOp module) {
  bool isLarge = llvm::any_of(module.getOps<KernelOp>(), [](KernelOp kernel) {
    return isXe(kernel.getPlanAttr().getTarget()) &&
           needsLargeRegisters(kernel);
  });
  return isLarge ? "-ze-opt-large-register-file" : "";
}
