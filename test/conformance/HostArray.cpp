#include "HostArray.h"

#include "Layout/MixedRadix.h"
#include "Support/Errors.h"

#include <cmath>
#include <cstring>

using namespace tilejit;

/// Elements on both sides, in which a stray write shows.
constexpr int64_t kMargin = 64;

HostArray::HostArray(DataType type, const Indices &shape,
                     const ArrayLayout &layout)
    : view(View::packed(nullptr, type, shape)),
      first(kMargin + layout.misalignment) {
  int64_t stride = 1;
  for (int place = view.rank - 1; place >= 0; --place) {
    int64_t axis = layout.order.empty() ? place : layout.order[place];
    view.strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1) +
              (place == view.rank - 1 ? layout.padding : 0);
  }
  bytes.resize((first + stride + kMargin) * getByteWidth(type),
               std::byte{0xff});
}

HostArray HostArray::of(DataType type, const Indices &shape,
                        const std::vector<double> &values) {
  HostArray array(type, shape);
  for (int64_t index = 0; index < array.size(); ++index)
    array.set(index, values.at(index));
  return array;
}

int64_t HostArray::size() const { return product(getShape()); }

int64_t HostArray::locate(int64_t index) const {
  int64_t offset = first;
  for (int axis = view.rank - 1; axis >= 0; index /= view.shape[axis--])
    offset += index % view.shape[axis] * view.strides[axis];
  return offset;
}

double HostArray::get(int64_t index) const {
  return loadElement(view.type, bytes.data(), locate(index));
}

void HostArray::set(int64_t index, double value) {
  storeElement(view.type, bytes.data(), locate(index), value);
}

std::vector<double> HostArray::getAll() const {
  std::vector<double> values(size());
  for (int64_t index = 0; index < std::ssize(values); ++index)
    values[index] = get(index);
  return values;
}

testing::AssertionResult HostArray::equals(const HostArray &other) const {
  int64_t width = getByteWidth(view.type);
  for (int64_t offset = 0; offset * width < std::ssize(bytes); ++offset) {
    if (std::memcmp(&bytes[offset * width], &other.bytes[offset * width],
                    width) == 0)
      continue;
    double left = loadElement(view.type, bytes.data(), offset);
    double right = loadElement(view.type, other.bytes.data(), offset);
    if (!isFloat(view.type) ||
        (left != right && !(std::isnan(left) && std::isnan(right))))
      return testing::AssertionFailure()
             << left << " is not " << right << " at offset " << offset - first;
  }
  return testing::AssertionSuccess();
}

View HostArray::getView(void *allocation) const {
  View placed = view;
  placed.data =
      static_cast<std::byte *>(allocation) + first * getByteWidth(view.type);
  return placed;
}

Result<Module> tilejit::runKernel(const Device &device,
                                  const KernelSource &source,
                                  const std::vector<HostArgument> &arguments,
                                  const PlanOptions &options) {
  std::map<HostArray *, Buffer> buffers;
  std::vector<Argument> placed;
  for (const HostArgument &argument : arguments) {
    if (const auto *integer = std::get_if<int64_t>(&argument)) {
      placed.emplace_back(*integer);
    } else if (const auto *real = std::get_if<double>(&argument)) {
      placed.emplace_back(*real);
    } else {
      HostArray *array = std::get<HostArray *>(argument);
      TILEJIT_ASSIGN(buffer, device.allocate(array->getBytes().size()));
      TILEJIT_TRY(buffer.write(array->getBytes()));
      placed.emplace_back(array->getView(
          buffers.try_emplace(array, buffer).first->second.data()));
    }
  }
  TILEJIT_ASSIGN(kernel, Kernel::prepare(device, source, placed, options));
  TILEJIT_TRY(kernel.run(placed));
  for (auto &[array, buffer] : buffers)
    TILEJIT_TRY(buffer.read(array->getBytes()));
  return kernel.getModule();
}
