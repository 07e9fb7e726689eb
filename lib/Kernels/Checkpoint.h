#ifndef TILEJIT_KERNELS_CHECKPOINT_H
#define TILEJIT_KERNELS_CHECKPOINT_H

#include "tilejit/Weights.h"

#include <vector>

namespace tilejit {

template <typename T>
T *locate(const View &view, auto... at) {
  int axis = 0;
  int64_t offset = 0;
  ((offset += at * view.strides[axis++]), ...);
  return static_cast<T *>(view.data) + offset;
}

Status checkAddress(const View &view);

/// Quantised weights of any format, as unsigned fields, zeros and scales.
class CheckpointReader {
public:
  static Result<CheckpointReader> create(const QuantizedWeights &weights);
  /// Columns are numbered so that each group's stand together.
  void getFields(int64_t row, int64_t first, std::span<uint8_t> fields) const;
  uint32_t getZero(int64_t row, int64_t group) const;
  double getScale(int64_t row, int64_t group) const;
  bool hasFloats() const { return given.format == WeightFormat::Fp8; }

  QuantizedWeights given;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t bits = 4;
  int64_t groupSize = kGgufGroupSize;
  /// The checkpoint's column for each of those; empty if they are the same.
  std::vector<int32_t> order;

private:
  static constexpr int64_t kGgufGroupSize = 32;

  bool isGguf() const {
    return given.format == WeightFormat::GgufQ4 ||
           given.format == WeightFormat::GgufQ8;
  }
  int64_t getBlockBytes() const { return 2 + kGgufGroupSize * bits / 8; }
  uint8_t getBlockByte(int64_t row, int64_t group, int64_t byte) const {
    return *locate<uint8_t>(given.values, row, group * getBlockBytes() + byte);
  }
  int64_t getNibbleShift(int64_t row) const;
  Status readGroups();
  Status readBlocks();
  Status readOrder(const View &indices);

  /// [groups, rows / rowsEach]
  View scales;
  int64_t rowsEach = 1;
};

} // namespace tilejit

#endif // TILEJIT_KERNELS_CHECKPOINT_H
