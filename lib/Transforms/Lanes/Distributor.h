#ifndef TILEJIT_TRANSFORMS_LANES_DISTRIBUTOR_H
#define TILEJIT_TRANSFORMS_LANES_DISTRIBUTOR_H

#include "Transforms/KernelQueries.h"
#include "Transforms/Lanes/Arithmetic.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Writes a kernel again as the function of one thread, operation by operation.
/// Every value becomes a list of registers.
class Distributor {
public:
  explicit Distributor(KernelOp kernel)
      : kernel(kernel), b(kernel, kernel.getPlanAttr()) {}
  LogicalResult run();

private:
  struct ViewParts {
    Value pointer;
    /// In elements.
    SmallVector<Value> strides;
    SmallVector<Value> extents;
  };
  class Window;

  const Distribution &getLayout(Value value) {
    return getDistribution(value, b.plan);
  }
  Type getLaneType(Value value) {
    return b.getLaneType(getElementType(value.getType()));
  }
  int64_t countRegisters(Value value);
  const Registers &get(Value value) { return registers.find(value)->second; }
  Value getScalar(Value value) { return value ? get(value).front() : Value(); }
  Registers getAll(ValueRange values);
  void set(Value value, Registers list) { registers[value] = std::move(list); }
  /// Deals `flat` out to `values`.
  void setAll(ValueRange values, ValueRange flat);
  Value getSize(Attribute length);

  // Distribute.cpp
  void bindArguments(Block &entry);
  LogicalResult lowerBlock(Block &block);
  LogicalResult lower(Operation *op);
  LogicalResult lowerOther(Operation *op);
  LogicalResult lower(scf::ForOp op);
  LogicalResult lower(scf::IfOp op);
  LogicalResult lower(SweepOp op);
  void lower(ElementwiseOpInterface op);
  void lower(IotaOp op);

  // WorkLoop.cpp
  void setOrigins(ForTilesOp op, ValueRange tile);
  FailureOr<Value> countRowTiles(RowExtentOp extent, Value firstRow);
  FailureOr<Value> findLongestRow(RowExtentOp extent);
  LogicalResult lowerRagged(ForTilesOp op, RowExtentOp extent);
  LogicalResult lowerInputs(Value value, ForTilesOp op);
  LogicalResult lower(ForTilesOp op);
  LogicalResult lower(RolesOp op);

  // Memory.cpp
  Value getFill(Value fill, Value result);
  std::pair<Value, Value> locate(Value view, ValueRange coordinates,
                                 ArrayRef<int64_t> order);
  std::pair<Value, Value> locate(Value view, ValueRange coordinates,
                                 size_t reg);
  void setFromMemory(Value result, Registers read);
  void lower(LoadOp op);
  void lower(StoreOp op);
  void lower(GatherOp op);
  LogicalResult lower(GatherAsyncOp op);
  void lower(ScatterOp op);
  void lower(AtomicOp op);
  void lower(PrefetchOp op);

  // Exchange.cpp
  void writeScratch(Operation *op, const Distribution &layout,
                    const Registers &values, const Indices &strides, Value base,
                    Value mask);
  Registers readScratch(Operation *op, const Distribution &layout, Type type,
                        const tilejit::SourceMap &map);
  Registers shuffleElements(RearrangeOpInterface op,
                            const tilejit::Movement &movement);
  void lower(RearrangeOpInterface op);
  void lower(ReduceOp op);

  // Product.cpp
  Value getBufferOffset(Value buffer);
  Registers readOperand(Value buffer, int axis, Value k, MmaOp op);
  /// Calls `access` with each run of registers, and its offset in bytes.
  void forEachRun(Value buffer, const Distribution &layout,
                  function_ref<void(const Indices &, Value)> access);
  void lower(StoreSharedOp op);
  void lower(LoadSharedOp op);
  LogicalResult lower(MmaOp op);

  KernelOp kernel;
  LaneBuilder b;
  DenseMap<Value, Registers> registers;
  DenseMap<Value, ViewParts> views;
  SmallVector<Value> sizes;
  /// This sub-device's share of each work axis.
  SmallVector<Value> firstTiles;
  SmallVector<Value> tileCounts;
  /// Null unless the launch chooses it.
  Value rowStep;
  /// Within the work loop: the value of `tile.owns_tile`.
  Value ownsTile;
  /// The results of `tile.lane.batons`.
  Registers batons;
};

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_LANES_DISTRIBUTOR_H
