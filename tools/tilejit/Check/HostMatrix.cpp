#include "Check/HostMatrix.h"

#include "Check/Elements.h"
#include "Support/Arithmetic.h"
#include "Support/Errors.h"

#include <algorithm>

using namespace tilejit;

HostMatrix::HostMatrix(DataType type, int64_t rows, int64_t columns,
                       const Placement &placement)
    : placement(placement), lineCount(placement.isColumnMajor ? columns : rows),
      lineLength(placement.isColumnMajor ? rows : columns),
      pitch(roundUp(std::max<int64_t>(lineLength + placement.padding, 1),
                    placement.pitchMultiple)),
      view(View::matrix(nullptr, type, lineCount, lineLength, pitch)) {
  if (placement.isColumnMajor)
    view = view.transposed();
  bytes.assign(getLineOffsetBytes(lineCount) +
                   placement.after * getByteWidth(type),
               kNaNByte);
}

HostMatrix HostMatrix::random(DataType type, int64_t rows, int64_t columns,
                              const Placement &placement, uint64_t seed) {
  HostMatrix matrix(type, rows, columns, placement);
  RandomElements elements(type, seed);
  for (int64_t line = 0; line < matrix.lineCount; ++line)
    elements.fill(matrix.getBytes().subspan(matrix.getLineOffsetBytes(line),
                                            matrix.getLineBytes()));
  return matrix;
}

int64_t HostMatrix::getIndex(int64_t row, int64_t column) const {
  return placement.before + row * view.strides[0] + column * view.strides[1];
}

int64_t HostMatrix::getLineOffsetBytes(int64_t line) const {
  return (placement.before + line * pitch) * getByteWidth(view.type);
}

int64_t HostMatrix::getLineBytes() const {
  return lineLength * getByteWidth(view.type);
}

double HostMatrix::get(int64_t row, int64_t column) const {
  return loadElement(view.type, bytes.data(), getIndex(row, column));
}

void HostMatrix::set(int64_t row, int64_t column, double value) {
  storeElement(view.type, bytes.data(), getIndex(row, column), value);
}

void HostMatrix::fillWithNaN() { std::ranges::fill(bytes, kNaNByte); }

View HostMatrix::getView(void *allocation) const {
  View placed = view;
  placed.data = static_cast<std::byte *>(allocation) + getLineOffsetBytes(0);
  return placed;
}

Status HostMatrix::checkUntouched(int64_t beginBytes, int64_t endBytes) const {
  for (int64_t offset = beginBytes; offset < endBytes; ++offset)
    if (bytes[offset] != kNaNByte)
      return makeError(
          ErrorCode::Internal,
          "padding was written, {} elements from the start of a {}x{} matrix "
          "with a pitch of {}",
          offset / getByteWidth(view.type) - placement.before, getRows(),
          getColumns(), pitch);
  return Success();
}

Status HostMatrix::checkWritten() const {
  int64_t paddingBegin = 0;
  for (int64_t line = 0; line < lineCount; ++line) {
    int64_t begin = getLineOffsetBytes(line);
    TILEJIT_TRY(checkUntouched(paddingBegin, begin));
    paddingBegin = begin + getLineBytes();
    std::optional<int64_t> found =
        findNonFinite(view.type, getBytes().subspan(begin, getLineBytes()));
    if (!found)
      continue;
    int64_t row = placement.isColumnMajor ? *found : line;
    int64_t column = placement.isColumnMajor ? line : *found;
    return makeError(ErrorCode::Internal,
                     "element [{}, {}] is {}: it was not written, or padding "
                     "was read",
                     row, column, get(row, column));
  }
  return checkUntouched(paddingBegin, std::ssize(bytes));
}
