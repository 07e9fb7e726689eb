#ifndef TILEJIT_TARGET_PTX_PTXBUILDER_H
#define TILEJIT_TARGET_PTX_PTXBUILDER_H

#include "Target/PTX/Hardware.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Lanes/LaneBuilder.h"

#include <fmt/core.h>

namespace mlir::tile {

/// Builds PTX instructions among lane-level code.
class PtxBuilder : public LaneBuilder {
public:
  using LaneBuilder::LaneBuilder;
  explicit PtxBuilder(Operation *before)
      : LaneBuilder(before, getPlan(before)) {}

  InstructionOp emit(StringRef text, ValueRange inputs = {},
                     TypeRange outputs = {}, bool inPlace = false) {
    return InstructionOp::create(*this, outputs, text, inputs, inPlace);
  }
  Value emitPure(StringRef text, ValueRange inputs, Type output) {
    return InstructionOp::create(*this, output, text, inputs,
                                 /*in_place=*/false,
                                 /*pure=*/true)
        .getResult(0);
  }

  Value getRowStep() { return resize(RowStepOp::create(*this), getI32Type()); }

  /// Two 16-bit values in one register.
  Value pair(Value low, Value high) {
    return createOrFold<JoinOp>(getI32Type(), ValueRange{low, high});
  }

  /// Until the mbarrier has finished the phase of that parity.
  void waitForPhase(Value barrier, Value parity) {
    emit("{\n.reg .pred done;\nwait:\n"
         "mbarrier.try_wait.parity.shared::cta.b64 done, [$0], $1;\n"
         "@!done bra wait;\n}",
         {barrier, parity});
  }

  /// `wgmma` reads shared memory by another path than ordinary stores take.
  void fenceForWgmma() { emit("fence.proxy.async.shared::cta;"); }

  /// Barriers 0 and 1 are the workgroup's.
  void waitForWarpgroup() {
    emit(fmt::format("bar.sync $0, {};", kWarpgroupSize),
         add(div(SubgroupIdOp::create(*this), kWarpsPerGroup), 2));
  }

  /// The 32-bit address of a byte of shared memory.
  Value getAddress(Value offset) {
    return add(emitPure("mov.b32 $0, $1;", getSharedBase(), getI32Type()),
               offset);
  }
  Value getBufferAddress(Value buffer) {
    return getAddress(getBufferOffset(buffer));
  }
};

/// `{$first, ...}`, a vector operand of `count` registers.
inline std::string formatVector(size_t first, size_t count) {
  std::string text;
  for (size_t index = first; index < first + count; ++index)
    text += fmt::format("{}${}", index == first ? "" : ", ", index);
  return "{" + text + "}";
}

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_PTXBUILDER_H
