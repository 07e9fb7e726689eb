#include "Kernels/Checkpoint.h"

#include "Kernels/Operands.h"
#include "Support/Arithmetic.h"

using namespace tilejit;
using enum WeightFormat;

Result<WeightFormat> tilejit::parseWeightFormat(std::string_view name) {
  return parseName<WeightFormat>(
      "a format", name, {"gptq", "awq", "int8", "q4_0", "q8_0", "fp8"});
}

Status tilejit::checkAddress(const View &view) {
  if (!view.data ||
      reinterpret_cast<uintptr_t>(view.data) % getByteWidth(view.type) != 0)
    return invalidArgument(
        "an array's address is null, or not aligned to its elements");
  return Success();
}

/// A lone group takes whole steps.
static int64_t getWholeRow(int64_t columns) {
  return roundUp(std::max<int64_t>(columns, 1), kPackedStep);
}

Status CheckpointReader::readGroups() {
  TILEJIT_TRY(checkShape("the array of scales", scales, {kAnyLength, rows},
                         "[groups, N]"));
  int64_t groups = scales.shape[0];
  groupSize = given.groupSize.value_or(
      std::max<int64_t>(columns / std::max<int64_t>(groups, 1), 1));
  if (groupSize < 1 || ceilDiv(columns, groupSize) != groups ||
      (groups > 1 && groupSize % 16 != 0))
    return invalidArgument("{} columns do not make {} groups of {}; give a "
                           "group size that is a multiple of 16",
                           columns, groups, groupSize);
  if (groups <= 1)
    groupSize = getWholeRow(columns);
  if (given.format == Int8)
    return Success();
  View zeros = given.zeros.value_or(View());
  TILEJIT_TRY(checkShape("the array of zeros", zeros,
                         {groups, ceilDiv(rows, 8)}, "[groups, N/8]"));
  return checkType("the array of zeros", zeros, {DataType::I32});
}

Status CheckpointReader::readBlocks() {
  int64_t block = given.groupSize.value_or(kPackedStep);
  if (block < 1 || block % 16 != 0)
    return invalidArgument("a block's size must be a multiple of 16, not {}",
                           block);
  if (scales.rank == 1)
    scales = insertAxis(scales, 1);
  TILEJIT_TRY(checkShape("the array of scales", scales,
                         {kAnyLength, kAnyLength}, "a list or a matrix"));
  int64_t down = scales.shape[0];
  int64_t along = scales.shape[1];
  if ((down != 1 && down != rows && down != ceilDiv(rows, block)) ||
      (along != 1 && along != ceilDiv(columns, block)))
    return invalidArgument("{}x{} weights take 1, {} or {} rows of 1 or {} "
                           "scales, but the scales are {}x{}",
                           rows, columns, ceilDiv(rows, block), rows,
                           ceilDiv(columns, block), down, along);
  rowsEach = down == rows ? 1 : down == 1 ? std::max<int64_t>(rows, 1) : block;
  groupSize = along == 1 ? getWholeRow(columns) : block;
  scales = scales.transposed();
  return Success();
}

Status CheckpointReader::readOrder(const View &indices) {
  TILEJIT_TRY(
      checkShape("the list of group indices", indices, {columns}, "[K]"));
  TILEJIT_TRY(checkType("the list of group indices", indices, {DataType::I32}));
  if (columns > 0)
    TILEJIT_TRY(checkAddress(indices));
  std::vector<int64_t> counts(ceilDiv(columns, groupSize));
  order.resize(columns);
  for (int64_t column = 0; column < columns; ++column) {
    int64_t group = *locate<int32_t>(indices, column);
    if (group < 0 || group >= std::ssize(counts))
      return invalidArgument(
          "column {} is in group {}, but there are {} groups", column, group,
          counts.size());
    int64_t place = group * groupSize + counts[group]++;
    if (place >= std::min(columns, (group + 1) * groupSize))
      return makeError(ErrorCode::Unsupported,
                       "group {} has more than its {} columns, as in a shard "
                       "of weights in activation order",
                       group, counts[group] - 1);
    order[place] = static_cast<int32_t>(column);
  }
  if (std::ranges::is_sorted(order))
    order.clear();
  return Success();
}

Result<CheckpointReader>
CheckpointReader::create(const QuantizedWeights &weights) {
  const auto &[format, values, scales, zeros, indices, groupSize] = weights;
  CheckpointReader reader;
  reader.given = weights;
  if (format > Fp8 || (reader.isGguf() && (scales || groupSize)) ||
      (format >= Int8 && zeros) || (format != Gptq && indices))
    return invalidArgument("the format is unknown, or takes no such scales, "
                           "zeros, group indices or group size");
  TILEJIT_TRY(checkShape("the array of values", values,
                         {kAnyLength, kAnyLength}, "a matrix"));
  TILEJIT_TRY(format == Fp8
                  ? checkType("the array of values", values,
                              {DataType::F8E4M3, DataType::I8})
                  : checkType("the array of values", values,
                              {format < Int8 ? DataType::I32 : DataType::I8}));
  int64_t height = values.shape[0];
  int64_t width = values.shape[1];
  if (std::max(height, width) > INT32_MAX / 8)
    return invalidArgument("the array of values has an axis longer than 2^28");
  reader.bits = format < Int8 || format == GgufQ4 ? 4 : 8;
  reader.rows = format == Gptq ? width : format == Awq ? 8 * width : height;
  reader.columns = format == Gptq ? 8 * height : format == Awq ? height : width;
  if (!reader.isGguf()) {
    reader.scales = scales.value_or(View());
    TILEJIT_TRY(format == Fp8 ? reader.readBlocks() : reader.readGroups());
    TILEJIT_TRY(checkType("the array of scales", reader.scales,
                          {DataType::F16, DataType::BF16, DataType::F32}));
  } else if (width % reader.getBlockBytes() == 0) {
    reader.columns = width / reader.getBlockBytes() * kGgufGroupSize;
  } else {
    return invalidArgument("a row of {} bytes is not whole blocks of {}", width,
                           reader.getBlockBytes());
  }
  if (indices)
    TILEJIT_TRY(reader.readOrder(*indices));
  return reader;
}

/// Of a matrix with 8 rows of the weights in each word.
int64_t CheckpointReader::getNibbleShift(int64_t row) const {
  return 4 * (given.format == Awq ? row % 2 * 4 + row % 8 / 2 : row % 8);
}

void CheckpointReader::getFields(int64_t row, int64_t first,
                                 std::span<uint8_t> fields) const {
  // A copy, which the compiler knows that writing the fields cannot change.
  const View values = given.values;
  auto readAll = [&](auto read) {
    const int32_t *columns = order.empty() ? nullptr : &order[first];
    for (uint64_t place = 0; place < fields.size(); ++place)
      fields[place] = read(columns ? columns[place] : first + place);
  };
  auto readBlock = [&, size = getBlockBytes()](int64_t column, int64_t byte) {
    return *locate<uint8_t>(values, row,
                            column / kGgufGroupSize * size + 2 + byte);
  };
  switch (given.format) {
  case Gptq:
    return readAll([&](int64_t column) {
      return *locate<uint32_t>(values, column >> 3, row) >> (column & 7) * 4 &
             15;
    });
  case Awq:
    return readAll([&, shift = getNibbleShift(row)](int64_t column) {
      return *locate<uint32_t>(values, column, row / 8) >> shift & 15;
    });
  case Int8:
  case Fp8:
    return readAll([&, sign = hasFloats() ? 0 : 128](int64_t column) {
      return *locate<uint8_t>(values, row, column) ^ sign;
    });
  case GgufQ4:
    return readAll([&](int64_t column) {
      return readBlock(column, column & 15) >> (column & 16) / 4 & 15;
    });
  case GgufQ8:
    return readAll(
        [&](int64_t column) { return readBlock(column, column & 31) ^ 128; });
  }
}

uint32_t CheckpointReader::getZero(int64_t row, int64_t group) const {
  if (!given.zeros)
    return hasFloats() ? 0 : 1U << (bits - 1);
  return ((*locate<uint32_t>(*given.zeros, group, row / 8) >>
               getNibbleShift(row) &
           15) +
          (given.format == Gptq ? 1 : 0)) %
         16;
}

double CheckpointReader::getScale(int64_t row, int64_t group) const {
  if (!isGguf())
    return loadElement(scales.type, scales.data,
                       group * scales.strides[0] +
                           row / rowsEach * scales.strides[1]);
  auto half = static_cast<uint16_t>(getBlockByte(row, group, 0) |
                                    getBlockByte(row, group, 1) << 8);
  return loadElement(DataType::F16, &half, 0);
}
