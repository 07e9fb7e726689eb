// 1. Replace our own lane operations by NVVM intrinsics and inline PTX.
// 2. Convert `scf`, `arith` and `func` by MLIR's patterns.
// 3. Mark each function as a kernel, with its launch bounds.

#include "Target/PTX/PTX.h"
#include "Target/PTX/PtxBuilder.h"
#include "Target/PTX/Spread.h"
#include "Transforms/Lanes/Function.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "Target/PTX/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using Values = SmallVector<Value>;

constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;
constexpr StringLiteral kSharedName = "shared_memory";

namespace {

class LaneLowering {
public:
  LaneLowering(func::FuncOp function, LaunchShape shape)
      : function(function), shape(shape), b(function) {}
  LogicalResult run();

private:
  std::optional<Values> lower(Operation *op);
  Value callIntrinsic(StringRef name, Type type, ValueRange operands = {});
  Value shuffle(Value value, Value lane);
  Values assemble(StringRef text, ValueRange inputs, TypeRange outputs,
                  bool inPlace = false, bool isPure = false);
  Value getAddress(Value base, Value offset);
  Value join(ValueRange values);
  Values split(Value line, TypeRange types);
  Values toWords(ValueRange values);
  Values load(LaneLoadOp op);
  Values store(LaneStoreOp op);
  Values copy(LaneCopyOp op);
  Value combine(LaneAtomicOp op);

  func::FuncOp function;
  LaunchShape shape;
  IndexBuilder b;
};

} // namespace

static bool isShared(Value pointer) {
  auto type = dyn_cast<LLVM::LLVMPointerType>(pointer.getType());
  return type && type.getAddressSpace() == kSharedSpace;
}

static char getConstraint(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? 'f' : 'd';
  unsigned width = type.isIntOrFloat() ? getBitWidth(type) : 64;
  return width == 1 ? 'b' : width <= 16 ? 'h' : width == 32 ? 'r' : 'l';
}

Value LaneLowering::callIntrinsic(StringRef name, Type type,
                                  ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr("llvm." + name),
                                       operands)
      .getResult(0);
}

Value LaneLowering::shuffle(Value value, Value lane) {
  return callIntrinsic("nvvm.shfl.sync.idx.i32", b.getI32Type(),
                       {b.i32(-1), value, lane, b.i32(kWarpSize - 1)});
}

Values LaneLowering::assemble(StringRef text, ValueRange inputs,
                              TypeRange outputs, bool inPlace, bool isPure) {
  SmallVector<std::string> constraints;
  for (Type type : outputs)
    constraints.push_back({'=', getConstraint(type)});
  Values operands = inputs;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (isShared(operand))
      operand = LLVM::PtrToIntOp::create(b, b.getI32Type(), operand);
    else if (operand.getType().isIndex())
      operand = b.resize(operand, b.getI64Type());
    constraints.push_back(inPlace && index < outputs.size()
                              ? std::to_string(index)
                              : std::string{getConstraint(operand.getType())});
  }
  if (!isPure)
    constraints.emplace_back("~{memory}");

  Type type = outputs.size() == 1 ? outputs.front() : Type();
  if (outputs.size() > 1)
    type = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                            llvm::to_vector(outputs));
  auto call = LLVM::InlineAsmOp::create(
      b, type, operands, text, llvm::join(constraints, ","), !isPure,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, {}, {});
  if (outputs.size() <= 1)
    return Values(call.getResults());
  Values results;
  for (int64_t index = 0; index < std::ssize(outputs); ++index)
    results.push_back(LLVM::ExtractValueOp::create(b, call.getRes(), index));
  return results;
}

Value LaneLowering::getAddress(Value base, Value offset) {
  if (offset.getType().isIndex())
    offset = b.resize(offset, b.getI64Type());
  return LLVM::GEPOp::create(b, base.getType(), b.getI8Type(), base, offset);
}

Value LaneLowering::join(ValueRange values) {
  if (values.size() == 1)
    return values.front();
  Value line = LLVM::PoisonOp::create(b, getLineType(values.getTypes()));
  for (auto [index, value] : llvm::enumerate(values))
    line = LLVM::InsertElementOp::create(b, line, value,
                                         b.i32(static_cast<int64_t>(index)));
  return line;
}

/// The bits of `line` as values of `types`.
Values LaneLowering::split(Value line, TypeRange types) {
  line = b.createOrFold<LLVM::BitcastOp>(getLineType(types), line);
  Values values(types.size(), line);
  for (int64_t index = 0; values.size() > 1 && index < std::ssize(values);
       ++index)
    values[index] = LLVM::ExtractElementOp::create(b, line, b.i32(index));
  return values;
}

/// The registers of a predicated access. The narrowest has 16 bits.
Values LaneLowering::toWords(ValueRange values) {
  unsigned bytes = countBytes(values.getTypes());
  if (bytes == 1)
    return {b.resize(values.front(), b.getI16Type())};
  unsigned width = std::min(bytes, 4U);
  return split(join(values),
               SmallVector<Type>(bytes / width, b.getIntegerType(8 * width)));
}

/// Such as `global.v4.b32`.
static std::string getAccessSuffix(Value address, TypeRange types,
                                   bool isOnce = false) {
  unsigned bytes = countBytes(types);
  return fmt::format("{}{}.b{}",
                     isShared(address) ? "shared"
                     : isOnce          ? "global.cs"
                                       : "global",
                     bytes > 4 ? fmt::format(".v{}", bytes / 4) : "",
                     8 * std::min(bytes, 4U));
}

// A masked access is a predicated instruction. A branch would end the block,
// and keep the next loads from being issued while this one is in flight.
Values LaneLowering::load(LaneLoadOp op) {
  TypeRange types = op.getResultTypes();
  Value address = getAddress(op.getBaseMutable().get(), op.getOffset());
  if (!op.getMask())
    return split(
        LLVM::LoadOp::create(b, getLineType(types), address, countBytes(types)),
        types);
  Values inputs = toWords(Values(types.size(), op.getFill()));
  SmallVector<Type> words(ValueRange(inputs).getTypes());
  inputs.append({op.getMask(), address});
  Value line = join(
      assemble(fmt::format("@${} ld.{} {}, [${}];", 2 * words.size(),
                           getAccessSuffix(address, types, op.getOnce()),
                           formatVector(0, words.size()), 2 * words.size() + 1),
               inputs, words, /*inPlace=*/true));
  return split(countBytes(types) == 1 ? b.resize(line, b.getI8Type()) : line,
               types);
}

Values LaneLowering::store(LaneStoreOp op) {
  TypeRange types = op.getValues().getTypes();
  Value address = getAddress(op.getBaseMutable().get(), op.getOffset());
  if (!op.getMask()) {
    LLVM::StoreOp::create(b, join(op.getValues()), address, countBytes(types));
    return {};
  }
  Values inputs{op.getMask(), address};
  llvm::append_range(inputs, toWords(op.getValues()));
  return assemble(fmt::format("@$0 st.{} [$1], {};",
                              getAccessSuffix(address, types),
                              formatVector(2, inputs.size() - 2)),
                  inputs, {});
}

// An evict-first policy gains nothing here, and `ptxas` 13.0 may make an
// illegal instruction of it.
Values LaneLowering::copy(LaneCopyOp op) {
  return assemble(
      "cp.async.cg.shared.global [$0], [$1], 16, $2;",
      {getAddress(op.getSharedMutable().get(), op.getSharedOffset()),
       getAddress(op.getBaseMutable().get(), op.getOffset()),
       b.select(op.getMask(), b.i32(tilejit::kMaxAlignBytes), b.i32(0))},
      {});
}

Value LaneLowering::combine(LaneAtomicOp op) {
  std::string name = stringifyArithmetic(op.getKind()).str();
  if (isa<FloatType>(op.getType()))
    name.insert(0, "f");
  else if (!llvm::is_contained({"add", "min", "max"}, name))
    name.insert(0, "_");
  return LLVM::AtomicRMWOp::create(
      b, LLVM::symbolizeAtomicBinOp(name).value_or(LLVM::AtomicBinOp::add),
      getAddress(op.getBaseMutable().get(), op.getOffset()), op.getValue(),
      LLVM::AtomicOrdering::monotonic, "device");
}

std::optional<Values> LaneLowering::lower(Operation *op) {
  auto read = [&](StringRef name) {
    return callIntrinsic(("nvvm.read.ptx.sreg." + name).str(), b.getI32Type());
  };
  int64_t spread = shape.plan.getSpread();
  auto getThread = [&] {
    return b.add(b.mul(b.rem(read("ctaid.x"), spread), shape.threads / spread),
                 read("tid.x"));
  };
  auto call = [&](StringRef name) {
    return Values{
        callIntrinsic(name, op->getResult(0).getType(), op->getOperands())};
  };
  return llvm::TypeSwitch<Operation *, std::optional<Values>>(op)
      .Case([&](ThreadIdOp) { return Values{getThread()}; })
      .Case(
          [&](WorkgroupIdOp) { return Values{b.div(read("ctaid.x"), spread)}; })
      .Case([&](WorkgroupCountOp) {
        return Values{b.div(read("nctaid.x"), spread)};
      })
      // The shuffle shows `ptxas` that the value can live in a uniform
      // register.
      .Case([&](SubgroupIdOp) {
        return Values{shuffle(b.div(getThread(), kWarpSize), b.i32(0))};
      })
      .Case([&](ElectOp) {
        if (shape.plan.getTarget() == tilejit::Target::Sm90a)
          return assemble("elect.sync _|$0, -1;", {}, b.getI1Type());
        return Values{b.equal(read("laneid"), 0)};
      })
      .Case([&](SharedBaseOp) {
        return Values{LLVM::AddressOfOp::create(
            b, LLVM::LLVMPointerType::get(b.getContext(), kSharedSpace),
            kSharedName)};
      })
      .Case([&](ShuffleOp move) {
        return Values{shuffle(move.getValue(), move.getLane())};
      })
      // Barrier 0 is for the whole block, producers too.
      .Case([&](BarrierOp) {
        int64_t threads = shape.plan.getThreadCount();
        return assemble(threads == shape.threads
                            ? "bar.sync 0;"
                            : fmt::format("bar.sync 1, {};", threads),
                        {}, {});
      })
      .Case([&](JoinOp whole) {
        return split(join(whole.getParts()), whole.getType());
      })
      .Case([&](SeparateOp parts) {
        return split(parts.getWhole(), parts.getResultTypes());
      })
      .Case([&](LaneLoadOp access) { return load(access); })
      .Case([&](LaneStoreOp access) { return store(access); })
      .Case([&](LaneCopyOp access) { return copy(access); })
      .Case([&](LaneAtomicOp access) { return Values{combine(access)}; })
      .Case([&](LanePrefetchOp access) {
        return assemble("prefetch.global.L2 [$0];",
                        getAddress(op->getOperand(0), access.getOffset()), {});
      })
      .Case([&](InstructionOp text) {
        return assemble(text.getText(), text.getInputs(), text.getResultTypes(),
                        text.getInPlace(), text.getPure());
      })
      .Case([&](math::AbsFOp) { return call("fabs"); })
      .Case<math::CeilOp, math::CopySignOp, math::FloorOp, math::FmaOp>(
          [&](auto) { return call(op->getName().stripDialect()); })
      .Default(std::nullopt);
}

LogicalResult LaneLowering::run() {
  for (BlockArgument argument : function.getArguments()) {
    if (isa<tile::PointerType>(argument.getType()))
      argument.setType(
          LLVM::LLVMPointerType::get(b.getContext(), kGlobalSpace));
    if (!isa<TensorMapType>(argument.getType()))
      continue;
    // A CUtensorMap, passed by value.
    argument.setType(LLVM::LLVMPointerType::get(b.getContext()));
    function.setArgAttr(
        argument.getArgNumber(), "llvm.byval",
        TypeAttr::get(LLVM::LLVMArrayType::get(b.getI8Type(), 128)));
    function.setArgAttr(argument.getArgNumber(), "llvm.align",
                        b.getI64IntegerAttr(64));
  }
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  return replaceLaneOps(function, b, [&](Operation *op) { return lower(op); });
}

static void markKernel(LLVM::LLVMFuncOp function, LaunchShape shape) {
  Builder builder(function);
  SmallVector<Attribute> attributes;
  auto set = [&](StringRef name, int64_t value) {
    attributes.push_back(
        builder.getStrArrayAttr({name, std::to_string(value)}));
  };
  set("nvvm.reqntid", shape.threads / shape.plan.getSpread());
  if (int64_t blocks =
          shape.clusterSize * shape.plan.getSpread() * shape.plan.getPoolSize();
      blocks > 1)
    set("nvvm.cluster_dim", blocks);
  // `setmaxnreg` needs to know how many registers the kernel starts with.
  if (shape.threads != shape.plan.getThreadCount())
    set("nvvm.minctasm", 1);
  // With no producer, a second workgroup keeps the memory busy between tiles.
  else if (shape.plan.getLeastSplit() > 0 && shape.threads <= 256 &&
           2 * shape.sharedBytes < shape.plan.getSharedLimit())
    set("nvvm.minctasm", 2);
  function.setPassthroughAttr(builder.getArrayAttr(attributes));
  function.setCConv(LLVM::CConv::PTX_Kernel);
}

static LogicalResult convert(ModuleOp module) {
  MLIRContext *context = module.getContext();
  SmallVector<LaunchShape> shapes;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    FailureOr<LaunchShape> shape =
        LaunchShape::take(function, /*isSpirv=*/false);
    if (failed(shape))
      return failure();
    if (shape->plan.getSpread() > 1)
      spreadSharedMemory(function, shape->plan);
    if (failed(LaneLowering(function, *shape).run()))
      return failure();
    shapes.push_back(*shape);
  }
  // The widest swizzle repeats every 1024 bytes.
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  LLVM::GlobalOp::create(b, LLVM::LLVMArrayType::get(b.getI8Type(), 0),
                         /*isConstant=*/false, LLVM::Linkage::External,
                         kSharedName, Attribute(),
                         /*alignment=*/1024, kSharedSpace);

  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<ModuleOp>();
  if (failed(lowerControlFlow(module)) ||
      failed(applyFullConversion(module, target, std::move(patterns),
                                 {.allowPatternRollback = false})))
    return failure();
  for (auto [function, shape] :
       llvm::zip(module.getOps<LLVM::LLVMFuncOp>(), shapes))
    markKernel(function, shape);
  return success();
}

namespace {

struct ConvertToLLVMPass
    : tile::impl::ConvertToLLVMPassBase<ConvertToLLVMPass> {
  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }
};

} // namespace
