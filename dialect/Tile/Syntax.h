// Pieces of syntax and of verification that several files share.

#ifndef TILEJIT_DIALECT_TILE_SYNTAX_H
#define TILEJIT_DIALECT_TILE_SYNTAX_H

#include "Tile/Dialect.h"

namespace mlir::tile {

ParseResult parseName(AsmParser &parser, StringAttr &name);
void printName(AsmPrinter &printer, StringAttr name);

/// An integer, or the name of a parameter.
ParseResult parseLength(AsmParser &parser, Attribute &length);
void printLength(AsmPrinter &printer, Attribute length);
ParseResult parseLengths(AsmParser &parser, ArrayAttr &lengths);
void printLengths(AsmPrinter &printer, ArrayAttr lengths);
/// Whether it is a parameter, or an integer from `least` to 2^48.
bool isLength(Attribute length, int64_t least);

/// `NAME: kind`, and its default or what it covers.
DeclarationAttr parseDeclaration(AsmParser &parser);
void printDeclaration(AsmPrinter &printer, DeclarationAttr declaration);

/// A shape as a message shows it: `64 x BN`.
std::string formatDims(ArrayRef<Attribute> dims);
inline std::string formatDims(ArrayAttr dims) {
  return formatDims(dims.getValue());
}

/// Checks that `kind` combines values of `element` in any order.
LogicalResult verifyCombiner(Operation *op, Arithmetic kind, Type element);
LogicalResult verifyAtomic(Operation *op, Arithmetic kind, Type element);
LogicalResult verifyElementwise(ElementwiseOpInterface op);
OpFoldResult foldElementwise(ElementwiseOpInterface op,
                             ArrayRef<Attribute> operands);

} // namespace mlir::tile

#endif // TILEJIT_DIALECT_TILE_SYNTAX_H
