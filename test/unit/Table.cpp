#include "Table.h"

#include "Factorize.h"

using namespace tilejit;
using namespace tilejit::test;

std::vector<Indices> test::countUp(const Indices &radices) {
  std::vector<Indices> lists(1);
  for (int64_t radix : radices) {
    std::vector<Indices> longer;
    for (const Indices &list : lists) {
      for (int64_t digit = 0; digit < radix; ++digit) {
        longer.push_back(list);
        longer.back().push_back(digit);
      }
    }
    lists = std::move(longer);
  }
  return lists;
}

int64_t test::multiply(const Indices &factors) {
  int64_t result = 1;
  for (int64_t factor : factors)
    result *= factor;
  return result;
}

int64_t test::getPlace(const Indices &digits, const Indices &radices) {
  int64_t place = 0;
  int64_t weight = 1;
  for (size_t index = radices.size(); index-- > 0;) {
    place += digits[index] * weight;
    weight *= radices[index];
  }
  return place;
}

Table::Table(const Encoding &encoding) {
  std::vector<Indices> radices{encoding.replicas};
  for (const Indices &axis : encoding.axes) {
    radices.push_back(axis);
    shape.push_back(multiply(axis));
  }
  auto getRadices = [&](const std::vector<DigitName> &names) {
    Indices found;
    for (auto [major, minor] : names)
      found.push_back(radices[major][minor]);
    return found;
  };
  std::vector<DigitName> threadNames;
  for (const std::vector<DigitName> &names : encoding.partitions) {
    threadNames.insert(threadNames.end(), names.begin(), names.end());
    partitionLengths.push_back(multiply(getRadices(names)));
  }
  elementLengths = getRadices(encoding.elements);

  std::vector<Indices> values;
  for (const Indices &list : radices)
    values.emplace_back(list.size());
  auto assign = [&](const std::vector<DigitName> &names,
                    const Indices &digits) {
    for (size_t index = 0; index < names.size(); ++index)
      values[names[index].major][names[index].minor] = digits[index];
  };
  std::vector<Indices> registers = countUp(elementLengths);
  for (const Indices &thread : countUp(getRadices(threadNames))) {
    assign(threadNames, thread);
    replicas.push_back(getPlace(values[0], radices[0]));
    elements.emplace_back();
    for (const Indices &reg : registers) {
      assign(encoding.elements, reg);
      Indices &coordinates = elements.back().emplace_back();
      for (size_t major = 1; major < radices.size(); ++major)
        coordinates.push_back(getPlace(values[major], radices[major]));
    }
  }
}

Distribution Random::makeDistribution(int64_t rank, int64_t mostSlots,
                                      const Indices &radices) {
  Encoding encoding;
  encoding.axes.resize(rank);
  encoding.partitions.resize(1 + below(2));
  for (int64_t left = 1 + below(8); left > 0; --left) {
    int64_t radix = pick(radices);
    if (radix > mostSlots)
      continue;
    mostSlots /= radix;
    int major = below(6) == 0 ? 0 : static_cast<int>(1 + below(rank));
    Indices &list = major == 0 ? encoding.replicas : encoding.axes[major - 1];
    DigitName name{major, static_cast<int>(list.size())};
    list.push_back(radix);
    if (major != 0 && below(2) == 0)
      encoding.elements.push_back(name);
    else if (major != 0 || radix > 1 || below(2) == 0)
      encoding.partitions[below(std::ssize(encoding.partitions))].push_back(
          name);
  }
  shuffle(encoding.elements);
  for (std::vector<DigitName> &names : encoding.partitions)
    shuffle(names);
  return unwrap(Distribution::create(encoding));
}

Distribution Random::makeCovering(const Indices &shape, int64_t threads) {
  Encoding encoding;
  std::vector<DigitName> threadNames;
  for (int64_t length : shape) {
    Indices &radices = encoding.axes.emplace_back(factorize(length));
    shuffle(radices);
    for (int minor = 0; minor < std::ssize(radices); ++minor) {
      bool isThread = threads % radices[minor] == 0 && below(4) != 0;
      threads /= isThread ? radices[minor] : 1;
      (isThread ? threadNames : encoding.elements)
          .push_back({static_cast<int>(encoding.axes.size()), minor});
    }
  }
  encoding.replicas = factorize(threads);
  for (int minor = 0; minor < std::ssize(encoding.replicas); ++minor)
    threadNames.push_back({0, minor});
  shuffle(threadNames);
  shuffle(encoding.elements);
  auto cut = threadNames.begin() + below(std::ssize(threadNames) + 1);
  encoding.partitions = {{threadNames.begin(), cut}, {cut, threadNames.end()}};
  return unwrap(Distribution::create(encoding));
}
