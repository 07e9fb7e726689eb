// Matrix products as `wgmma`, or as `ldmatrix` and `mma.sync`.

#include "Target/PTX/Fragments.h"
#include "Target/PTX/Select.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::getMatrixLineOffset(PtxBuilder &b, SharedType buffer,
                                ValueRange origin, const Indices &offsets,
                                const Indices &second, const Indices &third) {
  Value lane = b.getLane();
  SmallVector<Value> line(origin);
  for (int axis : {0, 1}) {
    line[axis] =
        b.add(line[axis], b.dot({b.rem(b.div(lane, 8), 2), b.div(lane, 16)},
                                {second[axis], third[axis]}));
    if (axis != buffer.getLayout().getContiguous())
      line[axis] = b.add(
          line[axis], b.rem(lane, std::min<int64_t>(buffer.getLineCount(), 8)));
  }
  return b.getElementOffset(buffer, line, offsets);
}

static const char *getTypeName(MmaOp op) {
  Type type = getElementType(op.getA().getType());
  if (sumsFp8InF32(op))
    return isa<Float8E5M2Type>(type) ? "e5m2" : "e4m3";
  return type.isBF16() ? "bf16" : "f16";
}

namespace {

/// One operand in shared memory, by its outer axis (m or n) and its depth.
struct Operand {
  Operand(Value buffer, int outerAxis)
      : buffer(buffer), type(cast<SharedType>(buffer.getType())),
        outerAxis(outerAxis),
        isTransposed(type.getLayout().getContiguous() == outerAxis),
        swizzle(type.getLayout().getSwizzle()),
        panelBytes(type.getLineCount() * swizzle) {}

  /// `wgmma` applies the swizzle itself, to addresses computed without it.
  int64_t getPlainOffset(int64_t outer, int64_t depth) const {
    auto [along, line] =
        isTransposed ? std::pair(outer, depth) : std::pair(depth, outer);
    int64_t width = type.getPanelWidth();
    return along / width * panelBytes + line * swizzle +
           along % width * getByteWidth(type.getElementType());
  }

  /// The halves of a matrix descriptor, as the PTX manual lays it out: the
  /// address and the panels' stride; the stride of eight lines and the swizzle.
  Value getLowDescriptor(PtxBuilder &b, Value offset) const {
    Value address = b.add(b.getBufferAddress(buffer), offset);
    return b.bitOr(b.shr(b.bitAnd(address, 0x3ffff), 4),
                   (isTransposed ? panelBytes / 16 : 1) << 16);
  }
  /// Text that sets `name` to the descriptor of a part, from the low half in
  /// operand `input`.
  std::string describe(char name, size_t input, int64_t outer,
                       int64_t depth) const {
    uint32_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3;
    return fmt::format("add.u32 low, ${}, {};\nmov.b64 {}, {{low, {:#x}}};\n",
                       input, getPlainOffset(outer, depth) / 16, name,
                       static_cast<uint32_t>(8 * swizzle / 16) | mode << 30);
  }

  Value buffer;
  SharedType type;
  int outerAxis;
  /// Its lines run along the outer axis.
  bool isTransposed;
  int64_t swizzle;
  int64_t panelBytes;
};

} // namespace

/// Instructions as one group.
static std::string group(const std::string &instructions) {
  return "wgmma.fence.sync.aligned;\n" + instructions +
         "wgmma.commit_group.sync.aligned;\n";
}

static std::string enclose(const std::string &text, bool waits) {
  return fmt::format("{{\n.reg .b32 low;\n.reg .b64 a, b;\n{}{}}}", text,
                     waits ? "wgmma.wait_group.sync.aligned 0;\n" : "");
}

/// The low descriptor of this warpgroup's first rows.
static Value describeOwnRows(PtxBuilder &b, MmaOp op, const Operand &left) {
  constexpr int64_t kGroupRows = kWarpsPerGroup * kFragmentRows;
  Value group = b.div(
      b.getSubgroupOrigin(getDistribution(op), kWarpsPerGroup)[0], kGroupRows);
  return left.getLowDescriptor(
      b, b.mul(group, left.getPlainOffset(kGroupRows, 0)));
}

/// By row, then depth: the four registers of each instruction.
static Registers pairLeftOperand(PtxBuilder &b, MmaOp op) {
  Indices held = Fragments::match(getDistribution(op.getA()))
                     .value_or(Fragments())
                     .registers;
  Registers halves = b.unpack(op.getA());
  Registers pairs;
  for (size_t index = 0; index < held.size(); index += 2)
    pairs.push_back(b.pair(halves[held[index]], halves[held[index + 1]]));
  return pairs;
}

static bool startsFromZero(MmaOp op) {
  auto start = op.getAccumulator().getDefiningOp<SplatOp>();
  return start && matchPattern(start.getValue(), m_PosZeroFloat());
}

/// The fp8 instruction drops bits of its own accumulator. So it starts from
/// zero, in as many columns as the spare registers hold, and the threads add
/// that in.
static void emitCoarseWgmma(PtxBuilder &b, MmaOp op, const Fragments &fragments,
                            Registers &sums) {
  constexpr size_t kMostRegisters = 192;
  constexpr int64_t kDepth = 2 * kFragmentDepth;
  constexpr int64_t kCoarseDepth = 128;
  Operand left(op.getA(), 0);
  Operand right(op.getB(), 1);
  bool isFresh = startsFromZero(op);
  size_t columns = fragments.columns.size();
  size_t spare =
      std::max<size_t>(kMostRegisters - std::min(sums.size(), kMostRegisters),
                       16) /
      4;
  size_t each =
      isFresh ? columns
              : llvm::divideCeil(columns, llvm::divideCeil(columns, spare));
  Registers descriptors{describeOwnRows(b, op, left),
                        right.getLowDescriptor(b, b.i32(0))};
  int64_t depth = right.type.getShape()[0];
  for (int64_t front = 0; front < depth; front += kCoarseDepth) {
    for (auto [index, row] : llvm::enumerate(fragments.rows)) {
      for (size_t first = 0; first < columns; first += each) {
        size_t count = 4 * std::min(each, columns - first);
        std::string text;
        for (int64_t k = front; k < std::min(front + kCoarseDepth, depth);
             k += kDepth)
          text += left.describe('a', count, row, k) +
                  right.describe('b', count + 1, fragments.columns[first], k) +
                  fmt::format("wgmma.mma_async.sync.aligned.m64n{0}k32.f32.{1}."
                              "{1} {2}, a, b, {3:d}, 1, 1;\n",
                              2 * count, getTypeName(op),
                              formatVector(0, count), k > front);
        InstructionOp parts =
            b.emit(enclose(group(text), /*waits=*/true), descriptors,
                   SmallVector<Type>(count, b.getF32Type()));
        for (auto [reg, part] :
             llvm::zip(ArrayRef(fragments.registers)
                           .drop_front(4 * (index * columns + first)),
                       parts.getResults()))
          sums[reg] = isFresh && front == 0
                          ? Value(part)
                          : arith::AddFOp::create(b, sums[reg], part);
      }
    }
  }
}

/// All in one block of text, so that nothing can move a register of the
/// accumulator between the fence and the commit; `ptxas` would serialise that.
static void emitWgmma(PtxBuilder &b, MmaOp op, const Fragments &fragments,
                      Registers &sums) {
  Operand right(op.getB(), 1);
  Registers inputs;
  for (int64_t reg : fragments.registers)
    inputs.push_back(sums[reg]);
  SmallVector<Type> types(ValueRange(inputs).getTypes());
  // The first instruction can overwrite, which saves clearing the registers.
  bool isFresh = startsFromZero(op) && !op.getStretches();
  if (isFresh)
    inputs.clear();
  auto add = [&](Value input) {
    inputs.push_back(input);
    return types.size() + inputs.size() - 1;
  };

  // The left operand is a buffer, or else pairs of registers.
  std::optional<Operand> left;
  size_t firstLeft = types.size() + inputs.size();
  if (op.getFromRegisters()) {
    for (Value pair : pairLeftOperand(b, op))
      add(pair);
  } else {
    left.emplace(op.getA(), 0);
    add(describeOwnRows(b, op, *left));
  }
  size_t rightInput = add(right.getLowDescriptor(b, b.i32(0)));

  size_t rowRegisters = 4 * fragments.columns.size();
  int64_t depth = right.type.getShape()[0];
  auto multiply = [&](int64_t columns) {
    std::string text;
    for (int64_t k = 0; k < depth; k += kFragmentDepth) {
      text += right.describe('b', rightInput, 0, k);
      for (auto [index, row] : llvm::enumerate(fragments.rows)) {
        if (left)
          text += left->describe('a', firstLeft, row, k);
        text += fmt::format(
            "wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {2}, "
            "{3}, b, {6:d}, 1, 1, {4}{5:d};\n",
            columns, getTypeName(op),
            formatVector(index * rowRegisters, columns / 2),
            left ? "a"
                 : formatVector(
                       firstLeft + (index * depth + k) / kFragmentDepth * 4, 4),
            !left                ? ""
            : left->isTransposed ? "1, "
                                 : "0, ",
            right.isTransposed, !isFresh || k > 0);
      }
    }
    return group(text);
  };

  int64_t most = right.type.getShape()[1];
  int64_t least = b.plan.getLeastRows();
  std::string text;
  if (op.getStretches() && least > 0 && least < most) {
    // The width is part of the instruction, so each has its own.
    std::string labels;
    for (int64_t columns = least; columns <= most;
         columns += kFragmentColumns) {
      labels += fmt::format("{}n{}", columns == least ? "" : ", ", columns);
      text +=
          fmt::format("n{}:\n{}bra.uni done;\n", columns, multiply(columns));
    }
    text = fmt::format(
        "widths: .branchtargets {};\nbrx.idx.uni ${}, widths;\n{}done:\n",
        labels, add(b.div(b.sub(b.getRowStep(), least), kFragmentColumns)),
        text);
  } else {
    text = multiply(most);
  }
  InstructionOp product = b.emit(enclose(text, !op.getAsync()), inputs, types,
                                 /*inPlace=*/!isFresh);
  for (auto [reg, sum] : llvm::zip(fragments.registers, product.getResults()))
    sums[reg] = sum;
}

static Registers loadMatrices(PtxBuilder &b, const Operand &operand,
                              Value outer, const Indices &offsets,
                              const Indices &second, const Indices &third,
                              size_t count) {
  SmallVector<Value> origin(2, b.i32(0));
  origin[operand.outerAxis] = outer;
  Value address = b.add(
      b.getBufferAddress(operand.buffer),
      getMatrixLineOffset(b, operand.type, origin, offsets, second, third));
  return b
      .emit(fmt::format(
                "ldmatrix.sync.aligned.m8n8.x{0}{1}.shared.b16 {2}, [${0}];",
                count, operand.isTransposed ? ".trans" : "",
                formatVector(0, count)),
            address, SmallVector<Type>(count, b.getI32Type()))
      .getResults();
}

static void emitMmaSync(PtxBuilder &b, MmaOp op, const Fragments &fragments,
                        Registers &sums) {
  Operand right(op.getB(), 1);
  Registers held = op.getFromRegisters() ? pairLeftOperand(b, op) : Registers();
  int64_t depth = right.type.getShape()[0];
  SmallVector<Value> origin = b.getSubgroupOrigin(getDistribution(op), 1);
  std::string text =
      fmt::format("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 "
                  "{1}, {2}, {3}, {1};",
                  getTypeName(op), formatVector(0, 4), formatVector(8, 4),
                  formatVector(12, 2));
  const Indices &columns = fragments.columns;
  // One load takes two fragments: side by side, or else one behind the other.
  bool loadsDeep = columns.size() == 1 && depth % (2 * kFragmentDepth) == 0;
  Registers rights;
  for (int64_t k = 0; k < depth; k += kFragmentDepth) {
    rights.erase(rights.begin(),
                 rights.begin() + std::min(rights.size(), 2 * columns.size()));
    for (size_t first = rights.size() / 2; first < columns.size(); first += 2) {
      size_t last = std::min(first + 1, columns.size() - 1);
      llvm::append_range(
          rights, loadMatrices(b, right, origin[1], {k, columns[first]}, {8, 0},
                               {loadsDeep ? kFragmentDepth : 0,
                                columns[last] - columns[first]},
                               loadsDeep || last > first ? 4 : 2));
    }
    for (auto [index, row] : llvm::enumerate(fragments.rows)) {
      Registers lefts = held.empty()
                            ? loadMatrices(b, Operand(op.getA(), 0), origin[0],
                                           {row, k}, {8, 0}, {0, 8}, 4)
                            : Registers(ArrayRef(held).slice(
                                  (index * depth + k) / kFragmentDepth * 4, 4));
      for (size_t column = 0; column < columns.size(); ++column) {
        ArrayRef<int64_t> registers = fragments.getRegisters(index, column);
        Registers inputs = llvm::map_to_vector(
            registers, [&](int64_t reg) { return sums[reg]; });
        llvm::append_range(inputs, lefts);
        llvm::append_range(inputs, ArrayRef(rights).slice(2 * column, 2));
        InstructionOp product =
            b.emit(text, inputs, SmallVector<Type>(4, b.getF32Type()),
                   /*inPlace=*/true);
        for (auto [reg, sum] : llvm::zip(registers, product.getResults()))
          sums[reg] = sum;
      }
    }
  }
}

LogicalResult tile::selectProduct(MmaOp op) {
  if (!op.getInstruction())
    return success();
  PtxBuilder b(op);
  std::optional<Fragments> fragments = Fragments::match(getDistribution(op));
  auto isReadable = [&](Value operand) {
    auto buffer = dyn_cast<SharedType>(operand.getType());
    return buffer &&
           (buffer.getLayout().getSwizzle() != 0 ||
            (!isWgmma(op) && buffer.getPanelWidth() % 8 == 0 &&
             buffer.getShape()[buffer.getLayout().getContiguous()] % 8 == 0));
  };
  bool byGroups = isWgmma(op) && fragments && fragments->fitsWarpgroups &&
                  b.plan.getTarget() == tilejit::Target::Sm90a;
  bool isCoarse = sumsFp8InF32(op);
  auto runsAlong = [](Value operand, int64_t axis) {
    auto buffer = dyn_cast<SharedType>(operand.getType());
    return buffer && buffer.getLayout().getContiguous() == axis;
  };
  if (!fragments || !explainNoInstruction(op).empty() ||
      (isCoarse &&
       !(byGroups && runsAlong(op.getA(), 1) && runsAlong(op.getB(), 0))) ||
      !(op.getFromRegisters() ? holdsLeftOperand(op) : isReadable(op.getA())) ||
      !isReadable(op.getB()) || (!byGroups && op.getInstruction() != kMmaSync))
    return emitError(op.getLoc())
           << "instruction " << op.getInstructionAttr()
           << " does not take these operands on this target; wgmma and "
              "mma.sync "
              "take swizzled 16-bit buffers, and an accumulator in fragments";
  Registers sums = b.unpack(op.getAccumulator());
  (isCoarse   ? emitCoarseWgmma
   : byGroups ? emitWgmma
              : emitMmaSync)(b, op, *fragments, sums);
  op.replaceAllUsesWith(PackOp::create(b, op.getType(), sums).getResult());
  op.erase();
  return success();
}

void tile::selectWait(MmaWaitOp op) {
  PtxBuilder b(op);
  std::string text =
      fmt::format("wgmma.wait_group.sync.aligned {};", op.getPending());
  Value result = op.getValue();
  if (op.getPending() > 0) {
    b.emit(text);
  } else {
    // Passing the registers through keeps their readers after the wait.
    Registers sums = b.unpack(result);
    result = PackOp::create(
        b, op.getType(),
        b.emit(text, sums, ValueRange(sums).getTypes(), /*inPlace=*/true)
            .getResults());
  }
  op.replaceAllUsesWith(result);
  op.erase();
}
