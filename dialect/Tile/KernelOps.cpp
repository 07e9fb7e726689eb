// Kernels, their sizes and their loop over work tiles.

#include "Plan/Signature.h"
#include "Tile/Syntax.h"

using namespace mlir;
using namespace mlir::tile;

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &result) {
  Properties &properties = result.getOrAddProperties<Properties>();
  SmallVector<Attribute> declarations;
  SmallVector<OpAsmParser::Argument> arguments;
  auto parseOne = [&] {
    declarations.push_back(parseDeclaration(parser));
    return success(declarations.back() != nullptr);
  };
  if (parser.parseSymbolName(properties.sym_name) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalLessGreater,
                                     parseOne) ||
      parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren,
                               /*allowType=*/true) ||
      parser.parseOptionalAttrDictWithKeyword(result.attributes))
    return failure();
  SmallVector<StringRef> names;
  for (const OpAsmParser::Argument &argument : arguments)
    names.push_back(argument.ssaName.name.drop_front());
  properties.parameters = parser.getBuilder().getArrayAttr(declarations);
  properties.names = parser.getBuilder().getStrArrayAttr(names);
  Region &body = *result.addRegion();
  if (parser.parseRegion(body, arguments))
    return failure();
  if (body.empty())
    body.emplaceBlock();
  return success();
}

void KernelOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  if (!getParameters().empty()) {
    printer << '<';
    llvm::interleaveComma(getDeclarations(), printer, [&](auto declaration) {
      printDeclaration(printer, declaration);
    });
    printer << '>';
  }
  printer << '(';
  llvm::interleaveComma(getBody().getArguments(), printer, [&](auto argument) {
    printer.printRegionArgument(argument);
  });
  printer << ')';
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(),
      {getSymNameAttrName(), getParametersAttrName(), getNamesAttrName()});
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

void KernelOp::getAsmBlockArgumentNames(Region &region,
                                        OpAsmSetValueNameFn setName) {
  for (auto [argument, name] :
       llvm::zip(region.getArguments(), getNames().getAsRange<StringAttr>()))
    setName(argument, name);
}

DeclarationAttr KernelOp::findDeclaration(StringAttr name) {
  for (DeclarationAttr declaration : getDeclarations())
    if (declaration.getName() == name)
      return declaration;
  return {};
}

LogicalResult KernelOp::verify() {
  size_t count = getBody().getNumArguments();
  if (count > tilejit::kMaxParameters ||
      getParameters().size() > tilejit::kMaxSizes)
    return emitOpError() << "has " << count << " arguments and "
                         << getParameters().size()
                         << " parameters, but the limits are "
                         << tilejit::kMaxParameters << " and "
                         << tilejit::kMaxSizes;
  ArrayRef<int64_t> copies = getWorkspaceCopies().value_or(ArrayRef<int64_t>());
  if (getNames().size() != count ||
      getWorkspaceSlots().value_or(ArrayRef<int64_t>()).size() + copies.size() >
          count ||
      llvm::any_of(copies, [&](uint64_t source) { return source >= count; }))
    return emitOpError("has names or workspace slots for arguments that it "
                       "lacks");
  for (BlockArgument argument : getBody().getArguments())
    if (Type type = argument.getType();
        !isa<ViewType>(type) && (!isElementType(type) || type.isInteger(1)))
      return mlir::emitError(argument.getLoc())
             << "expected a view or a number as a kernel's argument, but found "
             << type;

  llvm::SmallDenseSet<StringAttr> seen;
  for (DeclarationAttr declaration : getDeclarations())
    if (!seen.insert(declaration.getName()).second)
      return emitOpError() << "declares " << declaration.getName().getValue()
                           << " twice";
  for (DeclarationAttr declaration : getDeclarations()) {
    Attribute covers = declaration.getCovers();
    auto name = dyn_cast_if_present<ParameterAttr>(covers);
    DeclarationAttr size = name ? findDeclaration(name.getName()) : nullptr;
    if (covers &&
        (declaration.getKind() != ParameterKind::Int || !isLength(covers, 0) ||
         (size && size.getKind() != ParameterKind::Size)))
      return emitOpError() << "expects " << declaration.getName().getValue()
                           << " to cover a size, but found "
                           << formatDims(covers);
  }
  return success();
}

/// Checks that each parameter in `op` is declared, and of a kind that may stand
/// there: a size is not known early enough to be a tile's length or a step.
static LogicalResult verifyParameterUses(KernelOp kernel, Operation *op) {
  auto check = [&](StringAttr name, ArrayRef<ParameterKind> kinds) {
    DeclarationAttr declaration = kernel.findDeclaration(name);
    if (declaration && llvm::is_contained(kinds, declaration.getKind()))
      return WalkResult::advance();
    InFlightDiagnostic error = op->emitError()
                               << "expected a parameter of kind '"
                               << stringifyParameterKind(kinds.front())
                               << "', but " << name.getValue();
    if (declaration)
      error << " is of kind '" << stringifyParameterKind(declaration.getKind())
            << "'";
    else
      error << " is not declared";
    return WalkResult::interrupt();
  };
  auto isValid = [&](auto element, bool allowsSizes) {
    SmallVector<ParameterKind, 2> kinds{ParameterKind::Int};
    if (allowsSizes)
      kinds.insert(kinds.begin(), ParameterKind::Size);
    return !element
                .walk(
                    [&](ParameterAttr use) {
                      return check(use.getName(), kinds);
                    },
                    [&](ParameterType use) {
                      return check(use.getName(), ParameterKind::Type);
                    })
                .wasInterrupted();
  };

  for (Type type : op == kernel ? TypeRange(kernel.getBody().getArguments())
                                : TypeRange(op->getResults()))
    if (!isValid(type, isa<ViewType>(type)))
      return failure();
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (!isValid(attribute.getValue(),
                 isa<KernelOp, SizeOp>(op) || attribute.getName() == "extents"))
      return failure();
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  if (walk([&](Operation *op) {
        return WalkResult(verifyParameterUses(*this, op));
      }).wasInterrupted())
    return failure();
  Block &block = getBlock();
  if (block.empty() || !isa<ForTilesOp, RolesOp>(block.back()) ||
      llvm::count_if(block, [](Operation &op) {
        return isa<ForTilesOp, RolesOp>(op);
      }) != 1)
    return emitOpError("expects one tile.for_tiles, as its last operation");
  if (isa<RolesOp>(block.back()))
    for (Region &role : block.back().getRegions())
      if (!llvm::hasNItemsOrMore(role.getOps<ForTilesOp>(), 1) ||
          !llvm::hasNItemsOrLess(role.getOps<ForTilesOp>(),
                                 role.getRegionNumber() == 0 ? 2 : 1))
        return block.back().emitOpError("expects one tile.for_tiles in each "
                                        "role, but the producer may have two");
  for (Operation &op : block.without_terminator())
    if (&op != &block.back() && !isa<RingOp>(op) &&
        op.walk([](Operation *inner) {
            return isa<StoreOp, ScatterOp, AtomicOp>(inner)
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          }).wasInterrupted())
      return op.emitOpError("writes outside tile.for_tiles, where every "
                            "workgroup would repeat it");
  return success();
}

LogicalResult RowExtentOp::verify() {
  auto clashes = [](Operation *op) {
    return WalkResult(
        failure(isa<RowExtentOp, StoreOp, ScatterOp, AtomicOp>(op)));
  };
  for (Operation *op = (*this)->getPrevNode(); op; op = op->getPrevNode())
    if (op->walk(clashes).wasInterrupted())
      return emitOpError("must come before any write, and only once");
  return success();
}

LogicalResult SizeOp::verify() {
  if (!isLength(getLength(), 0))
    return emitOpError("expects a parameter or a number of at least 0");
  return success();
}

OpFoldResult SizeOp::fold(FoldAdaptor) {
  auto number = dyn_cast<IntegerAttr>(getLength());
  return number ? IntegerAttr::get(getType(), number.getInt()) : Attribute();
}

ParseResult ForTilesOp::parse(OpAsmParser &parser, OperationState &result) {
  Properties &properties = result.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> origin;
  if (parser.parseArgumentList(origin, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("over") || parseLengths(parser, properties.extents) ||
      parser.parseKeyword("step") || parseLengths(parser, properties.steps) ||
      parser.parseOptionalAttrDictWithKeyword(result.attributes))
    return failure();
  for (OpAsmParser::Argument &argument : origin)
    argument.type = parser.getBuilder().getIndexType();
  return parser.parseRegion(*result.addRegion(), origin);
}

void ForTilesOp::print(OpAsmPrinter &printer) {
  printer << " (" << getBody().getArguments() << ") over ";
  printLengths(printer, getExtents());
  printer << " step ";
  printLengths(printer, getSteps());
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(), {getExtentsAttrName(), getStepsAttrName()});
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

LogicalResult ForTilesOp::verify() {
  // The split pass adds an axis, and runs after the kernel has a plan.
  auto kernel = (*this)->getParentOfType<KernelOp>();
  size_t most = tilejit::kMaxWorkAxes - (kernel && kernel.getPlan() ? 0 : 1);
  size_t count = getBody().getNumArguments();
  if (count < 1 || count > most || getExtents().size() != count ||
      getSteps().size() != count ||
      !llvm::all_of(getBody().getArgumentTypes(), llvm::IsaPred<IndexType>))
    return emitOpError() << "expects 1 to " << most
                         << " axes, each with an index, an extent and a step";
  for (auto [extent, step] : llvm::zip(getExtents(), getSteps()))
    if (!isLength(extent, 0) || !isLength(step, 1))
      return emitOpError() << "expects a positive step over an extent of at "
                              "least 0, but found "
                           << formatDims(step) << " over "
                           << formatDims(extent);
  if (getClusterAxis().value_or(0) >= count)
    return emitOpError("has no such cluster axis");
  return success();
}
