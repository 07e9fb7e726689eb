#include "Check/HostMatrix.h"

#include "Support/Arithmetic.h"
#include "Support/Errors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

using namespace tilejit;

/// Repeated, this is a NaN of every float type.
static constexpr std::byte kNaNByte{0xff};

/// Encoding a value costs far more than copying one, so elements are drawn
/// from a pool that fits the first-level cache.
static constexpr size_t kPoolSize = 4096;

/// Calls `body` with an unsigned integer as wide as `type`.
template <typename Body>
static auto withBits(DataType type, Body body) {
  return getByteWidth(type) == 2 ? body(uint16_t{}) : body(uint32_t{});
}

template <typename Bits>
static bool isFinite(const std::byte *line, int64_t length, Bits infinity) {
  // No early exit, so that the loop vectorises.
  Bits found = 0;
  for (int64_t index = 0; index < length; ++index) {
    Bits bits;
    std::memcpy(&bits, line + index * sizeof(Bits), sizeof(Bits));
    found |= (bits & infinity) == infinity;
  }
  return found == 0;
}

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
  withBits(type, [&]<typename Bits>(Bits) {
    std::mt19937_64 engine(seed);
    std::normal_distribution<double> normal;
    std::array<Bits, kPoolSize> pool;
    // In pairs of opposite sign: any mean would dominate a deep sum.
    for (size_t index = 0; index < kPoolSize; index += 2) {
      double value = normal(engine);
      storeElement(type, pool.data(), index, value);
      storeElement(type, pool.data(), index + 1, -value);
    }
    uint64_t state = engine();
    for (int64_t line = 0; line < matrix.lineCount; ++line) {
      std::byte *next = matrix.bytes.data() + matrix.getLineOffsetBytes(line);
      for (int64_t left = matrix.lineLength; left > 0; --left) {
        // Knuth's 64-bit congruential generator, whose high bits are good.
        state = state * 6364136223846793005U + 1442695040888963407U;
        std::memcpy(next, &pool[(state >> 48) % kPoolSize], sizeof(Bits));
        next += sizeof(Bits);
      }
    }
  });
  return matrix;
}

int64_t HostMatrix::getIndex(int64_t row, int64_t column) const {
  return placement.before + row * view.strides[0] + column * view.strides[1];
}

int64_t HostMatrix::getLineOffsetBytes(int64_t line) const {
  return (placement.before + line * pitch) * getByteWidth(view.type);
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
  return withBits(view.type, [&]<typename Bits>(Bits infinity) -> Status {
    storeElement(view.type, &infinity, 0,
                 std::numeric_limits<double>::infinity());
    int64_t paddingBegin = 0;
    for (int64_t line = 0; line < lineCount; ++line) {
      int64_t begin = getLineOffsetBytes(line);
      TILEJIT_TRY(checkUntouched(paddingBegin, begin));
      paddingBegin = begin + lineLength * sizeof(Bits);
      if (isFinite(bytes.data() + begin, lineLength, infinity))
        continue;
      int64_t row = placement.isColumnMajor ? 0 : line;
      int64_t column = placement.isColumnMajor ? line : 0;
      while (std::isfinite(get(row, column)))
        ++(placement.isColumnMajor ? row : column);
      return makeError(ErrorCode::Internal,
                       "element [{}, {}] is {}: it was not written, or padding "
                       "was read",
                       row, column, get(row, column));
    }
    return checkUntouched(paddingBegin, std::ssize(bytes));
  });
}
