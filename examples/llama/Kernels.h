// The kernels of kernels.mlir, and memory for them.

#ifndef TILEJIT_EXAMPLES_LLAMA_KERNELS_H
#define TILEJIT_EXAMPLES_LLAMA_KERNELS_H

#include "tilejit/Kernel.h"

#include <stdexcept>

using Shape = std::vector<int64_t>;

/// This program ends at its first error.
template <typename T>
T need(tilejit::Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return std::move(*result);
}

tilejit::KernelSource
getKernel(const std::string &name,
          std::map<std::string, std::string> parameters = {});

/// Owns device memory, and gives packed views of it.
class Arena {
public:
  explicit Arena(tilejit::Device device) : device(std::move(device)) {}
  tilejit::View allocate(tilejit::DataType type, const Shape &shape);
  /// A copy of `host`, which must be packed.
  tilejit::View upload(const tilejit::View &host);
  tilejit::View upload(const std::vector<int32_t> &numbers,
                       const Shape &shape = {});
  template <typename T>
  std::vector<T> download(const tilejit::View &view) const {
    const tilejit::Buffer &buffer = buffers.at(view.data);
    std::vector<T> host(buffer.size() / sizeof(T));
    need(buffer.read(std::as_writable_bytes(std::span(host))));
    return host;
  }

private:
  tilejit::Device device;
  std::map<void *, tilejit::Buffer> buffers;
};

size_t countBytes(const tilejit::View &view);
/// The same packed elements in another shape.
inline tilejit::View reshape(const tilejit::View &view, const Shape &shape) {
  return tilejit::View::packed(view.data, view.type, shape);
}

#endif // TILEJIT_EXAMPLES_LLAMA_KERNELS_H
