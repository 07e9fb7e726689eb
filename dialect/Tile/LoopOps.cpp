// The loops within a work tile.

#include "Tile/Syntax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

/// `(%argument = %operand : type, ...)`, appending to both.
static ParseResult
parseBindings(OpAsmParser &parser, OperationState &state,
              SmallVectorImpl<OpAsmParser::Argument> &arguments) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
    OpAsmParser::Argument &argument = arguments.emplace_back();
    OpAsmParser::UnresolvedOperand operand;
    return failure(
        parser.parseArgument(argument) || parser.parseEqual() ||
        parser.parseOperand(operand) || parser.parseColonType(argument.type) ||
        parser.resolveOperand(operand, argument.type, state.operands));
  });
}

static void printBindings(OpAsmPrinter &printer, ValueRange arguments,
                          ValueRange operands) {
  printer << " (";
  llvm::interleaveComma(
      llvm::zip(arguments, operands), printer, [&](auto pair) {
        auto [argument, operand] = pair;
        printer << argument << " = " << operand << " : " << operand.getType();
      });
  printer << ')';
}

/// The optional `init (...)`, whose types are those of the results.
static ParseResult
parseInits(OpAsmParser &parser, OperationState &state,
           SmallVectorImpl<OpAsmParser::Argument> &arguments) {
  size_t before = arguments.size();
  if (succeeded(parser.parseOptionalKeyword("init")) &&
      parseBindings(parser, state, arguments))
    return failure();
  for (const OpAsmParser::Argument &argument :
       llvm::drop_begin(arguments, before))
    state.addTypes(argument.type);
  return success();
}

static void printInits(OpAsmPrinter &printer, Block &body, ValueRange inits) {
  if (inits.empty())
    return;
  printer << " init";
  printBindings(printer, body.getArguments().take_back(inits.size()), inits);
}

static ParseResult parseIndex(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand operand;
  return failure(parser.parseOperand(operand) ||
                 parser.resolveOperand(operand,
                                       parser.getBuilder().getIndexType(),
                                       state.operands));
}

static ParseResult parseBody(OpAsmParser &parser, OperationState &state,
                             ArrayRef<OpAsmParser::Argument> arguments) {
  Region &region = *state.addRegion();
  if (parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(region, arguments))
    return failure();
  if (!region.empty() &&
      (region.back().empty() ||
       !region.back().back().hasTrait<OpTrait::IsTerminator>())) {
    OpBuilder builder(parser.getContext());
    builder.setInsertionPointToEnd(&region.back());
    YieldOp::create(builder, state.location, ValueRange());
  }
  return success();
}

static void printBody(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDictWithKeyword(op->getAttrs(),
                                           {"operandSegmentSizes"});
  printer << ' ';
  printer.printRegion(op->getRegion(0), /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/op->getNumResults() != 0);
}

static LogicalResult verifyBlock(Operation *op, StringRef name, Block &block,
                                 TypeRange taken, TypeRange yielded) {
  if (!llvm::equal(block.getArgumentTypes(), taken))
    return op->emitOpError()
           << "expects its " << name << " to take (" << taken
           << "), but it takes (" << block.getArgumentTypes() << ")";
  auto yield = dyn_cast<YieldOp>(block.back());
  if (!yield)
    return op->emitOpError()
           << "expects its " << name << " to end in tile.yield";
  if (!llvm::equal(yield.getOperandTypes(), yielded))
    return yield.emitOpError() << "expects (" << yielded << "), but found ("
                               << yield.getOperandTypes() << ")";
  return success();
}

static LogicalResult verifyLoop(Operation *op, TypeRange leading,
                                ValueRange inits) {
  if (!llvm::equal(inits.getTypes(), op->getResultTypes()))
    return op->emitOpError("expects results of the types that it carries");
  SmallVector<Type> taken(leading);
  llvm::append_range(taken, inits.getTypes());
  return verifyBlock(op, "body", op->getRegion(0).front(), taken,
                     inits.getTypes());
}

ParseResult FoldOp::parse(OpAsmParser &parser, OperationState &result) {
  SmallVector<OpAsmParser::Argument> arguments;
  if (parseBindings(parser, result, arguments))
    return failure();
  auto iteratorCount = static_cast<int32_t>(arguments.size());
  if (parseInits(parser, result, arguments))
    return failure();
  bool hasRange = succeeded(parser.parseOptionalKeyword("steps"));
  if ((hasRange && (parseIndex(parser, result) || parser.parseKeyword("to") ||
                    parseIndex(parser, result))) ||
      parseBody(parser, result, arguments))
    return failure();
  result.getOrAddProperties<Properties>().operandSegmentSizes = {
      iteratorCount, static_cast<int32_t>(result.types.size()),
      hasRange ? 2 : 0};

  Region &merge = *result.addRegion();
  if (parser.parseOptionalKeyword("merge"))
    return success();
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<OpAsmParser::Argument> parts;
  if (parser.parseArgumentList(parts, AsmParser::Delimiter::Paren))
    return failure();
  if (parts.size() != 2 * result.types.size())
    return parser.emitError(loc)
           << "expected " << 2 * result.types.size()
           << " names, the values of one part and then of the other, but found "
           << parts.size();
  for (auto [index, part] : llvm::enumerate(parts))
    part.type = result.types[index % result.types.size()];
  return parser.parseRegion(merge, parts);
}

void FoldOp::print(OpAsmPrinter &printer) {
  printBindings(printer, getBody().getArguments(), getIterators());
  printInits(printer, getBlock(), getInits());
  if (!getRange().empty())
    printer << " steps " << getRange()[0] << " to " << getRange()[1];
  printBody(printer, *this);
  if (getMerge().empty())
    return;
  printer << " merge (" << getMerge().getArguments() << ") ";
  printer.printRegion(getMerge(), /*printEntryBlockArgs=*/false);
}

LogicalResult FoldOp::verifyRegions() {
  if (getIterators().empty())
    return emitOpError("expects at least one iterator");
  if (!getRange().empty() && getRange().size() != 2)
    return emitOpError("expects a first and a last step, or neither");
  if (failed(verifyLoop(*this, getIterators().getTypes(), getInits())))
    return failure();
  if (getMerge().empty())
    return success();
  SmallVector<Type> parts(getResultTypes());
  llvm::append_range(parts, getResultTypes());
  return verifyBlock(*this, "merge", getMerge().front(), parts,
                     getResultTypes());
}

ParseResult ForOp::parse(OpAsmParser &parser, OperationState &result) {
  SmallVector<OpAsmParser::Argument> arguments(1);
  arguments[0].type = parser.getBuilder().getIndexType();
  return failure(parser.parseArgument(arguments[0]) || parser.parseEqual() ||
                 parseIndex(parser, result) || parser.parseKeyword("to") ||
                 parseIndex(parser, result) || parser.parseKeyword("step") ||
                 parseIndex(parser, result) ||
                 parseInits(parser, result, arguments) ||
                 parseBody(parser, result, arguments));
}

void ForOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getBody().getArgument(0) << " = " << getFrom() << " to "
          << getTo() << " step " << getStep();
  printInits(printer, getBlock(), getInits());
  printBody(printer, *this);
}

LogicalResult ForOp::verifyRegions() {
  return verifyLoop(*this, getFrom().getType(), getInits());
}

LogicalResult SweepOp::verifyRegions() {
  TileType source = getSource().getType();
  if (!source.getDistribution() ||
      withElementType(source, getType().getElementType()) != getType())
    return emitOpError("expects a source with a distribution, and a result "
                       "with the same one");
  Block &body = getBody().front();
  for (Operation &op : body)
    if (!isa<ElementwiseOpInterface, ConstantOp, arith::ConstantOp, SizeOp,
             SweepIndexOp, YieldOp>(op) ||
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<TileType>))
      return op.emitOpError("cannot stand in a sweep, which holds only scalar "
                            "arithmetic");
  SmallVector<Type> taken{source.getElementType()};
  llvm::append_range(taken, getInits().getTypes());
  SmallVector<Type> yielded = taken;
  yielded[0] = getType().getElementType();
  return verifyBlock(*this, "body", body, taken, yielded);
}

LogicalResult SweepIndexOp::verify() {
  size_t count =
      getDims((*this)->getParentOp()->getOperand(0).getType()).size();
  if (getKind() == SweepIndex::Partition)
    count = 2;
  else if (getKind() == SweepIndex::Register)
    count = 1;
  if (getAxis() >= count)
    return emitOpError() << "expects a number below " << count << ", but found "
                         << static_cast<int64_t>(getAxis());
  return success();
}
