// Element types, and the operands that a kernel takes.

#ifndef TILEJIT_VIEW_H
#define TILEJIT_VIEW_H

#include "tilejit/Result.h"

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

namespace tilejit {

/// Integers are signed. F8E4M3 has no infinities.
enum class DataType : uint8_t {
  I8,
  I16,
  I32,
  I64,
  F8E4M3,
  F8E5M2,
  F16,
  BF16,
  F32,
  F64,
};

TILEJIT_API int64_t getByteWidth(DataType type);
TILEJIT_API bool isFloat(DataType type);
/// The type as a kernel's source spells it, such as `bf16` or `f8E4M3FN`.
TILEJIT_API std::string_view getName(DataType type);
TILEJIT_API Result<DataType> parseDataType(std::string_view name);

/// Reads element `index` of an array in host memory.
TILEJIT_API double loadElement(DataType type, const void *data, int64_t index);
/// Writes element `index` of an array in host memory. Floats round to the
/// nearest even; fp8 and integers saturate.
TILEJIT_API void storeElement(DataType type, void *data, int64_t index,
                              double value);

inline constexpr int kMaxRank = 6;

/// A strided array in the caller's memory. Strides count elements.
struct TILEJIT_API View {
  void *data = nullptr;
  DataType type = DataType::F32;
  int rank = 0;
  std::array<int64_t, kMaxRank> shape{};
  std::array<int64_t, kMaxRank> strides{};

  /// A packed array whose last axis varies fastest. Prepare and launch refuse
  /// one with more than kMaxRank axes.
  static View packed(const void *data, DataType type,
                     std::span<const int64_t> shape);
  /// A row-major matrix. A `rowStride` of 0 means packed rows.
  static View matrix(const void *data, DataType type, int64_t rows,
                     int64_t columns, int64_t rowStride = 0);
  /// The same memory with the axes in reverse order.
  View transposed() const;
  bool isEmpty() const;
};

/// Of a kernel, with those that the compiler adds for its workspace.
inline constexpr size_t kMaxParameters = 32;
using Argument = std::variant<View, int64_t, double>;

} // namespace tilejit

#endif // TILEJIT_VIEW_H
