// Arithmetic on scalars, and on tiles element by element.

include "Tile/Base.td"
include "Tile/Interfaces.td"

def Tile_ConstantOp : Tile_Op<"constant", [Pure]> {
  let summary = "A scalar, or a tile filled with it";
  let description = [{
    The value is a number, `inf`, `-inf`, `nan` or an `int` parameter. It is
    converted as by `tile.convert`, and an integer type must hold it exactly.

    ```mlir
    %lowest = tile.constant -inf : f32
    %halves = tile.constant 0.5 : !tile.tile<BM x 64 x T>
    ```
  }];
  let arguments = (ins AnyAttr:$value);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = "custom<Number>($value) attr-dict `:` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

class Tile_ElementwiseOp<string mnemonic, list<Trait> traits>
    : Tile_Op<mnemonic, traits # [
          Pure, DeclareOpInterfaceMethods<Tile_ElementwiseOpInterface>]> {
  let results = (outs Tile_Value:$result);
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDefinition = [{
    Arithmetic $cppClass::getArithmetic() { return Arithmetic::}] #
    !toupper(!substr(mnemonic, 0, 1)) # !substr(mnemonic, 1) # [{; }
    LogicalResult $cppClass::verify() { return verifyElementwise(*this); }
    OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return foldElementwise(*this, adaptor.getOperands());
    }
  }];
}

// `sample` is the type that the example shows.
class Tile_ArithmeticOp<string mnemonic, string formula, string notes,
                        string operands, string sample>
    : Tile_ElementwiseOp<mnemonic, [SameOperandsAndResultType]> {
  let summary = formula;
  let description = notes # "\n\n```mlir\n%a = tile.constant 2 : " # sample #
      "\n%b = tile.constant 3 : " # sample # "\n%result = tile." # mnemonic #
      " " # operands # " : " # sample # "\n```";
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

class Tile_UnaryOp<string mnemonic, string formula, string notes>
    : Tile_ArithmeticOp<mnemonic, formula, notes, "%a", "f32"> {
  let arguments = (ins Tile_Value:$a);
}

class Tile_BinaryOp<string mnemonic, string formula, string notes,
                    string sample = "f32">
    : Tile_ArithmeticOp<mnemonic, formula, notes, "%a, %b", sample> {
  let arguments = (ins Tile_Value:$a, Tile_Value:$b);
}

defvar rounds = "Floats round to the nearest even; integers wrap.";
defvar ignoresNaN = "Floats or integers. If one float is NaN, it is the other.";
defvar bitwise = "Integers or `i1`.";
defvar shifts = "Integers. `b` is taken modulo their width.";

def Tile_AddOp : Tile_BinaryOp<"add", "a + b", rounds>;
def Tile_SubOp : Tile_BinaryOp<"sub", "a - b", rounds>;
def Tile_MulOp : Tile_BinaryOp<"mul", "a * b", rounds>;
def Tile_DivOp : Tile_BinaryOp<"div", "a / b",
    "Floats are within 3 ulp. Integers round toward zero, and a / 0 is 0.">;
def Tile_RemOp : Tile_BinaryOp<"rem", "a - a / b * b", "Integers.", "i32">;
def Tile_MinOp : Tile_BinaryOp<"min", "The lesser of a and b", ignoresNaN>;
def Tile_MaxOp : Tile_BinaryOp<"max", "The greater of a and b", ignoresNaN>;
def Tile_AndOp : Tile_BinaryOp<"and", "Bitwise and", bitwise, "i32">;
def Tile_OrOp : Tile_BinaryOp<"or", "Bitwise or", bitwise, "i32">;
def Tile_XorOp : Tile_BinaryOp<"xor", "Bitwise exclusive or", bitwise, "i32">;
def Tile_ShlOp : Tile_BinaryOp<"shl", "a shifted left by b", shifts, "i32">;
def Tile_ShrOp : Tile_BinaryOp<"shr",
    "a shifted right by b, keeping its sign", shifts, "i32">;
def Tile_NegOp : Tile_UnaryOp<"neg", "-a", "Floats or integers.">;
def Tile_AbsOp : Tile_UnaryOp<"abs", "The magnitude of a", "Floats or integers.">;

def Tile_FmaOp : Tile_ArithmeticOp<"fma", "a * b + c",
    "Floats, rounded once (16-bit floats: to `f32` first). Nothing else fuses.",
    "%a, %b, %b", "f32"> {
  let arguments = (ins Tile_Value:$a, Tile_Value:$b, Tile_Value:$c);
}

class Tile_MathOp<string mnemonic, string formula, string more = "">
    : Tile_UnaryOp<mnemonic, formula,
          "Floats, within 16 ulp; 16-bit floats are computed in `f32`." # more>;

defvar periodic = " Where the result is near 0 the error is that of a result "
    "near 1. Accurate for arguments up to 2^24 in magnitude.";

def Tile_FloorOp : Tile_UnaryOp<"floor", "a rounded down", "Floats.">;
def Tile_CeilOp : Tile_UnaryOp<"ceil", "a rounded up", "Floats.">;
def Tile_SqrtOp : Tile_MathOp<"sqrt", "The square root of a">;
def Tile_RsqrtOp : Tile_MathOp<"rsqrt", "1 / sqrt(a)">;
defvar flushes = " With `{flush}`, an `f32` result below 2^-126 may be 0, which is quicker.";
let arguments = (ins Tile_Value:$a, UnitAttr:$flush) in {
def Tile_ExpOp : Tile_MathOp<"exp", "e to the power a",
    " The error may grow by 2 ulp for each unit of |a|." # flushes>;
def Tile_Exp2Op : Tile_MathOp<"exp2", "2 to the power a", flushes>;
}
def Tile_LogOp : Tile_MathOp<"log", "The natural logarithm of a">;
def Tile_Log2Op : Tile_MathOp<"log2", "The binary logarithm of a">;
def Tile_SinOp : Tile_MathOp<"sin", "The sine of a", periodic>;
def Tile_CosOp : Tile_MathOp<"cos", "The cosine of a", periodic>;
def Tile_TanhOp : Tile_MathOp<"tanh", "The hyperbolic tangent of a">;
def Tile_ErfOp : Tile_MathOp<"erf", "The error function of a">;

def Tile_CompareOp : Tile_ElementwiseOp<"compare", [
    AllTypesMatch<["a", "b"]>,
    TypesMatchWith<"the result holds i1", "a", "result",
                   "::mlir::tile::getConditionType($_self)">]> {
  let summary = "Compares a with b";
  let description = [{
    The predicates are `eq`, `ne`, `lt`, `le`, `gt` and `ge`. Only `ne` holds
    for a NaN. The type written is that of the operands.

    ```mlir
    %end = tile.size N
    %inside = tile.compare lt %i, %end : index
    ```
  }];
  let arguments = (ins Tile_Predicate:$predicate, Tile_Value:$a, Tile_Value:$b);
  let assemblyFormat = "$predicate $a `,` $b attr-dict `:` type($a)";
}

def Tile_SelectOp : Tile_ElementwiseOp<"select", [
    AllTypesMatch<["a", "b", "result"]>,
    TypesMatchWith<"the condition holds i1", "result", "condition",
                   "::mlir::tile::getConditionType($_self)">]> {
  let summary = "a where the condition holds, else b";
  let description = [{
    ```mlir
    %end = tile.size N
    %inside = tile.compare lt %i, %end : index
    %least = tile.select %inside, %i, %end : index
    ```
  }];
  let arguments = (ins Tile_Value:$condition, Tile_Value:$a, Tile_Value:$b);
  let assemblyFormat = "$condition `,` $a `,` $b attr-dict `:` type($result)";
}

class Tile_CastOp<string mnemonic> : Tile_ElementwiseOp<mnemonic, []> {
  let arguments = (ins Tile_Value:$a);
  let assemblyFormat = "$a attr-dict `:` type($a) `to` type($result)";
}

def Tile_ConvertOp : Tile_CastOp<"convert"> {
  let summary = "The same number in another type";
  let description = [{
    | To | Rule |
    |---|---|
    | a float | Rounds to the nearest even; through `f32` for narrower floats. fp8 saturates. |
    | an integer, from a float | Rounds toward zero and saturates. NaN gives 0. |
    | an integer, from an integer | Keeps the low bits. True is 1. |
    | `i1` | True unless it is 0. |

    ```mlir
    %row = tile.convert %i : index to f32
    ```
  }];
}

def Tile_BitcastOp : Tile_CastOp<"bitcast"> {
  let summary = "The same bits as another type of that width";
  let description = [{
    ```mlir
    %one = tile.constant 1 : f32
    %bits = tile.bitcast %one : f32 to i32
    ```
  }];
}
