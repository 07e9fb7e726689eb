// Arrays of any rank for users' kernels, and running a kernel on them.

#ifndef TILEJIT_TEST_CONFORMANCE_HOSTARRAY_H
#define TILEJIT_TEST_CONFORMANCE_HOSTARRAY_H

#include "DeviceTest.h"
#include "tilejit/Distribution.h"
#include "tilejit/Kernel.h"

namespace tilejit {

/// How an array lies in its allocation.
struct ArrayLayout {
  /// The axes from slowest to fastest; empty for row-major.
  Indices order;
  /// Idle elements after each line, and before the first.
  int64_t padding = 0;
  int64_t misalignment = 0;
};

/// The host's image of a whole allocation. Every byte starts as 0xff, which is
/// NaN in every float type, and -1.
class HostArray {
public:
  HostArray(DataType type, const Indices &shape,
            const ArrayLayout &layout = {});
  /// Packed, with `values` in row-major order.
  static HostArray of(DataType type, const Indices &shape,
                      const std::vector<double> &values);

  DataType getType() const { return view.type; }
  Indices getShape() const {
    return {view.shape.begin(), view.shape.begin() + view.rank};
  }
  int64_t size() const;
  // By row-major index.
  double get(int64_t index) const;
  void set(int64_t index, double value);
  std::vector<double> getAll() const;

  /// Compares whole allocations. Any two NaNs are equal, and so are both zeros.
  testing::AssertionResult equals(const HostArray &other) const;

  std::span<std::byte> getBytes() { return bytes; }
  View getView(void *allocation) const;

private:
  int64_t locate(int64_t index) const;

  View view;
  int64_t first = 0;
  std::vector<std::byte> bytes;
};

using HostArgument = std::variant<HostArray *, int64_t, double>;

/// Copies the arrays to the device, runs the kernel and copies them back. An
/// array given twice is the same memory.
Result<Module> runKernel(const Device &device, const KernelSource &source,
                         const std::vector<HostArgument> &arguments,
                         const PlanOptions &options = {});

} // namespace tilejit

#endif // TILEJIT_TEST_CONFORMANCE_HOSTARRAY_H
