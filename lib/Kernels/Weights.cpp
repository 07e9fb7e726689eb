// Packing a checkpoint's weights.

#include "Kernels/Checkpoint.h"
#include "Kernels/Operands.h"
#include "Layout/Packing.h"
#include "Support/Arithmetic.h"

#include <cmath>
#include <numeric>

using namespace tilejit;
using Reader = CheckpointReader;

/// A larger group's scale is repeated.
static int64_t getPackedGroupSize(const Reader &reader) {
  return std::gcd(reader.groupSize, kPackedStep);
}

static PackedWeights describe(const Reader &reader) {
  int64_t steps = ceilDiv(reader.columns, kPackedStep);
  PackedWeights packed{
      View::packed(
          nullptr, DataType::I32,
          std::array{steps, reader.rows, kPackedStep * reader.bits / 32}),
      View::matrix(nullptr, reader.hasFloats() ? DataType::F32 : DataType::I32,
                   steps * kPackedStep / getPackedGroupSize(reader),
                   reader.rows)};
  if (!reader.order.empty())
    packed.order =
        View::packed(nullptr, DataType::I32, std::array{reader.columns});
  return packed;
}

Result<PackedWeights> tilejit::describePacked(const QuantizedWeights &weights) {
  TILEJIT_ASSIGN(reader, Reader::create(weights));
  return describe(reader);
}

static Status checkPacking(const Reader &reader, const PackedWeights &packed) {
  PackedWeights needed = describe(reader);
  for (auto [name, view, like] :
       {std::tuple("the array of words", packed.words, needed.words),
        {"the array of groups", packed.groups, needed.groups},
        {"the order", packed.order.value_or(View()),
         needed.order.value_or(View())}}) {
    TILEJIT_TRY(checkShape(name, view, std::span(like.shape.data(), like.rank),
                           "as describePacked says"));
    TILEJIT_TRY(checkType(name, view, {like.type}));
  }
  const QuantizedWeights &given = reader.given;
  for (const std::optional<View> &view : {{packed.words},
                                          {packed.groups},
                                          packed.order,
                                          {given.values},
                                          given.scales,
                                          given.zeros})
    if (view && (reader.rows * reader.columns > 0 ||
                 (view->rank == 1 && reader.columns > 0)))
      TILEJIT_TRY(checkAddress(*view));
  return Success();
}

static Status packGroups(const Reader &reader, const View &groups) {
  // f16 may lose a scale that is tiny beside the largest, but not the largest.
  constexpr double kMostLoss = 0x1p-11;
  double largest = 0;
  double loss = 0;
  for (int64_t index = 0; index < groups.shape[0]; ++index)
    for (int64_t row = 0; row < reader.rows; ++row) {
      int64_t column = index * getPackedGroupSize(reader);
      int64_t group = column / reader.groupSize;
      // Columns past the end get a scale of 0.
      uint32_t &word = *locate<uint32_t>(groups, index, row) = 0;
      if (column >= reader.columns)
        continue;
      double scale = reader.getScale(row, group);
      storeElement(reader.hasFloats() ? DataType::F32 : DataType::F16, &word, 0,
                   scale);
      double kept = loadElement(
          reader.hasFloats() ? DataType::F32 : DataType::F16, &word, 0);
      if (!std::isfinite(kept))
        return invalidArgument(
            "the scale of row {} in group {} is {}, which {} cannot hold", row,
            group, scale, reader.hasFloats() ? "a finite f32" : "f16");
      word |= reader.getZero(row, group) << 16;
      largest = std::max(largest, std::abs(scale));
      loss = std::max(loss, std::abs(kept - scale));
    }
  if (loss > kMostLoss * largest)
    return invalidArgument(
        "the largest scale is {}, which is too small for f16 to hold well",
        largest);
  return Success();
}

using Step = std::array<uint8_t, kPackedStep>;

/// `columns` has the column that each place takes.
template <int Bits>
static void packStep(const Step &fields, const Step &columns, uint32_t *words,
                     int64_t stride) {
  constexpr int kEach = 32 / Bits;
  for (int first = 0; first < kPackedStep; first += kEach) {
    uint32_t word = 0;
    for (int place = 0; place < kEach; ++place)
      word |= uint32_t{fields[columns[first + place]]} << place * Bits;
    words[first / kEach * stride] = word;
  }
}

Status tilejit::pack(const QuantizedWeights &weights,
                     const PackedWeights &packed) {
  TILEJIT_ASSIGN(reader, Reader::create(weights));
  TILEJIT_TRY(checkPacking(reader, packed));
  TILEJIT_TRY(packGroups(reader, packed.groups));
  for (int64_t place = 0; packed.order && place < reader.columns; ++place)
    *locate<int32_t>(*packed.order, place) = reader.order[place];

  Step columns{};
  for (uint8_t column = 0;
       int64_t place : getPackedPlaces(kPackedStep, reader.bits))
    columns[place] = column++;
  for (int64_t step = 0; step < packed.words.shape[0]; ++step)
    for (int64_t row = 0; row < reader.rows; ++row) {
      int64_t first = step * kPackedStep;
      int64_t count = std::min(kPackedStep, reader.columns - first);
      Step fields{};
      // A field past the end is its group's zero, lest it overflow f16.
      if (count < kPackedStep)
        fields.fill(
            reader.getZero(row, (reader.columns - 1) / reader.groupSize));
      reader.getFields(row, first, std::span(fields).first(count));
      (reader.bits == 4
           ? packStep<4>
           : packStep<8>)(fields, columns,
                          locate<uint32_t>(packed.words, step, row),
                          packed.words.strides[2]);
    }
  return Success();
}
