// Faults of `ptxas` 13.0 for sm_90, each of which silently gives a wrong
// result. LLVM makes these instructions out of others as it selects, so only
// its output shows them all. PTX for sm_80 is assembled for newer devices too.

#include "Target/PTX/Workarounds.h"

#include "llvm/ADT/StringExtras.h"

#include <fmt/core.h>

using namespace mlir;

/// A minimum of `constant - x` becomes one of `x - constant` when the two are
/// fused into VIADDMNMX. Flipping the sign bits, and comparing with the other
/// signedness, gives the same value and leaves nothing to fuse.
static std::string rewriteExtremum(StringRef kind, StringRef type,
                                   ArrayRef<StringRef> operands) {
  StringRef bits = type.drop_front();
  return fmt::format(
      "\t{{ .reg .b{0} x, y; xor.b{0} x, {5}, {1}; xor.b{0} y, {6}, {1}; "
      "{2}.{3}{0} x, x, y; xor.b{0} {4}, x, {1}; }}",
      bits.str(), bits == "16" ? "0x8000" : "0x80000000", kind.str(),
      type.front() == 's' ? 'u' : 's', operands[0].str(), operands[1].str(),
      operands[2].str());
}

/// Extending the sign of the bits of a half that was converted from a small
/// integer gives that integer. A shift does not.
static std::string rewriteExtension(StringRef type,
                                    ArrayRef<StringRef> operands) {
  return fmt::format(
      "\t{{ .reg .b32 x; mov.b32 x, {{{1}, {1}}}; shr.s32 x, x, 16; "
      "cvt.{2}.s32 {0}, x; }}",
      operands[0].str(), operands[1].str(), type.str());
}

static std::string rewrite(StringRef line) {
  auto [opcode, rest] = llvm::getToken(line);
  auto [name, types] = opcode.split('.');
  SmallVector<StringRef, 4> operands;
  llvm::SplitString(rest, operands, " \t,;");
  if ((name == "min" || name == "max") && operands.size() == 3 &&
      llvm::is_contained({"s16", "u16", "s32", "u32"}, types))
    return rewriteExtremum(name, types, operands);
  if (name == "cvt" && operands.size() == 2 && operands[1].starts_with("%rs") &&
      (types == "s32.s16" || types == "s64.s16"))
    return rewriteExtension(types.split('.').first, operands);
  return line.str();
}

std::string tile::avoidAssemblerFaults(StringRef ptx) {
  std::string text;
  for (StringRef line : llvm::split(ptx.rtrim(), '\n'))
    text += rewrite(line) + "\n";
  return text;
}
