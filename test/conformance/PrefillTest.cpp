// Prefill attention against f64.

#include "Check/Elements.h"
#include "OnDevice.h"
#include "tilejit/Attention.h"

#include <algorithm>
#include <cmath>

using namespace tilejit;
using enum DataType;
using Numbers = std::vector<double>;

namespace {

enum class Table : uint8_t { Contiguous, Padded, Ragged };

struct Prompts {
  /// For each sequence, its query tokens and its length.
  std::vector<std::pair<int64_t, int64_t>> sequences;
  int64_t heads = 4;
  int64_t kvHeads = 2;
  int64_t dim = 64;
  Table table = Table::Contiguous;
  int64_t pageSize = 16;
  DataType type = F16;
  DataType cacheType = F16;
  bool hasSinks = false;
  /// This sequence's keys and values are NaN, and its results are not checked.
  int64_t spoilt = -1;
  /// Only its options count.
  PrefillOperands options;
};

/// The arrays of some prompts. Rows of the cache that no sequence owns are NaN.
class Problem {
public:
  Problem(const Prompts &prompts, uint64_t seed);
  void check(const Device &device);

private:
  HostArray draw(DataType type, const Indices &shape);
  void placeRows();
  /// Adds one query's result and log-sum-exp.
  void expect(int64_t sequence, int64_t token, int64_t head, Numbers &means,
              Numbers &logs) const;

  Prompts prompts;
  std::mt19937_64 random;
  Numbers queryStarts{0};
  Numbers starts{0};
  Numbers pages;
  Numbers lengths;
  /// For each sequence, the row of each position.
  std::vector<Indices> rows;
  int64_t rowCount = 0;
  Numbers queries, keys, values, sinks;
};

} // namespace

Problem::Problem(const Prompts &prompts, uint64_t seed)
    : prompts(prompts), random(seed) {
  for (auto [tokens, length] : prompts.sequences)
    queryStarts.push_back(queryStarts.back() + static_cast<double>(tokens));
  placeRows();
}

void Problem::placeRows() {
  int64_t size = prompts.table == Table::Contiguous ? 1 : prompts.pageSize;
  int64_t most = 1;
  for (auto [tokens, length] : prompts.sequences)
    most = std::max(most, (length + size - 1) / size);
  Indices order(most * prompts.sequences.size());
  std::iota(order.begin(), order.end(), 0);
  if (prompts.table != Table::Contiguous)
    std::ranges::shuffle(order, random);
  rowCount = std::ssize(order) * size;
  for (auto [tokens, length] : prompts.sequences) {
    auto first = std::ssize(pages);
    int64_t used = (length + size - 1) / size;
    for (int64_t page = 0;
         page < (prompts.table == Table::Padded ? most : used); ++page)
      pages.push_back(static_cast<double>(order[first + page]));
    Indices &own = rows.emplace_back();
    for (int64_t position = 0; position < length; ++position)
      own.push_back(order[first + position / size] * size + position % size);
    starts.push_back(static_cast<double>(pages.size()));
    lengths.push_back(static_cast<double>(
        prompts.table == Table::Padded ? length : length - (used - 1) * size));
  }
}

HostArray Problem::draw(DataType type, const Indices &shape) {
  HostArray array(type, shape);
  for (int64_t index = 0; index < array.size(); ++index)
    array.set(index, std::normal_distribution()(random));
  return array;
}

void Problem::expect(int64_t sequence, int64_t token, int64_t head,
                     Numbers &means, Numbers &logs) const {
  const PrefillOperands &options = prompts.options;
  auto [tokens, length] = prompts.sequences[sequence];
  int64_t dim = prompts.dim;
  int64_t own = length - tokens + token;
  const double *query =
      &queries[((std::lround(queryStarts[sequence]) + token) * prompts.heads +
                head) *
               dim];
  double total = prompts.hasSinks ? std::exp(sinks[head]) : 0;
  Numbers sum(dim);
  for (int64_t position =
           std::max<int64_t>(options.window ? own - *options.window + 1 : 0, 0);
       position < (options.isCausal ? own + 1 : length); ++position) {
    int64_t at = (rows[sequence][position] * prompts.kvHeads +
                  head / (prompts.heads / prompts.kvHeads)) *
                 dim;
    double score = dot(query, &keys[at], dim) * options.cache.keyScale *
                   options.scale.value_or(1 / std::sqrt(dim));
    double weight = std::exp(
        options.softCap ? *options.softCap * std::tanh(score / *options.softCap)
                        : score);
    total += weight;
    for (int64_t column = 0; column < dim; ++column)
      sum[column] += weight * values[at + column] * options.cache.valueScale;
  }
  for (double part : sum)
    means.push_back(total == 0 ? 0 : part / total);
  logs.push_back(std::log(total));
}

void Problem::check(const Device &device) {
  int64_t count = std::ssize(prompts.sequences);
  int64_t rowLength = prompts.kvHeads * prompts.dim;
  // The last token belongs to no sequence.
  Indices shape{std::lround(queryStarts.back()) + 1, prompts.heads,
                prompts.dim};
  Indices pool{rowCount, prompts.kvHeads, prompts.dim};
  if (prompts.table != Table::Contiguous)
    pool = {rowCount / prompts.pageSize, prompts.pageSize, prompts.kvHeads,
            prompts.dim};
  HostArray q = draw(prompts.type, shape);
  HostArray k(prompts.cacheType, pool);
  HostArray v(prompts.cacheType, pool);
  for (int64_t sequence = 0; sequence < count; ++sequence)
    for (int64_t row : sequence == prompts.spoilt ? Indices() : rows[sequence])
      for (int64_t index = row * rowLength; index < (row + 1) * rowLength;
           ++index)
        for (HostArray *array : {&k, &v})
          array->set(index, std::normal_distribution()(random));
  HostArray sinkList = draw(F32, {prompts.heads});
  std::tie(queries, keys, values, sinks) =
      std::tuple(q.getAll(), k.getAll(), v.getAll(), sinkList.getAll());

  HostArray output(prompts.type, shape);
  HostArray logs(F32, {shape[0], prompts.heads});
  HostArray firstTokens = HostArray::of(I32, {count + 1}, queryStarts);
  HostArray startList = HostArray::of(I32, {count + 1}, starts);
  HostArray lengthList = HostArray::of(I32, {count}, lengths);
  HostArray pageList = HostArray::of(
      I32,
      prompts.table == Table::Padded ? Indices{count, std::ssize(pages) / count}
                                     : Indices{std::ssize(pages)},
      pages);
  OnDevice memory(device);
  PrefillOperands operands = prompts.options;
  operands.queries = memory.upload(q);
  operands.queryStarts = memory.upload(firstTokens);
  operands.cache.keys = memory.upload(k);
  operands.cache.values = memory.upload(v);
  operands.output = memory.upload(output);
  operands.logSumExp = memory.upload(logs);
  if (prompts.hasSinks)
    operands.sinks = memory.upload(sinkList);
  if (prompts.table == Table::Contiguous)
    operands.table = ContiguousTable{memory.upload(startList)};
  else if (prompts.table == Table::Padded)
    operands.table =
        PaddedTable{memory.upload(pageList), memory.upload(lengthList)};
  else
    operands.table =
        RaggedTable{memory.upload(startList), memory.upload(pageList),
                    memory.upload(lengthList)};
  ASSERT_ASSIGN(prefill, Prefill::prepare(device, operands));
  SCOPED_TRACE(prefill.getModule().plan);
  ASSERT_TRUE(succeeds(prefill.run(operands)));
  ASSERT_TRUE(succeeds(memory.download(output)));
  ASSERT_TRUE(succeeds(memory.download(logs)));

  Numbers found = output.getAll();
  EXPECT_TRUE(std::isnan(found.back()) &&
              std::isnan(logs.get(logs.size() - 1)));
  for (int64_t sequence = 0; sequence < count; ++sequence) {
    Numbers means, expectedLogs;
    for (int64_t token = 0; sequence != prompts.spoilt &&
                            token < prompts.sequences[sequence].first;
         ++token)
      for (int64_t head = 0; head < prompts.heads; ++head)
        expect(sequence, token, head, means, expectedLogs);
    int64_t first = std::lround(queryStarts[sequence]) * prompts.heads;
    EXPECT_TRUE(succeeds(compareElements(
        std::span(found).subspan(first * prompts.dim, means.size()), means,
        getTolerance(prompts.type), [&](int64_t index) {
          return Indices{sequence, index / prompts.dim / prompts.heads,
                         index / prompts.dim % prompts.heads,
                         index % prompts.dim};
        })));
    for (int64_t index = 0; index < std::ssize(expectedLogs); ++index)
      ASSERT_TRUE(logs.get(first + index) == expectedLogs[index] ||
                  std::abs(logs.get(first + index) - expectedLogs[index]) <
                      1e-4)
          << sequence << " " << index;
  }
}

TEST_P(KernelTest, PrefillKeepsEachSequenceToItself) {
  int64_t most = GetParam() == "reference" ? 40 : 300;
  // More tokens than positions leave the first with nothing to see.
  Prompts prompts{
      {{most, most}, {5, 9}, {0, 4}, {3, 0}, {7, 3}, {2, most + 1}}, 2, 1};
  prompts.spoilt = 1;
  for (bool isCausal : {true, false}) {
    prompts.options.isCausal = isCausal;
    Problem(prompts, 1).check(getDevice());
  }
}

TEST_P(KernelTest, PrefillTakesSeveralTilesInEachWorkgroup) {
  if (!isCuda())
    GTEST_SKIP() << "the CPU device has so few units that every case does";
  for (auto [dim, table] :
       {std::pair(64, Table::Contiguous), std::pair(128, Table::Contiguous),
        std::pair(64, Table::Padded)}) {
    Prompts prompts{{{650, 650}, {1, 300}, {200, 390}}, 12, 3, dim, table};
    for (int64_t length = 1; length < 60; ++length)
      prompts.sequences.emplace_back(length, length);
    Problem(prompts, 1).check(getDevice());
  }
}

TEST_P(KernelTest, PrefillMatchesF64OnRandomCases) {
  // The CPU device is slow to build Xe's kernels.
  bool isSlow = isXe(getDevice().getDescription().target);
  forEachSeed(
      isCuda() ? 15
      : isSlow ? 2
               : 3,
      [&](uint64_t seed) {
        std::mt19937_64 random(seed);
        auto pick = [&]<typename T>(std::initializer_list<T> choices) {
          return choices.begin()[random() % choices.size()];
        };
        auto toss = [&] { return random() % 3 == 0; };
        Prompts prompts{.kvHeads = pick({1, 2}),
                        .dim = pick({32, 64, 80, 128, 128, 256}),
                        .table = static_cast<Table>(seed % 3),
                        .pageSize = pick({1, 3, 16, 64}),
                        .type = pick({F16, BF16}),
                        .hasSinks = toss()};
        if (isSlow)
          prompts.dim = 32;
        prompts.heads = prompts.kvHeads * pick({1, 3});
        prompts.cacheType = random() % 5 == 0 ? F8E4M3 : prompts.type;
        PrefillOperands &options = prompts.options;
        options.cache.keyScale = pick({1.0f, 0.75f});
        options.cache.valueScale = pick({1.0f, 1.5f});
        options.isCausal = !toss();
        if (options.isCausal && toss())
          options.window = pick({1, 50, 300});
        if (toss())
          options.softCap = pick({1.5f, 50.0f});
        if (toss())
          options.scale = pick({0.05f, -0.1f});
        int64_t longest = isCuda() ? 600 : GetParam() == "reference" ? 40 : 250;
        for (int64_t most : {longest, int64_t{3}, longest / 4}) {
          auto length = static_cast<int64_t>(1 + random() % most);
          prompts.sequences.emplace_back(
              toss() ? 1 + random() % length : length, length);
        }
        SCOPED_TRACE(testing::Message()
                     << "dim " << prompts.dim << ", table " << seed % 3);
        Problem(prompts, seed).check(getDevice());
      });
}

TEST_P(KernelTest, PrefillNamesWhatIsWrong) {
  View rows = View::packed(nullptr, F16, std::array<int64_t, 3>{8, 2, 64});
  View starts = View::packed(nullptr, I32, std::array<int64_t, 1>{2});
  PrefillOperands good{
      rows, starts, {rows, rows}, ContiguousTable{starts}, rows};
  auto refuses = [&](auto spoil, std::string_view words,
                     ErrorCode code = ErrorCode::InvalidArgument) {
    PrefillOperands bad = good;
    spoil(bad);
    EXPECT_TRUE(fails(Prefill::prepare(getDevice(), bad), code, {words}));
  };
  refuses([](auto &bad) { bad.queries.shape[1] = 3; },
          "a multiple of the 2 KV heads");
  refuses([](auto &bad) { bad.queryStarts.shape[0] = 3; },
          "the keys' starts must be [sequences + 1]");
  refuses([](auto &bad) { bad.table = PaddedTable(); },
          "[pages, page size, KV heads, dim]");
  refuses(
      [](auto &bad) {
        std::tie(bad.isCausal, bad.window) = std::pair(false, 4);
      },
      "a window needs causal");
  refuses(
      [](auto &bad) {
        bad.queries.shape[2] = bad.cache.keys.shape[2] =
            bad.cache.values.shape[2] = 512;
      },
      "up to 256", ErrorCode::Unsupported);
}
