// Arrays in host memory, and the check that they fit there.

#ifndef TILEJIT_TOOLS_ARRAY_H
#define TILEJIT_TOOLS_ARRAY_H

#include "tilejit/Device.h"
#include "tilejit/View.h"

namespace tilejit {

/// Packed, with the last axis varying fastest, in the host's byte order.
struct Array {
  DataType type = DataType::F32;
  std::vector<int64_t> shape;
  std::string bytes;

  /// This array's type and shape, at `data`.
  View getView(const void *data) const {
    return View::packed(data, type, shape);
  }
  Result<Buffer> upload(const Device &device) const;
  /// Replaces `bytes` with the whole of `buffer`.
  Status download(const Buffer &buffer);
};

/// A double, so that no shape overflows it. It is exact for any array that
/// fits in memory.
double countBytes(DataType type, std::span<const int64_t> shape);

/// Those of the element that is number `index` in row-major order.
std::vector<int64_t> getCoordinates(int64_t index,
                                    std::span<const int64_t> shape);

/// Refuses more than the machine has. The system may grant such a request, and
/// then kill the process that uses it.
Status checkHostMemory(std::string_view purpose, double byteCount);

} // namespace tilejit

#endif // TILEJIT_TOOLS_ARRAY_H
