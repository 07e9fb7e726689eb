// Making distributions and evaluating them.

#include "Layout/MixedRadix.h"
#include "Support/Errors.h"

#include <algorithm>

using namespace tilejit;

static const Indices &getRadices(const Encoding &encoding, int major) {
  return major == 0 ? encoding.replicas : encoding.axes[major - 1];
}

static Indices getRadices(const Encoding &encoding,
                          const std::vector<DigitName> &names) {
  Indices radices;
  for (DigitName name : names)
    radices.push_back(getRadices(encoding, name.major)[name.minor]);
  return radices;
}

static Status checkRadices(const Encoding &encoding) {
  size_t count = encoding.axes.size() + encoding.partitions.size();
  int64_t slots = 1;
  for (int major = 0; major <= std::ssize(encoding.axes); ++major) {
    for (int64_t radix : getRadices(encoding, major)) {
      ++count;
      if (radix < 1)
        return invalidArgument("a radix must be at least 1, but one is {}",
                               radix);
      if (radix > Distribution::kMaxSlots / slots)
        return invalidArgument("threads times registers exceed the limit of {}",
                               Distribution::kMaxSlots);
      slots *= radix;
    }
  }
  if (count > Distribution::kMaxDigits)
    return invalidArgument("{} digits and lists exceed the limit of {}", count,
                           Distribution::kMaxDigits);
  return Success();
}

Result<Distribution> Distribution::create(Encoding encoding) {
  TILEJIT_TRY(checkRadices(encoding));
  Distribution result;
  std::vector<size_t> firstDigit;
  for (int major = 0; major <= std::ssize(encoding.axes); ++major) {
    const Indices &radices = getRadices(encoding, major);
    Indices places = getPlaceValues(radices);
    firstDigit.push_back(result.digits.size());
    // An owner stride of 0 marks a digit as not yet owned.
    for (size_t minor = 0; minor < radices.size(); ++minor)
      result.digits.push_back(
          {major - 1, radices[minor], Digit::kRegister, 0, places[minor]});
  }

  auto own = [&](const std::vector<DigitName> &names, int owner,
                 int64_t &stride) -> Status {
    for (size_t place = names.size(); place-- > 0;) {
      auto [major, minor] = names[place];
      if (major < 0 || major > std::ssize(encoding.axes) || minor < 0 ||
          minor >= std::ssize(getRadices(encoding, major)))
        return invalidArgument("there is no digit {}.{}", major, minor);
      Digit &digit = result.digits[firstDigit[major] + minor];
      if (digit.ownerStride != 0)
        return invalidArgument("digit {}.{} has two owners", major, minor);
      if (digit.isReplica() && owner == Digit::kRegister)
        return invalidArgument("replica digit 0.{} must belong to a partition, "
                               "not to a thread's elements",
                               minor);
      digit.owner = owner;
      digit.ownerStride = stride;
      stride *= digit.radix;
    }
    return Success();
  };
  int64_t threadStride = 1;
  for (int owner = static_cast<int>(encoding.partitions.size()); owner-- > 0;)
    TILEJIT_TRY(own(encoding.partitions[owner], owner, threadStride));
  int64_t registerStride = 1;
  TILEJIT_TRY(own(encoding.elements, Digit::kRegister, registerStride));

  auto isIdle = [](const Digit &digit) {
    return digit.ownerStride == 0 && digit.isReplica() && digit.radix == 1;
  };
  for (size_t index = 0; index < result.digits.size(); ++index) {
    const Digit &digit = result.digits[index];
    if (digit.ownerStride == 0 && !isIdle(digit))
      return invalidArgument("digit {}.{} has no owner", digit.axis + 1,
                             index - firstDigit[digit.axis + 1]);
  }
  std::erase_if(result.digits, isIdle);
  result.encoding = std::move(encoding);
  return result;
}

Result<Distribution> Distribution::fromDigits(int rank, int partitionCount,
                                              std::span<const Digit> digits) {
  Encoding encoding;
  encoding.axes.resize(std::max(rank, 0));
  encoding.partitions.resize(std::max(partitionCount, 0));
  std::vector<std::pair<Digit, DigitName>> named;
  for (const Digit &digit : digits) {
    if (digit.axis < Digit::kReplica || digit.axis >= rank ||
        digit.owner < Digit::kRegister || digit.owner >= partitionCount)
      return invalidArgument("a digit names axis {} of {} and partition {} of "
                             "{}",
                             digit.axis, rank, digit.owner, partitionCount);
    Indices &radices =
        digit.isReplica() ? encoding.replicas : encoding.axes[digit.axis];
    named.push_back(
        {digit, {digit.axis + 1, static_cast<int>(radices.size())}});
    radices.push_back(digit.radix);
  }
  // A digit of radix 1 shares its stride with the digit before it.
  auto getKey = [](const std::pair<Digit, DigitName> &entry) {
    return std::tuple(-entry.first.ownerStride, -entry.first.radix,
                      entry.second.major, entry.second.minor);
  };
  std::sort(named.begin(), named.end(), [&](auto &left, auto &right) {
    return getKey(left) < getKey(right);
  });
  for (auto [digit, name] : named)
    (digit.isRegister() ? encoding.elements : encoding.partitions[digit.owner])
        .push_back(name);
  return create(std::move(encoding));
}

Indices Distribution::getShape() const {
  Indices shape;
  for (const Indices &radices : encoding.axes)
    shape.push_back(product(radices));
  return shape;
}

Indices Distribution::getPartitionLengths() const {
  Indices lengths;
  for (const auto &names : encoding.partitions)
    lengths.push_back(product(getRadices(encoding, names)));
  return lengths;
}

Indices Distribution::getElementLengths() const {
  return getRadices(encoding, encoding.elements);
}

int64_t Distribution::getThreadCount() const {
  return product(getPartitionLengths());
}

int64_t Distribution::getRegisterCount() const {
  return product(getElementLengths());
}

int64_t Distribution::getReplicaCount() const {
  return product(encoding.replicas);
}

Indices Distribution::getCoordinates(int64_t thread, int64_t reg) const {
  Indices coordinates(getRank());
  for (const Digit &digit : digits)
    if (!digit.isReplica())
      coordinates[digit.axis] +=
          digit.getValue(digit.isRegister() ? reg : thread) * digit.axisStride;
  return coordinates;
}

Indices Distribution::getCoordinates(const Indices &partition,
                                     const Indices &element) const {
  return getCoordinates(linearize(partition, getPartitionLengths()),
                        getRegister(element));
}

int64_t Distribution::getRegister(const Indices &element) const {
  return linearize(element, getElementLengths());
}

int64_t Distribution::getReplica(int64_t thread) const {
  int64_t replica = 0;
  for (const Digit &digit : digits)
    if (digit.isReplica())
      replica += digit.getValue(thread) * digit.axisStride;
  return replica;
}

Result<Indices> Distribution::getPartitionIndex(int64_t thread) const {
  size_t count = encoding.partitions.size();
  if (count != 1 && count != 2)
    return invalidArgument("a partition index is [lane] or [subgroup, lane], "
                           "but there are {} partitions",
                           count);
  return delinearize(thread, getPartitionLengths());
}

std::vector<Indices> Distribution::getSpans() const {
  std::vector<Indices> spans(getRank());
  for (const Digit &digit : digits)
    if (digit.isRegister())
      spans[digit.axis].push_back(digit.radix);
  return spans;
}

Indices
Distribution::getElement(const std::vector<Indices> &distributedIndices) const {
  std::vector<size_t> used(getRank());
  int64_t reg = 0;
  for (const Digit &digit : digits)
    if (digit.isRegister())
      reg += distributedIndices[digit.axis][used[digit.axis]++] *
             digit.ownerStride;
  return delinearize(reg, getElementLengths());
}

std::vector<std::vector<Indices>> Distribution::sweep() const {
  std::vector<Indices> spans = getSpans();
  Indices spanLengths;
  for (const Indices &span : spans)
    spanLengths.push_back(product(span));
  std::vector<std::vector<Indices>> visits(getRegisterCount());
  for (int64_t step = 0; step < std::ssize(visits); ++step) {
    Indices positions = delinearize(step, spanLengths);
    for (size_t axis = 0; axis < spans.size(); ++axis)
      visits[step].push_back(delinearize(positions[axis], spans[axis]));
  }
  return visits;
}
