#include "Api/Scratch.h"

#include "Support/Errors.h"

#include <random>

using namespace tilejit;

namespace {

/// The memory that a view reaches, in bytes from its address. They are doubles,
/// so that no strides overflow them.
struct Reach {
  explicit Reach(const Argument &argument) {
    const auto *view = std::get_if<View>(&argument);
    if (!view || view->isEmpty())
      return;
    auto width = static_cast<double>(getByteWidth(view->type));
    size = width;
    for (int axis = 0; axis < view->rank; ++axis) {
      double span = width * static_cast<double>(view->strides[axis]) *
                    static_cast<double>(view->shape[axis] - 1);
      first += std::min(span, 0.0);
      size += std::abs(span);
    }
  }

  double first = 0;
  double size = 0;
};

} // namespace

double Scratch::countBytes(std::span<const Argument> examples) {
  double total = 0;
  for (const Argument &example : examples)
    total += Reach(example).size;
  return total;
}

/// A card's speed depends on its data, through the power that it draws.
static std::vector<std::byte> makePattern(DataType type) {
  constexpr int64_t kElements = 1 << 18;
  std::vector<std::byte> bytes(kElements * getByteWidth(type));
  std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> draw(-1, 1);
  for (int64_t index = 0; isFloat(type) && index < kElements; ++index)
    storeElement(type, bytes.data(), index, draw(random));
  return bytes;
}

Result<Scratch> Scratch::create(const Device &device, Backend &backend,
                                const Signature &signature,
                                std::span<const Argument> examples,
                                const Timer &timer) {
  size_t largest = 0;
  double most = 0;
  for (size_t index = 0; index < examples.size(); ++index)
    if (double size = Reach(examples[index]).size;
        signature.parameters[index].isRead && size > most)
      std::tie(largest, most) = std::pair(index, size);
  int copyCount = most > 0 ? timer.countCopies(static_cast<size_t>(most)) : 1;

  Scratch scratch;
  scratch.arguments.assign(copyCount, {examples.begin(), examples.end()});
  for (size_t index = 0; index < examples.size(); ++index) {
    Reach reach(examples[index]);
    if (reach.size == 0)
      continue;
    const View &example = *std::get_if<View>(&examples[index]);
    auto first = static_cast<intptr_t>(reach.first);
    auto size = static_cast<size_t>(reach.size);
    size_t lead =
        (reinterpret_cast<uintptr_t>(example.data) + first) % kBlockAlignBytes;
    bool isGiven = !isFloat(example.type) && example.data &&
                   signature.parameters[index].isRead;
    std::vector<std::byte> pattern = isGiven
                                         ? std::vector<std::byte>(lead + size)
                                         : makePattern(example.type);
    if (isGiven)
      TILEJIT_TRY(backend.copy(
          &pattern[lead], static_cast<const std::byte *>(example.data) + first,
          size));
    Copies &array = scratch.arrays.emplace_back();
    TILEJIT_TRY(
        array.allocate(device, lead + size, index == largest ? copyCount : 1));
    TILEJIT_TRY(array.fill(pattern));
    for (int copy = 0; copy < copyCount; ++copy)
      std::get_if<View>(&scratch.arguments[copy][index])->data =
          static_cast<std::byte *>(array.getData(copy)) + lead - first;
  }
  return scratch;
}
