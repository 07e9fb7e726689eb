#include "Kernels.h"

using namespace tilejit;

KernelSource getKernel(const std::string &name,
                       std::map<std::string, std::string> parameters) {
  parameters["kernel"] = name;
  return {
#include "kernels.mlir.inc"
      , "kernels.mlir", std::move(parameters)};
}

size_t countBytes(const View &view) {
  size_t count = getByteWidth(view.type);
  for (int64_t length : std::span(view.shape).first(view.rank))
    if (__builtin_mul_overflow(count, length, &count))
      throw std::runtime_error("an array has more than 2^64 bytes");
  return count;
}

View Arena::allocate(DataType type, const Shape &shape) {
  View view = View::packed(nullptr, type, shape);
  Buffer buffer = need(device.allocate(countBytes(view)));
  view.data = buffer.data();
  buffers[view.data] = std::move(buffer);
  return view;
}

View Arena::upload(const View &host) {
  View view =
      allocate(host.type, {host.shape.begin(), host.shape.begin() + host.rank});
  need(buffers[view.data].write(
      {static_cast<const std::byte *>(host.data), countBytes(host)}));
  return view;
}

View Arena::upload(const std::vector<int32_t> &numbers, const Shape &shape) {
  return upload(
      View::packed(numbers.data(), DataType::I32,
                   shape.empty() ? Shape{std::ssize(numbers)} : shape));
}
