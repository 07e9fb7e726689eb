// Loads, stores and prefetches as 2D block instructions. The hardware checks
// the bounds: it reads 0 outside a matrix, and writes nothing there.

#include "Support/Arithmetic.h"
#include "Target/SPIRV/Builtins.h"
#include "Target/SPIRV/Xe/Blocks.h"
#include "Target/SPIRV/Xe/Select.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <bit>
#include <fmt/core.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::xe;

namespace {

/// A window of the matrix that is a view's last two axes.
class Window {
public:
  Window(XeBuilder &b, TypedValue<ViewType> view, ValueRange origin,
         Value lineEnd = {});
  /// Which of the window's two axes is contiguous.
  int getLineAxis() const { return lineAxis; }
  void move(ValueRange offsets);
  /// Becomes `other` where `condition` holds.
  void blend(Value condition, const Window &other);
  /// The leading operands of an instruction at `offsets` in the window, which
  /// takes `packing` elements as one.
  SmallVector<Value> locate(const Indices &offsets, int64_t packing = 1);

private:
  XeBuilder &b;
  int lineAxis;
  /// The address and its offset; the width, height and pitch.
  SmallVector<Value> matrix;
  /// What a loop changes is kept apart from what it does not.
  std::array<Value, 2> starts;
  std::array<Value, 2> shifts;
  bool isInLoop;
  int64_t count = 0;
};

} // namespace

/// So far outside every matrix that no offset within a tile brings it back.
constexpr int64_t kFarOutside = 2 * tilejit::kBlockExtentLimit;

Window::Window(XeBuilder &b, TypedValue<ViewType> view, ValueRange origin,
               Value lineEnd)
    : b(b), lineAxis(getContiguousAxis(view.getType(), 2)),
      isInLoop(isa<scf::ForOp>(b.getBlock()->getParentOp())) {
  ViewType type = view.getType();
  auto parts = UnpackViewOp::create(
      b, PointerType::get(b.getContext(), /*isShared=*/false),
      SmallVector<Type>(origin.size(), b.getIndexType()), view);
  int64_t bytes = getByteWidth(type.getElementType());
  auto getExtent = [&](size_t axis) {
    return b.createOrFold<SizeOp>(type.getDims()[axis]);
  };
  size_t leading = origin.size() - 2;
  Value width = b.mul(getExtent(leading + lineAxis), bytes);
  Value height = getExtent(leading + 1 - lineAxis);
  if (lineEnd)
    height = b.min(height, lineEnd);
  Value pitch = b.mul(parts.getStrides()[leading + 1 - lineAxis], bytes);

  // The rules hold for every instruction, even one that reaches no element. So
  // where there is no matrix, the window lies outside the smallest legal one.
  Value exists = b.both(b.greater(width, 0), b.greater(height, 0));
  // A copy's lines are padded with zeros to a width that the rules allow.
  if (llvm::is_contained(getCopies(parts->getParentOfType<KernelOp>()), view))
    width = pitch;
  Value offset = b.index(0);
  for (size_t axis = 0; axis < leading; ++axis) {
    exists = b.both(exists, b.compare(arith::CmpIPredicate::ult, origin[axis],
                                      getExtent(axis)));
    offset = b.add(offset, b.mul(origin[axis], parts.getStrides()[axis]));
  }
  auto orElse = [&](Value value, int64_t otherwise) {
    return b.select(exists, b.resize(value, b.getI32Type()), b.i32(otherwise));
  };
  Value widthBytes = orElse(width, tilejit::kBlockAlignBytes);
  Value lines = orElse(height, 1);
  // A single line may have any stride.
  Value pitchBytes =
      b.select(b.greater(lines, 1), b.resize(pitch, b.getI32Type()),
               b.i32(tilejit::kBlockExtentLimit));
  matrix = {parts.getPointer(),
            b.select(exists, b.mul(offset, bytes), b.index(0)), widthBytes,
            lines, pitchBytes};
  for (auto [start, index] : llvm::zip(starts, origin.take_back(2)))
    start = isKnownWithin(index, kFarOutside)
                ? b.resize(index, b.getI32Type())
                : b.clampToI32(index, kFarOutside);
  shifts[lineAxis] = b.i32(0);
  shifts[1 - lineAxis] = orElse(b.i32(0), 2 * kFarOutside);
}

void Window::move(ValueRange offsets) {
  for (auto [shift, offset] : llvm::zip(shifts, offsets))
    shift = b.add(shift, offset);
}

void Window::blend(Value condition, const Window &other) {
  for (auto [own, others] : llvm::zip(matrix, other.matrix))
    own = b.select(condition, others, own);
  for (int axis : {0, 1}) {
    int same = lineAxis == other.lineAxis ? axis : 1 - axis;
    starts[axis] = b.select(condition, other.starts[same], starts[axis]);
    shifts[axis] = b.select(condition, other.shifts[same], shifts[axis]);
  }
}

SmallVector<Value> Window::locate(const Indices &offsets, int64_t packing) {
  SmallVector<Value> operands = matrix;
  // No offset is below this, but Intel's compiler cannot tell. It then keeps a
  // descriptor for each instruction, where it would rewrite one for all of
  // them, and wait each time until the instruction before had read it.
  Value floor = b.sub(b.i32(-count++), matrix.back());
  for (int axis : {lineAxis, 1 - lineAxis}) {
    auto pack = [&](Value value) {
      return b.binary<arith::ShRSIOp>(
          value, axis == lineAxis ? llvm::Log2_64(packing) : 0);
    };
    Value offset = pack(b.add(shifts[axis], offsets[axis]));
    operands.push_back(
        b.add(pack(starts[axis]), isInLoop ? b.max(offset, floor) : offset));
  }
  return operands;
}

static LogicalResult refuse(Operation *op, StringRef reason) {
  return emitError(op->getLoc())
         << "this access cannot go by 2D blocks: "
         << (reason.empty() ? "its tile is not distributed in strips that they "
                              "can move"
                            : reason);
}

/// Where the instruction for a strip and a place starts.
static Indices getOffsets(const Strips &strips, size_t strip, size_t place) {
  Indices offsets(2, strips.places[place]);
  offsets[strips.laneAxis] = strips.starts[strip];
  return offsets;
}

/// Whether DPAS takes it as its right operand, and so in pairs.
static bool isWantedInPairs(Value tile) {
  return llvm::any_of(tile.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    return isa<TransposeOp, RedistributeOp>(user)
               ? isWantedInPairs(user->getResult(0))
               : isa<MmaOp>(user) && use.getOperandNumber() == 1;
  });
}

LogicalResult xe::selectBlocks(LoadOp op) {
  StringRef reason = explainNoBlocks(op);
  std::optional<Blocks> blocks =
      reason.empty() ? Blocks::match(op) : std::nullopt;
  if (!blocks)
    return refuse(op, reason);
  const auto &[strips, isTransposed, placeCount, stripCount] = *blocks;
  XeBuilder b(op);
  Window window(b, op.getView(), op.getOrigin(), op.getEnd());
  window.move(b.getSubgroupOrigin(getDistribution(op)));

  Type element = b.getLaneType(getElementType(op.getType()));
  int64_t bits = getBitWidth(element);
  bool isPacked =
      bits == 16 &&
      (isTransposed || (placeCount >= kDpasDepth && isWantedInPairs(op)));
  int64_t packing = isPacked ? 2 : 1;
  std::string name =
      isTransposed ? fmt::format("{}_transpose_32b_16r8x1c", kBlockRead.data())
                   : fmt::format("{}{}_{}b_{}r16x{}c", kBlockRead.data(),
                                 isPacked ? "_transform" : "", bits, placeCount,
                                 stripCount);
  // The results come in the pieces that DPAS takes.
  int64_t piece = std::min(placeCount, kDpasRows * packing);
  SmallVector<Type> pieces(
      stripCount * placeCount / piece,
      b.getBundle(piece / packing, b.getIntegerType(bits * packing)));

  Registers results(strips.registers.size());
  for (size_t strip = 0; strip < strips.starts.size(); strip += stripCount)
    for (size_t place = 0; place < strips.places.size(); place += placeCount) {
      int64_t done = 0;
      for (Value bundle : b.call(name,
                                 window.locate(getOffsets(strips, strip, place),
                                               isTransposed ? packing : 1),
                                 pieces, /*isPure=*/!isWritten(op.getView()))) {
        b.separate(bundle, element, results,
                   strips.getRegisters(strip + done / placeCount,
                                       place + done % placeCount, piece));
        done += piece;
      }
    }
  b.replace(op, results);
  return success();
}

LogicalResult xe::selectBlocks(StoreOp op) {
  StringRef reason = explainNoBlocks(op);
  std::optional<Blocks> blocks =
      reason.empty() ? Blocks::match(op) : std::nullopt;
  if (!blocks)
    return refuse(op, reason);
  const Strips &strips = blocks->strips;
  int64_t lines = blocks->placeCount;
  const Distribution &distribution = getDistribution(op.getValue());
  XeBuilder b(op);
  Window window(b, op.getView(), op.getOrigin(), op.getEnd());
  window.move(b.getSubgroupOrigin(distribution));

  unsigned bits = getBitWidth(getElementType(op.getValue().getType()));
  std::string name =
      fmt::format("{}_{}b_{}r16x1c", kBlockWrite.data(), bits, lines);
  Registers values = b.unpack(op.getValue());
  b.when(b.isFirstReplica(distribution), {}, [&] {
    for (size_t place = 0; place < strips.places.size(); place += lines)
      for (size_t strip = 0; strip < strips.starts.size(); ++strip) {
        SmallVector<Value> operands =
            window.locate(getOffsets(strips, strip, place));
        operands.push_back(b.join(values,
                                  strips.getRegisters(strip, place, lines),
                                  b.getBundle(lines, b.getIntegerType(bits))));
        b.call(name, operands);
      }
    return Value();
  });
  op.erase();
  return success();
}

namespace {

/// A prefetch's window, in cache lines.
struct Lines {
  int64_t elementBytes;
  int64_t height;
  int64_t columns;

  explicit Lines(PrefetchOp op)
      : elementBytes(getByteWidth(getElementType(op.getView().getType()))) {
    int axis = getContiguousAxis(op.getView().getType(), 2);
    ArrayRef<int64_t> shape = op.getShape().take_back(2);
    height = shape[1 - axis];
    columns =
        tilejit::ceilDiv(shape[axis] * elementBytes, tilejit::kBlockAlignBytes);
  }
  /// The element and the height of the tallest instruction that suits it.
  std::pair<int64_t, int64_t> getKind() const {
    return {elementBytes, std::min(height, kMostLoadedLines)};
  }
};

} // namespace

/// `one`, and its neighbours that the same instruction can make.
static SmallVector<PrefetchOp> findAlike(PrefetchOp one) {
  auto isPassable = [](Operation *op) {
    return op && (isa<PrefetchOp, InstructionOp>(op) ||
                  (isPure(op) && !isa<MmaOp>(op)));
  };
  Operation *op = one;
  while (isPassable(op->getPrevNode()))
    op = op->getPrevNode();
  SmallVector<PrefetchOp> group;
  for (; isPassable(op); op = op->getNextNode())
    if (auto prefetch = dyn_cast<PrefetchOp>(op);
        prefetch && prefetch.getByBlocks() &&
        explainNoBlocks(prefetch).empty() &&
        Lines(prefetch).getKind() == Lines(one).getKind())
      group.push_back(prefetch);
  return group;
}

/// An instruction's descriptor is rebuilt each time, which costs more than the
/// instruction. So neighbouring windows are cut together, into as few blocks of
/// whole cache lines as give each subgroup one.
LogicalResult xe::selectBlocks(PrefetchOp op) {
  if (StringRef reason = explainNoBlocks(op); !reason.empty())
    return refuse(op, reason);
  SmallVector<PrefetchOp> group = findAlike(op);
  if (op != group.back())
    return success();
  XeBuilder b(op);
  int64_t subgroups = b.plan.getSubgroups();
  int64_t allLines = 0;
  for (PrefetchOp member : group)
    allLines += Lines(member).height * Lines(member).columns;
  auto [bytes, tallest] = Lines(op).getKind();
  auto lines = static_cast<int64_t>(std::bit_ceil<uint64_t>(
      std::min(tilejit::ceilDiv(allLines, subgroups), tallest)));
  int64_t width = tilejit::kBlockAlignBytes / bytes;
  std::string name = fmt::format("{}_{}b_{}r16x{}c", kBlockPrefetch.data(),
                                 8 * bytes, lines, width / kLanes);

  // Subgroups past the last block ask for one again, which beats a branch.
  std::optional<Window> round;
  int64_t taken = 0;
  for (PrefetchOp member : group) {
    Lines cut(member);
    Window whole(b, member.getView(), member.getOrigin());
    int64_t count = tilejit::ceilDiv(cut.height, lines) * cut.columns;
    for (int64_t done = 0; done < count;) {
      Value subgroup = SubgroupIdOp::create(b);
      Value block =
          b.rem(b.add(subgroup, llvm::mod(done - taken, count)), count);
      SmallVector<Value> offsets(2, b.mul(b.div(block, cut.columns), lines));
      offsets[whole.getLineAxis()] = b.mul(b.rem(block, cut.columns), width);
      Window own = whole;
      own.move(offsets);
      if (round)
        round->blend(b.greater(subgroup, taken - 1), own);
      else
        round.emplace(own);
      int64_t added = std::min(count - done, subgroups - taken);
      done += added;
      taken += added;
      if (taken == subgroups || (done == count && member == op)) {
        b.call(name, round->locate({0, 0}));
        round.reset();
        taken = 0;
      }
    }
  }
  for (PrefetchOp member : group)
    member.erase();
  return success();
}
