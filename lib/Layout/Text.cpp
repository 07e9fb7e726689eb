// Distributions to and from text.

#include "Layout/MixedRadix.h"
#include "Support/Errors.h"

#include <fmt/ranges.h>

#include <cctype>
#include <charconv>

using namespace tilejit;

namespace {

/// Reads tokens, and keeps the first fault so that callers need not test each.
class Reader {
public:
  explicit Reader(std::string_view text) : text(text) {}

  bool accept(std::string_view token) {
    skipSpace();
    if (!fault.empty() || !text.substr(position).starts_with(token))
      return false;
    position += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      fail(fmt::format("'{}'", token));
  }

  int readNumber() {
    skipSpace();
    int number = 0;
    auto [end, status] = std::from_chars(text.data() + position,
                                         text.data() + text.size(), number);
    if (status != std::errc())
      fail("a number below 2^31");
    position = end - text.data();
    return number;
  }

  /// Items up to `close`. Commas between them are optional.
  template <typename ReadItem>
  auto readList(std::string_view close, ReadItem readItem) {
    std::vector<decltype(readItem())> items;
    while (!accept(close) && fault.empty()) {
      items.push_back(readItem());
      accept(",");
    }
    return items;
  }

  Status finish() {
    skipSpace();
    if (position != text.size())
      fail("the end");
    if (!fault.empty())
      return invalidArgument("{}", fault);
    return Success();
  }

private:
  void skipSpace() {
    while (position < text.size() &&
           std::isspace(static_cast<unsigned char>(text[position])))
      ++position;
  }

  void fail(std::string_view expected) {
    if (fault.empty())
      fault = fmt::format("expected {} at column {} of the distribution, but "
                          "found '{}'",
                          expected, position + 1, text.substr(position, 12));
  }

  std::string_view text;
  size_t position = 0;
  std::string fault;
};

} // namespace

static Encoding readLists(Reader &reader) {
  auto list = [&](auto readItem) {
    return [&reader, readItem] {
      reader.expect("[");
      return reader.readList("]", readItem);
    };
  };
  auto radices = list([&] { return int64_t{reader.readNumber()}; });
  auto names = list([&] {
    int major = reader.readNumber();
    reader.expect(".");
    return DigitName{major, reader.readNumber()};
  });
  auto field = [&](std::string_view name, auto read) {
    reader.expect(name);
    reader.expect("=");
    return read();
  };
  Encoding encoding;
  if (reader.accept("R"))
    encoding.replicas = field("", radices);
  encoding.axes = field("H", list(radices));
  encoding.partitions = field("P", list(names));
  encoding.elements = field("Y", names);
  return encoding;
}

static Result<std::vector<DigitName>> zipNames(const Indices &majors,
                                               const Indices &minors) {
  if (majors.size() != minors.size())
    return invalidArgument("the majors {} and minors {} differ in length",
                           majors, minors);
  std::vector<DigitName> names;
  names.reserve(majors.size());
  for (size_t index = 0; index < majors.size(); ++index)
    names.push_back(
        {static_cast<int>(majors[index]), static_cast<int>(minors[index])});
  return names;
}

static Result<Encoding> readCkTile(Reader &reader) {
  auto list = [&](std::string_view name, auto readItem) {
    return [&reader, name, readItem] {
      reader.accept("ck_tile::");
      reader.expect(name);
      reader.expect("<");
      auto items = reader.readList(">", readItem);
      reader.accept(",");
      return items;
    };
  };
  auto sequence =
      list("sequence", [&] { return int64_t{reader.readNumber()}; });
  auto tuple = list("tuple", sequence);
  reader.expect("<");
  Encoding encoding{sequence(), tuple()};
  std::vector<Indices> partitionMajors = tuple();
  std::vector<Indices> partitionMinors = tuple();
  Indices elementMajors = sequence();
  Indices elementMinors = sequence();
  reader.expect(">");
  reader.accept("{}");
  TILEJIT_TRY(reader.finish());

  if (partitionMajors.size() != partitionMinors.size())
    return invalidArgument("there are {} lists of P majors but {} of minors",
                           partitionMajors.size(), partitionMinors.size());
  for (size_t index = 0; index < partitionMajors.size(); ++index) {
    TILEJIT_ASSIGN(names,
                   zipNames(partitionMajors[index], partitionMinors[index]));
    encoding.partitions.push_back(names);
  }
  TILEJIT_ASSIGN(elements, zipNames(elementMajors, elementMinors));
  encoding.elements = elements;
  return encoding;
}

Result<Distribution> Distribution::parse(std::string_view text) {
  Reader reader(text);
  reader.accept("ck_tile::");
  if (reader.accept("tile_distribution_encoding")) {
    TILEJIT_ASSIGN(encoding, readCkTile(reader));
    return create(std::move(encoding));
  }
  Encoding encoding = readLists(reader);
  TILEJIT_TRY(reader.finish());
  return create(std::move(encoding));
}

static std::string formatList(const Indices &radices) {
  return fmt::format("[{}]", fmt::join(radices, ","));
}

static std::string formatList(const std::vector<DigitName> &names) {
  std::vector<std::string> words;
  words.reserve(names.size());
  for (DigitName name : names)
    words.push_back(fmt::format("{}.{}", name.major, name.minor));
  return fmt::format("[{}]", fmt::join(words, " "));
}

template <typename T>
static std::string formatList(const std::vector<std::vector<T>> &lists) {
  std::vector<std::string> words;
  words.reserve(lists.size());
  for (const auto &list : lists)
    words.push_back(formatList(list));
  return fmt::format("[{}]", fmt::join(words, ","));
}

std::string Distribution::str() const {
  return fmt::format("R={} H={} P={} Y={}", formatList(encoding.replicas),
                     formatList(encoding.axes), formatList(encoding.partitions),
                     formatList(encoding.elements));
}

std::string Distribution::describe() const {
  Indices partitionLengths = getPartitionLengths();
  Indices partitionStrides = getPlaceValues(partitionLengths);
  Indices elementStrides = getPlaceValues(getElementLengths());
  // The last sum is the register's.
  std::vector<std::vector<std::string>> sums(getRank() + 1);
  auto addTerm = [&](int sum, const std::string &factor, int64_t stride) {
    sums[sum].push_back(stride == 1 ? factor
                                    : fmt::format("{}*{}", factor, stride));
  };
  for (const Digit &digit : digits) {
    if (digit.isReplica() || digit.radix == 1)
      continue;
    if (digit.isRegister()) {
      size_t index = 0;
      while (elementStrides[index] != digit.ownerStride)
        ++index;
      addTerm(digit.axis, fmt::format("y{}", index), digit.axisStride);
      addTerm(getRank(), fmt::format("y{}", index), digit.ownerStride);
      continue;
    }
    int64_t stride = digit.ownerStride / partitionStrides[digit.owner];
    std::string factor = fmt::format("p{}", digit.owner);
    if (stride > 1)
      factor += fmt::format("/{}", stride);
    if (stride * digit.radix < partitionLengths[digit.owner])
      factor += fmt::format("%{}", digit.radix);
    addTerm(digit.axis, factor, digit.axisStride);
  }

  Indices shape = getShape();
  Indices elementLengths = getElementLengths();
  std::string text = fmt::format(
      "X: rank {}, lengths {}\nP: rank {}, lengths {}\nY: rank {}, lengths "
      "{}\n{}\n",
      shape.size(), shape, partitionLengths.size(), partitionLengths,
      elementLengths.size(), elementLengths, str());
  for (int sum = 0; sum <= getRank(); ++sum) {
    if (sums[sum].empty())
      sums[sum].emplace_back("0");
    text += fmt::format("{} = {}\n",
                        sum < getRank() ? fmt::format("x{}", sum) : "d",
                        fmt::join(sums[sum], " + "));
  }
  return text;
}
