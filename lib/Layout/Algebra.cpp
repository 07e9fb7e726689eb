// Distributions made from other distributions.

#include "Layout/MixedRadix.h"
#include "Support/Errors.h"

#include <fmt/ranges.h>

#include <algorithm>

using namespace tilejit;

/// Renames every digit that has an owner.
template <typename Rename>
static void renameDigits(Encoding &encoding, Rename rename) {
  for (auto &names : encoding.partitions)
    std::transform(names.begin(), names.end(), names.begin(), rename);
  std::transform(encoding.elements.begin(), encoding.elements.end(),
                 encoding.elements.begin(), rename);
}

template <typename T>
static void append(std::vector<T> &to, const std::vector<T> &from) {
  to.insert(to.end(), from.begin(), from.end());
}

static Status checkAxes(Indices axes, int rank) {
  std::sort(axes.begin(), axes.end());
  if (!axes.empty() &&
      (axes.front() < 0 || axes.back() >= rank ||
       std::adjacent_find(axes.begin(), axes.end()) != axes.end()))
    return invalidArgument("expected distinct axes below {}, but found {}",
                           rank, axes);
  return Success();
}

Result<Slice> Distribution::sliceRegisters(const Indices &begin,
                                           const Indices &end) const {
  if (std::ssize(begin) != getRank() || std::ssize(end) != getRank())
    return invalidArgument("a slice needs one range for each of the {} axes",
                           getRank());
  Encoding sliced = encoding;
  Indices shape = getShape();
  std::vector<Indices> spans = getSpans();
  std::vector<Indices> origins;
  for (int axis = 0; axis < getRank(); ++axis) {
    int64_t first = begin[axis];
    int64_t last = end[axis] == -1 ? shape[axis] : end[axis];
    if (first < 0 || first >= last || last > shape[axis])
      return invalidArgument("[{},{}) is not a range within the {} elements of "
                             "axis {}",
                             first, last, shape[axis], axis);
    int64_t held = product(spans[axis]);
    int64_t threads = shape[axis] / held;
    if ((last - first) % threads != 0)
      return invalidArgument("the {} elements of [{},{}) do not divide among "
                             "the {} threads along axis {}",
                             last - first, first, last, threads, axis);
    int64_t kept = (last - first) / threads;
    if (held % kept != 0)
      return invalidArgument("[{},{}) keeps {} of a thread's {} elements along "
                             "axis {}, which must be a divisor",
                             first, last, kept, held, axis);
    Indices &radices = sliced.axes[axis];
    for (int minor = static_cast<int>(radices.size()); minor-- > 0;) {
      if (std::count(encoding.elements.begin(), encoding.elements.end(),
                     DigitName{axis + 1, minor}) == 0)
        continue;
      radices[minor] = std::gcd(radices[minor], kept);
      kept /= radices[minor];
    }
    origins.push_back(delinearize(first / threads, spans[axis]));
  }

  TILEJIT_ASSIGN(distribution, create(std::move(sliced)));
  Slice slice{std::move(distribution), getElement(origins)};
  Indices lengths = getElementLengths();
  Indices keptLengths = slice.distribution.getElementLengths();
  for (size_t index = 0; index < lengths.size(); ++index)
    if (slice.origins[index] + keptLengths[index] > lengths[index])
      return invalidArgument("the slice takes [{},{}) of digit {}.{}, whose "
                             "radix is {}",
                             slice.origins[index],
                             slice.origins[index] + keptLengths[index],
                             encoding.elements[index].major,
                             encoding.elements[index].minor, lengths[index]);
  return slice;
}

Result<Slice> Distribution::sliceWindow(const Indices &begin,
                                        const Indices &end) const {
  TILEJIT_ASSIGN(slice, sliceRegisters(begin, end));
  // Both maps are sums over digits, so they agree everywhere if they agree at
  // the origin and each digit that still varies has kept its place value.
  Indices origin = getCoordinates(0, getRegister(slice.origins));
  for (size_t index = 0; index < digits.size(); ++index) {
    const Digit &digit = slice.distribution.digits[index];
    if (digit.isReplica())
      continue;
    if (origin[digit.axis] != begin[digit.axis] ||
        (digit.radix > 1 && digit.axisStride != digits[index].axisStride))
      return invalidArgument("along axis {} no chunk of registers is the "
                             "window that starts at {}; its elements would "
                             "have to move between threads",
                             digit.axis, begin[digit.axis]);
  }
  return std::move(slice);
}

Indices Slice::getSourceRegisters(const Distribution &source) const {
  Indices lengths = distribution.getElementLengths();
  Indices registers(distribution.getRegisterCount());
  for (int64_t reg = 0; reg < std::ssize(registers); ++reg)
    registers[reg] = source.getRegister(delinearize(reg, lengths)) +
                     source.getRegister(origins);
  return registers;
}

Result<Distribution> Distribution::embed(const Distribution &inner) const {
  if (inner.getRank() != getRank())
    return invalidArgument("cannot embed a distribution of rank {} in one of "
                           "rank {}",
                           inner.getRank(), getRank());
  Encoding nested = inner.encoding;
  renameDigits(nested, [&](DigitName name) {
    name.minor += static_cast<int>(
        (name.major == 0 ? encoding.replicas : encoding.axes[name.major - 1])
            .size());
    return name;
  });
  Encoding result = encoding;
  append(result.replicas, nested.replicas);
  for (int axis = 0; axis < getRank(); ++axis)
    append(result.axes[axis], nested.axes[axis]);
  append(result.partitions, nested.partitions);
  append(result.elements, nested.elements);
  return create(std::move(result));
}

Result<Distribution> Distribution::reduce(const Indices &axes) const {
  TILEJIT_TRY(checkAxes(axes, getRank()));
  auto isReduced = [&](int major) {
    return std::count(axes.begin(), axes.end(), major - 1) != 0;
  };
  Encoding result = encoding;
  result.axes.clear();
  std::erase_if(result.elements,
                [&](DigitName name) { return isReduced(name.major); });
  std::vector<std::vector<DigitName>> newNames(getRank());
  for (int axis = 0; axis < getRank(); ++axis) {
    const Indices &radices = encoding.axes[axis];
    if (!isReduced(axis + 1))
      result.axes.push_back(radices);
    for (int minor = 0; minor < std::ssize(radices); ++minor) {
      DigitName name{static_cast<int>(result.axes.size()), minor};
      if (isReduced(axis + 1) &&
          std::count(encoding.elements.begin(), encoding.elements.end(),
                     DigitName{axis + 1, minor}) == 0) {
        name = {0, static_cast<int>(result.replicas.size())};
        result.replicas.push_back(radices[minor]);
      }
      newNames[axis].push_back(name);
    }
  }
  renameDigits(result, [&](DigitName name) {
    return name.major == 0 ? name : newNames[name.major - 1][name.minor];
  });
  return create(std::move(result));
}

Result<Distribution> Distribution::transpose(const Indices &order) const {
  TILEJIT_TRY(checkAxes(order, getRank()));
  if (std::ssize(order) != getRank())
    return invalidArgument("expected an order of all {} axes, but found {}",
                           getRank(), order);
  Encoding result = encoding;
  std::vector<int> newMajor(getRank() + 1);
  for (int axis = 0; axis < getRank(); ++axis) {
    result.axes[axis] = encoding.axes[order[axis]];
    newMajor[order[axis] + 1] = axis + 1;
  }
  renameDigits(result, [&](DigitName name) {
    return DigitName{newMajor[name.major], name.minor};
  });
  return create(std::move(result));
}

/// Drops digits of radix 1, and joins neighbours that count as one digit.
static std::vector<Digit> mergeDigits(const std::vector<Digit> &digits) {
  std::vector<Digit> merged;
  for (Digit digit : digits) {
    if (digit.radix == 1)
      continue;
    if (!merged.empty() && merged.back().axis == digit.axis &&
        merged.back().owner == digit.owner &&
        merged.back().ownerStride == digit.ownerStride * digit.radix) {
      digit.radix *= merged.back().radix;
      merged.pop_back();
    }
    merged.push_back(digit);
  }
  return merged;
}

Result<Distribution> Distribution::reshape(const Indices &shape) const {
  auto refuse = [&] {
    return invalidArgument("the digits of {} do not divide into the shape {}",
                           str(), shape);
  };
  if (std::any_of(shape.begin(), shape.end(),
                  [](int64_t length) { return length < 1; }))
    return refuse();
  std::vector<Digit> flat = digits;
  for (Digit &digit : flat)
    digit.axis = std::min(digit.axis, 0);
  flat = mergeDigits(flat);

  std::vector<Digit> result;
  for (int axis = static_cast<int>(shape.size()); axis-- > 0;) {
    for (int64_t left = shape[axis]; left > 1;) {
      if (flat.empty() || flat.back().isReplica())
        return refuse();
      Digit &digit = flat.back();
      int64_t radix = std::min(left, digit.radix);
      if (left % radix != 0 || digit.radix % radix != 0)
        return refuse();
      result.push_back({axis, radix, digit.owner, digit.ownerStride});
      left /= radix;
      digit.ownerStride *= radix;
      digit.radix /= radix;
      if (digit.radix == 1)
        flat.pop_back();
    }
  }
  if (!flat.empty() && !flat.back().isReplica())
    return refuse();
  flat.insert(flat.end(), result.rbegin(), result.rend());
  return fromDigits(static_cast<int>(shape.size()),
                    static_cast<int>(encoding.partitions.size()), flat);
}

Result<Distribution> Distribution::replicate(int64_t copies) const {
  Encoding result = encoding;
  if (result.partitions.size() < 2)
    result.partitions.emplace(result.partitions.begin());
  auto &subgroups = result.partitions.front();
  subgroups.insert(subgroups.begin(),
                   {0, static_cast<int>(result.replicas.size())});
  result.replicas.push_back(copies);
  return create(std::move(result));
}

Distribution Distribution::canonicalize() const {
  std::vector<Digit> sorted = digits;
  for (Digit &digit : sorted)
    digit.owner = std::min(digit.owner, 0);
  // The order of replica digits changes no thread's elements.
  auto replicasEnd = std::find_if_not(sorted.begin(), sorted.end(),
                                      std::mem_fn(&Digit::isReplica));
  std::sort(sorted.begin(), replicasEnd, [](auto &left, auto &right) {
    return left.ownerStride > right.ownerStride;
  });
  return *fromDigits(getRank(), 1, mergeDigits(sorted));
}

bool Distribution::isEquivalent(const Distribution &other) const {
  return canonicalize() == other.canonicalize();
}
