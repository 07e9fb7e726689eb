#include "tilejit/View.h"

#include <algorithm>

using namespace tilejit;

View View::packed(const void *data, DataType type,
                  std::span<const int64_t> shape) {
  View view{const_cast<void *>(data), type, static_cast<int>(shape.size())};
  if (view.rank > kMaxRank)
    return view;
  // Unsigned, so that an absurd shape wraps here and is refused at its use.
  uint64_t stride = 1;
  for (int axis = view.rank - 1; axis >= 0; --axis) {
    view.shape[axis] = shape[axis];
    view.strides[axis] = static_cast<int64_t>(stride);
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return view;
}

View View::matrix(const void *data, DataType type, int64_t rows,
                  int64_t columns, int64_t rowStride) {
  View view = packed(data, type, std::array{rows, columns});
  if (rowStride != 0)
    view.strides[0] = rowStride;
  return view;
}

View View::transposed() const {
  View view = *this;
  int count = std::clamp(rank, 0, kMaxRank);
  std::reverse(view.shape.begin(), view.shape.begin() + count);
  std::reverse(view.strides.begin(), view.strides.begin() + count);
  return view;
}

bool View::isEmpty() const {
  return std::count(shape.begin(),
                    shape.begin() + std::clamp(rank, 0, kMaxRank), 0) != 0;
}
