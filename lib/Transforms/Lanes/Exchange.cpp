// Operations whose elements pass between threads.

#include "Layout/MixedRadix.h"
#include "Tile/Scalar.h"
#include "Transforms/Lanes/Distributor.h"
#include "Transforms/Lanes/Function.h"
#include "Transforms/Scratch.h"

using namespace mlir;
using namespace mlir::tile;
using tilejit::Digit;
using tilejit::dot;
using tilejit::Movement;
using tilejit::SourceMap;

/// Registers in groups that are neighbours in scratch space, and aligned there.
static std::vector<Indices> groupScratchRuns(const Distribution &layout,
                                             Type type, const SourceMap &map) {
  int64_t width =
      std::gcd(tilejit::kMaxAlignBytes / getByteWidth(type), map.base);
  int fastAxis = -1;
  for (auto [axis, stride, length] :
       llvm::enumerate(map.strides, layout.getShape())) {
    if (length == 1)
      continue;
    if (stride == 1 && fastAxis < 0)
      fastAxis = static_cast<int>(axis);
    else
      width = std::gcd(width, stride);
  }
  return groupRuns(layout, fastAxis, width);
}

/// Also waits until all threads have written. `base` counts elements, and is a
/// multiple of the tile's size.
void Distributor::writeScratch(Operation *op, const Distribution &layout,
                               const Registers &values, const Indices &strides,
                               Value base, Value mask) {
  Type type = values.front().getType();
  int64_t bytes = getByteWidth(type);
  Value first = b.mul(b.add(base, b.dot(b.getOrigin(layout), strides)), bytes);
  for (const Indices &run : groupScratchRuns(layout, type, {0, strides})) {
    int64_t offset = dot(layout.getCoordinates(0, run.front()), strides);
    b.storeShared(
        llvm::map_to_vector(run, [&](int64_t reg) { return values[reg]; }),
        b.add(first, getSharedOffset(op) + offset * bytes), mask);
  }
  auto barrier = BarrierOp::create(b);
  if (isa<ReduceOp>(op))
    barrier->setAttr(
        kExchangeAttrName,
        b.getDenseI64ArrayAttr({getSharedOffset(op), getSharedBytes(op)}));
}

Registers Distributor::readScratch(Operation *op, const Distribution &layout,
                                   Type type, const SourceMap &map) {
  int64_t bytes = getByteWidth(type);
  Value first = b.mul(b.dot(b.getOrigin(layout), map.strides), bytes);
  Registers values(layout.getRegisterCount());
  DenseMap<int64_t, Registers> done;
  for (const Indices &run : groupScratchRuns(layout, type, map)) {
    int64_t offset =
        map.base + dot(layout.getCoordinates(0, run.front()), map.strides);
    Registers &loaded = done[offset];
    if (loaded.empty())
      loaded = b.loadShared(b.add(first, getSharedOffset(op) + offset * bytes),
                            type, std::ssize(run));
    for (auto [reg, value] : llvm::zip(run, loaded))
      values[reg] = value;
  }
  return values;
}

/// Each thread works out which lane and register hold the element that it
/// wants.
Registers Distributor::shuffleElements(RearrangeOpInterface op,
                                       const Movement &movement) {
  Distribution from = getLayout(op->getOperand(0)).canonicalize();
  const Distribution &to = getLayout(op->getResult(0));
  const Registers &source = get(op->getOperand(0));
  Indices strides = tilejit::getPlaceValues(from.getShape());
  SourceMap map = op.getSourceMap(strides);
  Value origin = b.dot(b.getOrigin(to), map.strides);

  Registers results;
  for (auto [reg, candidates] : llvm::enumerate(movement.sources)) {
    Value wanted = b.add(
        origin, map.base + dot(to.getCoordinates(0, static_cast<int64_t>(reg)),
                               map.strides));
    Value holder = b.i32(0);
    Value held = b.i32(0);
    for (const Digit &digit : from.getDigits()) {
      if (digit.isRegister() && candidates.size() == 1)
        continue;
      Value value =
          digit.isReplica()
              ? b.getDigit(digit, b.getThread())
              : b.rem(b.div(wanted, strides[digit.axis] * digit.axisStride),
                      digit.radix);
      Value &sum = digit.isRegister() ? held : holder;
      sum = b.add(sum, b.mul(value, digit.ownerStride));
    }
    Value result;
    for (int64_t candidate : candidates) {
      Value value = source[candidate];
      if (movement.kind == Movement::Kind::Shuffle)
        value = b.shuffle(value, b.rem(holder, b.plan.getSubgroupSize()));
      result =
          result ? b.select(b.equal(held, candidate), value, result) : value;
    }
    results.push_back(result);
  }
  return results;
}

void Distributor::lower(RearrangeOpInterface op) {
  Value source = op->getOperand(0);
  Value result = op->getResult(0);
  Movement movement = getMovement(op);
  if (movement.kind == Movement::Kind::Rename)
    return set(result,
               llvm::map_to_vector(movement.sources, [&](const Indices &only) {
                 return get(source)[only.front()];
               }));
  if (movement.kind != Movement::Kind::Shared)
    return set(result, shuffleElements(op, movement));

  Indices strides = getScratchStrides(op);
  writeScratch(op, getLayout(source), get(source), strides, b.i32(0),
               b.isFirstReplica(getLayout(source)));
  set(result, readScratch(op, getLayout(result), getLaneType(result),
                          op.getSourceMap(strides)));
}

/// As a tree, which is both shorter and more accurate than a chain.
static Value combine(LaneBuilder &b, Arithmetic kind, ArrayRef<Value> values) {
  if (values.size() == 1)
    return values.front();
  size_t half = values.size() / 2;
  Value left = combine(b, kind, values.take_front(half));
  return emitArithmetic(b, kind,
                        {left, combine(b, kind, values.drop_front(half))});
}

void Distributor::lower(ReduceOp op) {
  const Distribution &from = getLayout(op.getSource());
  const Distribution &to = getLayout(op);
  Type element = getElementType(op.getType());
  Type compute = getComputeType(element);
  Arithmetic kind = op.getKind();
  tilejit::Reduction reduction = getReduction(op);

  std::map<Indices, Registers> own;
  for (auto [reg, value] : llvm::enumerate(get(op.getSource()))) {
    Indices kept = from.getCoordinates(0, static_cast<int64_t>(reg));
    kept.erase(kept.begin() + static_cast<int64_t>(op.getAxis()));
    own[kept].push_back(emitConvert(b, value, element, compute));
  }
  Registers results(to.getRegisterCount());
  for (auto [reg, result] : llvm::enumerate(results))
    result =
        combine(b, kind, own[to.getCoordinates(0, static_cast<int64_t>(reg))]);

  // The kinds commute, so both lanes of a pair get the same bits.
  Value isWriter = b.isFirstReplica(from);
  for (int64_t mask : reduction.laneMasks) {
    Value partner = b.bitXor(b.getLane(), mask);
    for (Value &result : results)
      result = emitArithmetic(b, kind, {result, b.shuffle(result, partner)});
    isWriter = b.both(isWriter, b.equal(b.bitAnd(b.getLane(), mask), 0));
  }

  if (int64_t count = reduction.getSharedCount(); count > 1) {
    Value part = b.i32(0);
    for (const Digit &digit : reduction.sharedDigits)
      part = b.add(b.mul(part, digit.radix), b.getDigit(digit, b.getThread()));
    Indices strides = tilejit::getPlaceValues(to.getShape());
    int64_t size = tilejit::product(to.getShape());
    writeScratch(op, to, results, strides, b.mul(part, size), isWriter);
    std::vector<Registers> parts(results.size());
    for (int64_t index = 0; index < count; ++index)
      for (auto [list, value] : llvm::zip(
               parts, readScratch(op, to, compute, {index * size, strides})))
        list.push_back(value);
    for (auto [result, list] : llvm::zip(results, parts))
      result = combine(b, kind, list);
  }

  for (Value &result : results)
    result = emitConvert(b, result, compute, element);
  set(op, results);
}
