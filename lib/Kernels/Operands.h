// Checks and rearrangements of views that the library's kernels share.

#ifndef TILEJIT_KERNELS_OPERANDS_H
#define TILEJIT_KERNELS_OPERANDS_H

#include "Support/Names.h"
#include "tilejit/Attention.h"

namespace tilejit {

inline constexpr int64_t kAnyLength = -1;

/// `axes` says what the lengths mean, as in `[sequences, heads]`.
Status checkShape(std::string_view name, const View &view,
                  std::span<const int64_t> lengths, std::string_view axes);
inline Status checkShape(std::string_view name, const View &view,
                         std::initializer_list<int64_t> lengths,
                         std::string_view axes) {
  return checkShape(name, view, std::span(lengths), axes);
}
Status checkType(std::string_view name, const View &view,
                 std::initializer_list<DataType> types);
Status checkIntegers(std::string_view name, const View &view,
                     std::initializer_list<int64_t> lengths,
                     std::string_view axes);
/// Catches the usual slip, a result at an operand's own address.
Status checkApart(std::string_view name, const View &result,
                  std::initializer_list<View> operands);
/// For new tokens of `type`, whose heads have `dim` elements.
Status checkCache(const KvCache &cache, DataType type, int64_t dim);

/// With an axis of length 1 before `axis`.
View insertAxis(View view, int axis);

/// Makes an example that promises nothing of later operands' strides.
void forgetStrides(Argument &example);

} // namespace tilejit

#endif // TILEJIT_KERNELS_OPERANDS_H
