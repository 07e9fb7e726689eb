// A result leaves box by box: `stmatrix` fills a buffer, and TMA or the threads
// empty it. A team of one warp, or four, works alone, so no barrier holds up
// the others.

#include "Plan/Plan.h"
#include "Target/PTX/Select.h"
#include "Target/PTX/StageResult.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/Scratch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

class StoreLowering {
public:
  StoreLowering(StoreAsyncOp op, StoredFragments stored)
      : op(op), b(op), stored(std::move(stored)), view(op.getView().getType()),
        buffer(op.getBuffers().getType()), lines(buffer.getLineCount()),
        width(buffer.getPanelWidth()),
        warps(this->stored.isAcross ? width / kFragmentRows : 1) {}
  LogicalResult run();

private:
  /// Where a box starts in the tile, and its buffer in shared memory.
  struct Box {
    Value line;
    Value along;
    Value offset;
  };

  void waitForTeam();
  void fill(const Box &box, size_t row, int64_t firstColumn);
  void send(const Box &box);
  void copyByThreads(const Box &box);

  StoreAsyncOp op;
  PtxBuilder b;
  StoredFragments stored;
  ViewType view;
  SharedType buffer;
  int64_t lines;
  int64_t width;
  int64_t warps;
  Registers values;
  Value subgroup;
};

} // namespace

void StoreLowering::waitForTeam() {
  if (warps == 1)
    b.emit("bar.warp.sync -1;");
  else
    b.waitForWarpgroup();
}

void StoreLowering::fill(const Box &box, size_t row, int64_t firstColumn) {
  auto turn = [&](int64_t rows, int64_t columns) {
    return stored.isAcross ? Indices{columns, rows} : Indices{rows, columns};
  };
  Value own = b.mul(b.rem(subgroup, warps), kFragmentRows);
  for (int64_t column = 0; column < (stored.isAcross ? lines : width);
       column += 2 * kFragmentColumns) {
    Registers inputs{
        b.add(b.getAddress(box.offset),
              getMatrixLineOffset(b, buffer, {b.i32(0), own}, turn(0, column),
                                  turn(8, 0), turn(0, 8)))};
    for (int64_t matrix = 0; matrix < 4; ++matrix) {
      ArrayRef<int64_t> pair =
          stored.fragments
              .getRegisters(row, (firstColumn + column) / kFragmentColumns +
                                     matrix / 2)
              .slice(matrix % 2 * 2);
      inputs.push_back(b.pair(values[pair[0]], values[pair[1]]));
    }
    b.emit(fmt::format("stmatrix.sync.aligned.m8n8.x4{}.shared.b16 [$0], {};",
                       stored.isAcross ? ".trans" : "", formatVector(1, 4)),
           inputs);
  }
}

/// Neighbouring threads take neighbouring elements, whatever a line's
/// alignment.
void StoreLowering::copyByThreads(const Box &box) {
  OpBuilder::InsertionGuard guard(b);
  int64_t run = getLineSize(view, op.getOrigin());
  int64_t abreast = std::min(width / run, warps * kWarpSize);
  int64_t linesAtOnce = warps * kWarpSize / abreast;
  Value thread = b.rem(b.getThread(), warps * kWarpSize);
  std::array<Value, 2> within{b.div(thread, abreast),
                              b.mul(b.rem(thread, abreast), run)};

  Type index = b.getIndexType();
  auto parts = UnpackViewOp::create(
      b, PointerType::get(b.getContext(), /*isShared=*/false),
      SmallVector<Type>(view.getRank(), index), op.getView());
  Value first = b.index(0);
  Value exists;
  Value pitch;
  // This thread's room from its first element: across the lines, and along.
  std::array<Value, 2> room;
  for (auto [axis, origin] : llvm::enumerate(op.getOrigin())) {
    Value extent = b.createOrFold<SizeOp>(view.getDims()[axis]);
    Value stride = b.mul(parts.getStrides()[axis], 2);
    Value start = origin;
    if (axis + 2 < view.getDims().size()) {
      exists = b.both(exists, b.less(start, extent));
    } else {
      bool isAlong = std::cmp_equal(axis, view.getContiguousAxis());
      if (!isAlong) {
        pitch = stride;
        extent = op.getEnd() ? b.min(extent, b.max(op.getEnd(), 0)) : extent;
      }
      Value offset = b.add(isAlong ? box.along : box.line, within[isAlong]);
      room[isAlong] =
          b.sub(b.clampToI32(b.sub(extent, start), tilejit::kMaxTileElements),
                offset);
      start = b.add(start, b.resize(offset, index));
    }
    first = b.add(first, b.mul(start, stride));
  }

  auto copyLine = [&](Value line, int64_t more, Value mask) {
    Value start =
        b.add(first, b.mul(b.resize(b.add(line, more), index), pitch));
    for (int64_t along = 0; along < width; along += abreast * run) {
      Value place = b.getElementOffset(
          buffer, {b.add(within[0], line), within[1]}, {more, along});
      LaneStoreOp::create(
          b, b.loadShared(b.add(box.offset, place), view.getElementType(), run),
          parts.getPointer(), b.add(start, 2 * along),
          b.both(b.both(exists, mask), b.greater(room[1], along)));
    }
  };
  if (!op.getMap()) {
    for (int64_t line = 0; line < lines; line += linesAtOnce)
      copyLine(b.i32(0), line, b.greater(room[0], line));
    return;
  }
  // Beside TMA this is rare, and should be small.
  auto loop = scf::ForOp::create(b, b.i32(0), room[0], b.i32(linesAtOnce));
  keepRolled(loop);
  b.setInsertionPointToStart(loop.getBody());
  copyLine(loop.getInductionVar(), 0, {});
}

void StoreLowering::send(const Box &box) {
  if (op.getMap())
    b.fenceForWgmma();
  waitForTeam();
  if (!op.getMap())
    return copyByThreads(box);
  OpBuilder::InsertionGuard guard(b);
  // One group for each box, even an empty one, keeps the waits' counts right.
  b.setInsertionPoint(b.emit("cp.async.bulk.commit_group;"));
  if (op.getEnd()) {
    Value left = b.clampToI32(
        b.sub(b.max(op.getEnd(), 0), op.getOrigin()[view.getRank() - 2]),
        tilejit::kMaxTileElements);
    auto isCut = scf::IfOp::create(b, b.less(b.sub(left, box.line), lines),
                                   /*withElseRegion=*/true);
    b.setInsertionPointToStart(isCut.thenBlock());
    copyByThreads(box);
    b.setInsertionPointToStart(isCut.elseBlock());
  }
  Registers inputs{op.getMap(), b.getAddress(box.offset)};
  std::string at =
      Coordinates(b, op.getMap().getDefiningOp<TensorMapOp>(), op.getOrigin())
          .append(inputs, box.line, box.along);
  b.when(b.both(ElectOp::create(b),
                warps == 1 ? Value() : b.equal(b.rem(subgroup, warps), 0)),
         {}, [&] {
           b.emit(fmt::format("cp.async.bulk.tensor.{}d.global.shared::cta."
                              "bulk_group [$0, {}], [$1];",
                              view.getRank(), at),
                  inputs);
           return Value();
         });
}

LogicalResult StoreLowering::run() {
  int64_t columns = stored.layout.getShape()[1];
  int64_t turns =
      static_cast<int64_t>(getAllocation(op.getBuffers()).getCount()) * warps /
      b.plan.getSubgroups();
  bool fits = stored.isAcross
                  ? (warps == 1 || warps == kWarpsPerGroup) &&
                        lines % kFragmentRows == 0 && lines <= columns
                  : lines == kFragmentRows && columns % width == 0;
  if (!fits || turns == 0 || buffer.getLayout().getSwizzle() == 0 ||
      buffer.getShape() != Indices{lines, width})
    return failure();

  values = b.unpack(op.getValue());
  subgroup = SubgroupIdOp::create(b);
  Value firstRow = b.getSubgroupOrigin(stored.layout, warps)[0];
  Value own =
      b.add(b.getBufferOffset(op.getBuffers()),
            b.mul(b.div(subgroup, warps), turns * buffer.getByteCount()));
  int64_t step = stored.isAcross ? lines : width;
  int64_t count = 0;
  for (auto [index, row] : llvm::enumerate(stored.fragments.rows)) {
    for (int64_t next = 0; next < columns; next += step, ++count) {
      // The last box may overlap the one before.
      int64_t column = std::min(next, columns - step);
      Box box{b.add(firstRow, row), b.i32(column),
              b.add(own, count % turns * buffer.getByteCount())};
      if (stored.isAcross)
        std::swap(box.line, box.along);
      // The last tile's boxes may have ended on any buffer.
      if (count == 0 || count >= turns) {
        if (op.getMap())
          b.emit(fmt::format("cp.async.bulk.wait_group.read {};",
                             count == 0 ? 0 : turns - 1));
        waitForTeam();
      }
      fill(box, index, column);
      send(box);
    }
  }
  // Shared memory must outlive the copies that read it.
  Operation *work = op->getParentOfType<ForTilesOp>();
  b.setInsertionPointAfter(work ? work : op);
  if (op.getMap())
    b.emit("cp.async.bulk.wait_group.read 0;");
  op.erase();
  return success();
}

LogicalResult tile::selectStore(StoreAsyncOp op) {
  std::optional<StoredFragments> stored =
      StoredFragments::match(op.getValue(), op.getView().getType());
  if (stored && succeeded(StoreLowering(op, *stored).run()))
    return success();
  return emitError(
      op.getLoc(),
      "expected whole rows of 16-bit fragments, and swizzled buffers that each "
      "hold 16 rows of one subgroup, or of four");
}
