// A matrix surrounded by NaN, so that a stray read or write shows.

#ifndef TILEJIT_TOOLS_CHECK_HOSTMATRIX_H
#define TILEJIT_TOOLS_CHECK_HOSTMATRIX_H

#include "tilejit/View.h"

#include <vector>

namespace tilejit {

/// Where a matrix lies in its allocation. Counts are in elements. A line is a
/// row, or a column of a column-major matrix.
struct Placement {
  bool isColumnMajor = false;
  /// Added to each line, before the pitch is rounded up to `pitchMultiple`.
  int64_t padding = 0;
  int64_t pitchMultiple = 1;
  /// The default margin keeps the alignment of the allocation.
  int64_t before = 512;
  int64_t after = 512;
};

/// The host's image of a whole allocation that holds an f16, bf16 or f32
/// matrix. It starts as NaN throughout.
class HostMatrix {
public:
  HostMatrix(DataType type, int64_t rows, int64_t columns,
             const Placement &placement = {});
  /// Elements are normally distributed, and depend on `seed`.
  static HostMatrix random(DataType type, int64_t rows, int64_t columns,
                           const Placement &placement, uint64_t seed);

  DataType getType() const { return view.type; }
  int64_t getRows() const { return view.shape[0]; }
  int64_t getColumns() const { return view.shape[1]; }
  double get(int64_t row, int64_t column) const;
  void set(int64_t row, int64_t column, double value);
  void fillWithNaN();

  std::span<std::byte> getBytes() { return bytes; }
  std::span<const std::byte> getBytes() const { return bytes; }
  /// The matrix within a copy of these bytes that starts at `allocation`.
  View getView(void *allocation) const;

  /// Checks that every element is finite, and that nothing else has changed.
  Status checkWritten() const;

private:
  int64_t getIndex(int64_t row, int64_t column) const;
  int64_t getLineOffsetBytes(int64_t line) const;
  int64_t getLineBytes() const;
  Status checkUntouched(int64_t beginBytes, int64_t endBytes) const;

  Placement placement;
  int64_t lineCount;
  int64_t lineLength;
  int64_t pitch;
  View view;
  std::vector<std::byte> bytes;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_CHECK_HOSTMATRIX_H
