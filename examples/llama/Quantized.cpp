#include "Quantized.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <future>

using namespace tilejit;
using enum DataType;

static float widen(uint16_t bits) {
  return std::bit_cast<float>(uint32_t{bits} << 16);
}

/// Rounds to the nearest of 16 steps, and returns their size. The largest
/// weight becomes -8, the step with no opposite.
static float roundGroup(std::span<const uint16_t> group, uint32_t *fields) {
  auto getMagnitude = [](uint16_t bits) { return bits & 0x7fff; };
  // Packing keeps it as f16.
  uint16_t kept = 0;
  storeElement(F16, &kept, 0,
               widen(std::ranges::max(group, {}, getMagnitude)) / -8);
  auto scale = static_cast<float>(loadElement(F16, &kept, 0));
  for (size_t column = 0; column < group.size(); ++column) {
    float steps = scale == 0 ? 0 : widen(group[column]) / scale;
    fields[column / 8] |=
        static_cast<uint32_t>(std::min(15.0f, std::max(0.0f, steps + 8.5f)))
        << column % 8 * 4;
  }
  return scale;
}

/// By way of GPTQ's format, with a group in each packed step.
void Quantized::addRows(const View &matrix, int64_t first, int64_t count) {
  int64_t columns = matrix.shape[1];
  int64_t steps = packed.words.shape[0];
  std::vector<uint32_t> fields(count * columns / 8);
  std::vector<uint32_t> zeros(steps * count / 8, 0x77777777);
  std::vector<float> scales(steps * count);
  const auto *weights = static_cast<uint16_t *>(matrix.data) + first * columns;
  for (int64_t row = 0; row < count; ++row)
    for (int64_t column = 0; column < columns; column += kPackedStep)
      scales[column / kPackedStep * count + row] =
          roundGroup(std::span(weights + row * columns + column,
                               std::min(kPackedStep, columns - column)),
                     &fields[(row * columns + column) / 8]);
  PackedWeights part = packed;
  part.words.data = &words[first * part.words.strides[1]];
  part.groups.data = &groups[first];
  part.words.shape[1] = part.groups.shape[1] = count;
  need(pack(
      {.values =
           View::matrix(fields.data(), I32, count, columns / 8).transposed(),
       .scales = View::matrix(scales.data(), F32, steps, count),
       .zeros = View::matrix(zeros.data(), I32, steps, count / 8),
       .groupSize = kPackedStep},
      part));
}

Quantized::Quantized(const View &matrix) {
  constexpr int64_t kRowsEach = 256;
  int64_t rows = matrix.shape[0];
  if (rows % 8 != 0 || matrix.shape[1] % 8 != 0)
    throw std::runtime_error(
        "4-bit weights need lengths that are multiples of 8");
  int64_t steps = (matrix.shape[1] + kPackedStep - 1) / kPackedStep;
  words.resize(steps * rows * kPackedStep / 8);
  groups.resize(steps * rows);
  packed = {
      View::packed(words.data(), I32, Shape{steps, rows, kPackedStep / 8}),
      View::matrix(groups.data(), I32, steps, rows)};
  std::atomic<int64_t> next = 0;
  std::vector<std::future<void>> workers(
      std::max(std::thread::hardware_concurrency(), 1U));
  for (std::future<void> &worker : workers)
    worker = std::async(std::launch::async, [&] {
      for (int64_t first = 0; (first = next.fetch_add(kRowsEach)) < rows;)
        addRows(matrix, first, std::min(kRowsEach, rows - first));
    });
  for (std::future<void> &worker : workers)
    worker.get();
}
