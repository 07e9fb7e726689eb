#include "Tile/Syntax.h"

#include "Plan/Signature.h"

using namespace mlir;
using namespace mlir::tile;

ParseResult tile::parseName(AsmParser &parser, StringAttr &name) {
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  name = parser.getBuilder().getStringAttr(keyword);
  return success();
}

void tile::printName(AsmPrinter &printer, StringAttr name) {
  printer << name.getValue();
}

ParseResult tile::parseLength(AsmParser &parser, Attribute &length) {
  int64_t number = 0;
  // Decimal, or the shape 0x4 would be the number 4.
  if (OptionalParseResult parsed = parser.parseOptionalDecimalInteger(number);
      parsed.has_value()) {
    length = parser.getBuilder().getI64IntegerAttr(number);
    return *parsed;
  }
  StringRef name;
  if (parser.parseOptionalKeyword(&name))
    return parser.emitError(parser.getCurrentLocation(),
                            "expected a number or the name of a parameter");
  length = ParameterAttr::get(parser.getContext(),
                              parser.getBuilder().getStringAttr(name));
  return success();
}

std::string tile::formatDims(ArrayRef<Attribute> dims) {
  SmallVector<std::string> words;
  for (Attribute length : dims) {
    if (auto parameter = dyn_cast<ParameterAttr>(length))
      words.push_back(parameter.getName().str());
    else if (auto number = dyn_cast<IntegerAttr>(length))
      words.push_back(llvm::toString(number.getValue(), 10, /*Signed=*/true));
    else
      words.emplace_back("?");
  }
  return dims.empty() ? "a scalar" : llvm::join(words, " x ");
}

void tile::printLength(AsmPrinter &printer, Attribute length) {
  printer << formatDims(length);
}

ParseResult tile::parseLengths(AsmParser &parser, ArrayAttr &lengths) {
  SmallVector<Attribute> items;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parseLength(parser, items.emplace_back());
      }))
    return failure();
  lengths = parser.getBuilder().getArrayAttr(items);
  return success();
}

void tile::printLengths(AsmPrinter &printer, ArrayAttr lengths) {
  printer << '[';
  llvm::interleaveComma(lengths, printer, [&](Attribute length) {
    printLength(printer, length);
  });
  printer << ']';
}

bool tile::isLength(Attribute length, int64_t least) {
  if (auto number = dyn_cast<IntegerAttr>(length))
    return number.getType().isSignlessInteger(64) && number.getInt() >= least &&
           number.getInt() <= tilejit::kMaxExtent;
  return isa<ParameterAttr>(length);
}

DeclarationAttr tile::parseDeclaration(AsmParser &parser) {
  StringAttr name;
  StringRef spelling;
  if (parseName(parser, name) || parser.parseColon())
    return {};
  SMLoc kindLoc = parser.getCurrentLocation();
  if (parser.parseKeyword(&spelling))
    return {};
  std::optional<ParameterKind> kind = symbolizeParameterKind(spelling);
  if (!kind) {
    parser.emitError(kindLoc, "expected 'type', 'int' or 'size', but found '")
        << spelling << "'";
    return {};
  }

  Attribute fallback;
  Attribute covers;
  if (kind == ParameterKind::Type && succeeded(parser.parseOptionalEqual())) {
    Type type;
    if (parser.parseType(type))
      return {};
    fallback = TypeAttr::get(type);
  } else if (kind == ParameterKind::Int) {
    int64_t number = 0;
    if (succeeded(parser.parseOptionalEqual())) {
      if (parser.parseInteger(number))
        return {};
      fallback = parser.getBuilder().getI64IntegerAttr(number);
    }
    if (succeeded(parser.parseOptionalKeyword("covers")) &&
        parseLength(parser, covers))
      return {};
  }
  return DeclarationAttr::get(parser.getContext(), name, *kind, fallback,
                              covers);
}

void tile::printDeclaration(AsmPrinter &printer, DeclarationAttr declaration) {
  printer << declaration.getName().getValue() << ": "
          << stringifyParameterKind(declaration.getKind());
  if (Attribute fallback = declaration.getFallback()) {
    printer << " = ";
    printer.printAttributeWithoutType(fallback);
  }
  if (Attribute covers = declaration.getCovers())
    printer << " covers " << formatDims(covers);
}
