// Conversions that take several elements at once.

#include "Layout/Packing.h"
#include "Target/PTX/Select.h"
#include "Transforms/Lanes/Arithmetic.h"

using namespace mlir;
using namespace mlir::tile;

/// Two fp8 values in one instruction.
static Registers widenPair(PtxBuilder &b, Value bytes, bool isE5M2, Type to) {
  Type half = b.getF16Type();
  Value pair = b.emitPure(
      fmt::format("cvt.rn.f16x2.{}x2 $0, $1;", isE5M2 ? "e5m2" : "e4m3"), bytes,
      b.getI32Type());
  Registers results;
  for (Value value :
       SeparateOp::create(b, TypeRange{half, half}, pair).getParts())
    results.push_back(emitConvert(b, value, half, to));
  return results;
}

void tile::selectConversion(ConvertOp op) {
  Type from = getElementType(op.getA().getType());
  if (!isa<TileType>(op.getType()) ||
      !isa<Float8E4M3FNType, Float8E5M2Type>(from) ||
      getDistribution(op).getRegisterCount() % 2 != 0)
    return;
  PtxBuilder b(op);
  Registers bytes = b.unpack(op.getA());
  Registers results;
  for (size_t first = 0; first < bytes.size(); first += 2)
    llvm::append_range(
        results,
        widenPair(
            b,
            JoinOp::create(b, b.getI16Type(), ArrayRef(bytes).slice(first, 2)),
            isa<Float8E5M2Type>(from), getElementType(op.getType())));
  op.replaceAllUsesWith(PackOp::create(b, op.getType(), results).getResult());
  op.erase();
}

/// The fp8 fields at bits `shift` and 16 + `shift`, times an f32 scale.
static Registers decodeFloats(PtxBuilder &b, Value word, int64_t shift,
                              Value scale, Type element) {
  // The even bytes go to the low half, and the odd ones to the high.
  Value sorted =
      b.emitPure("prmt.b32 $0, $1, 0, 0x3120;", word, b.getI32Type());
  Type half = b.getI16Type();
  Registers pair = widenPair(
      b,
      SeparateOp::create(b, TypeRange{half, half}, sorted).getResult(shift / 8),
      /*isE5M2=*/false, b.getF32Type());
  for (Value &value : pair)
    value = emitConvert(b, arith::MulFOp::create(b, value, scale),
                        b.getF32Type(), element);
  return pair;
}

namespace {

/// Two weights at a time, with no conversion instruction: a small integer in
/// the mantissa of a `base` whose last place is 1 gives their exact sum.
class PairDecoder {
public:
  PairDecoder(PtxBuilder &b, Type element, int64_t bits, Value group)
      : b(b), bits(bits), isBrain(element.isBF16()),
        base(isBrain ? 0x43004300 : 0x64006400) {
    Type half = b.getF16Type();
    Value one = emitConvert(
        b, SeparateOp::create(b, TypeRange{half, half}, group).getResult(0),
        half, element);
    scale = b.pair(one, one);
    Value zeros =
        b.emitPure("prmt.b32 $0, $1, 0, 0x3232;", group, b.getI32Type());
    offset = spread(zeros);
    if (bits == 4 && isBrain) {
      upperOffset = multiplyAdd(offset, kMinusQuarter, b.i32(kThirtyTwo));
      upperScale = apply("mul.rn", scale, b.i32(kFour));
    } else if (bits == 4) {
      upperOffset = insert(b.shl(zeros, 4), 0xf0, kHalfSixtyFour);
    }
  }

  /// Of the fields at bits `shift` and 16 + `shift`.
  Value decode(Value word, int64_t shift) {
    if (shift % 8 != 0)
      return decodeUpper(b.shr(word, shift - 4));
    return apply("mul.rn", apply("sub.rn", spread(b.shr(word, shift)), offset),
                 scale);
  }

private:
  // Pairs of bf16, and one of f16.
  static constexpr int64_t kMinusQuarter = 0xbe80be80;
  static constexpr int64_t kFour = 0x40804080;
  static constexpr int64_t kThirtyTwo = 0x42004200;
  static constexpr int64_t kTwoTo127 = 0x7f007f00;
  static constexpr int64_t kHalfSixtyFour = 0x54005400;

  /// A byte's upper field is read where it lies, which saves a shift. It
  /// reaches bf16's exponent, but the values up to there are evenly spaced:
  /// field q alone is q 2^-129.
  Value decodeUpper(Value word) {
    if (!isBrain)
      return apply(
          "mul.rn",
          apply("sub.rn", insert(word, 0xf0, kHalfSixtyFour), upperOffset),
          scale);
    Value quarter =
        multiplyAdd(b.bitAnd(word, 0xf000f0), kTwoTo127, upperOffset);
    return apply("mul.rn", quarter, upperScale);
  }
  Value multiplyAdd(Value left, int64_t factor, Value addend) {
    return b.emitPure("fma.rn.bf16x2 $0, $1, $2, $3;",
                      {left, b.i32(factor), addend}, b.getI32Type());
  }
  Value apply(StringRef name, Value left, Value right) {
    return b.emitPure(fmt::format("{}.{}x2 $0, $1, $2;", name.str(),
                                  isBrain ? "bf16" : "f16"),
                      {left, right}, b.getI32Type());
  }
  /// `(word & mask) ^ pattern`, which `ptxas` does not find with two constants.
  Value insert(Value word, int64_t mask, int64_t pattern) {
    return b.emitPure("lop3.b32 $0, $1, $2, $3, 0x6a;",
                      {word, b.i32(mask * 0x10001), b.i32(pattern)},
                      b.getI32Type());
  }
  /// The low field of each half as a float, plus a constant.
  Value spread(Value word) {
    if (!isBrain || bits < 8)
      return insert(word, (1 << bits) - 1, base);
    // bf16 has room for 7 bits. The eighth chooses between 256 and 128.
    return apply("sub.rn", insert(word, 0x7f, base),
                 insert(word, 0x80, base | 0x800080));
  }

  PtxBuilder &b;
  int64_t bits;
  bool isBrain;
  int64_t base;
  Value scale;
  Value offset;
  Value upperScale;
  Value upperOffset;
};

} // namespace

static std::map<Indices, Value> getByCoordinates(PtxBuilder &b, Value tile) {
  std::map<Indices, Value> held;
  for (auto [reg, value] : llvm::enumerate(b.unpack(tile)))
    held[getDistribution(tile).getCoordinates(0, static_cast<int64_t>(reg))] =
        value;
  return held;
}

void tile::selectDequantize(DequantizeOp op) {
  PtxBuilder b(op);
  const Distribution &layout = getDistribution(op);
  std::map<Indices, Value> words = getByCoordinates(b, op.getWords());
  int64_t bits = op.getBits();
  Type element = op.getType().getElementType();
  std::map<Indices, Value> groups = getByCoordinates(b, op.getGroups());
  std::map<Indices, PairDecoder> decoders;
  for (auto &[at, group] : groups)
    if (!op.hasFloats())
      decoders.try_emplace(at, b, element, bits, group);

  int64_t length = layout.getShape()[1];
  int64_t groupSize = length / op.getGroups().getType().getShape()[0];
  Indices places = tilejit::getPackedPlaces(length, bits);
  Type lane = b.getLaneType(element);
  Registers results;
  for (int64_t reg = 0; reg < layout.getRegisterCount(); reg += 2) {
    Indices at = layout.getCoordinates(0, reg);
    int64_t bit = places[at[1]] * bits;
    auto word = words.find({at[0], bit / 32});
    auto group = groups.find({at[1] / groupSize, at[0]});
    // Distributions that do not agree are refused by tile-distribute.
    if (!op.getInFragments() || word == words.end() || group == groups.end())
      return;
    if (op.hasFloats())
      llvm::append_range(results, decodeFloats(b, word->second, bit % 32,
                                               group->second, element));
    else
      llvm::append_range(
          results, SeparateOp::create(
                       b, TypeRange{lane, lane},
                       decoders.at(group->first).decode(word->second, bit % 32))
                       .getParts());
  }
  op.replaceAllUsesWith(PackOp::create(b, op.getType(), results).getResult());
  op.erase();
}
