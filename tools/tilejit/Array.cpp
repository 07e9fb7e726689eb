#include "Array.h"

#include "Support/Errors.h"

#include <unistd.h>

using namespace tilejit;

Result<Buffer> Array::upload(const Device &device) const {
  TILEJIT_ASSIGN(buffer, device.allocate(bytes.size()));
  TILEJIT_TRY(buffer.write(std::as_bytes(std::span(bytes))));
  return buffer;
}

Status Array::download(const Buffer &buffer) {
  bytes.resize(buffer.size());
  return buffer.read(std::as_writable_bytes(std::span(bytes)));
}

double tilejit::countBytes(DataType type, std::span<const int64_t> shape) {
  double byteCount = getByteWidth(type);
  for (int64_t extent : shape) {
    if (extent == 0)
      return 0;
    byteCount *= extent;
  }
  return byteCount;
}

std::vector<int64_t> tilejit::getCoordinates(int64_t index,
                                             std::span<const int64_t> shape) {
  std::vector<int64_t> coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    coordinates[axis] = index % shape[axis];
  return coordinates;
}

Status tilejit::checkHostMemory(std::string_view purpose, double byteCount) {
  double hostBytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (byteCount > hostBytes)
    return makeError(ErrorCode::OutOfMemory,
                     "{} needs {:.4g} GB of memory, and this host has {:.4g}",
                     purpose, byteCount / 1e9, hostBytes / 1e9);
  return Success();
}
